"""Control flow: when a piece of a function runs. The grammars share most of their node names."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from reviews.checks.integrity.syntax import Node, field_text, parts, tokens_of
from reviews.checks.integrity.tokens import Tokens, is_name, negated, unwrapped

_IFS = frozenset({"if_statement", "if_expression", "elif_clause"})
_TRIES = frozenset({"try_statement", "try_with_resources_statement"})
_HANDLERS = frozenset({"except_clause", "catch_clause"})
_NAMED_FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "function_item", "local_function_statement"}
)
_FUNCTIONS = _NAMED_FUNCTIONS | {
    "lambda", "arrow_function", "function_expression", "method_definition", "func_literal",
    "lambda_expression", "method_declaration", "closure_expression", "anonymous_method_expression",
}  # fmt: skip
_EXITS = frozenset(
    {"return_statement", "return_expression", "continue_statement", "continue_expression"}
)
_LOOPS = {
    "for_statement": "right", "for_in_statement": "right", "range_clause": "right",
    "foreach_statement": "right", "enhanced_for_statement": "value", "for_expression": "value",
}  # fmt: skip
_BINDINGS = {
    "assignment": ("left", "right"), "assignment_expression": ("left", "right"),
    "assignment_statement": ("left", "right"), "short_var_declaration": ("left", "right"),
    "variable_declarator": ("name", "value"), "var_spec": ("name", "value"),
    "const_spec": ("name", "value"), "let_declaration": ("pattern", "value"),
    "const_item": ("name", "value"), "static_item": ("name", "value"),
}  # fmt: skip
_CATCHES_FAILURES = re.compile(r"(Base)?Exception|Throwable|Error|Assert\w*|XunitException")
_FAILS = re.compile(r"\b(raise|throw|fail|Fail|assert|Assert|expect|reject|Fatal|Error|done\(\w)")
_NO_VALUE = re.compile(
    r"(return|continue)\s*(None|null|Ok\(\(\)\)|Task\.CompletedTask|done\(\))?;?"
)


class Hazard(StrEnum):
    """Why an assertion may not get to fail. Each completes "The assertion ..."."""

    CONDITION = "now runs only under a condition"
    SWALLOWED = "now has its failure caught"
    UNAWAITED = "is no longer awaited"
    UNREACHED = "is no longer reached"


@dataclass(frozen=True)
class Guard:
    hazard: Hazard
    condition: Tokens = ()


@dataclass(frozen=True)
class Place:
    guards: tuple[Guard, ...] = ()
    # The `if` or the `try` that it is directly in, whichever is nearer.
    branch: Node | None = None
    attempt: Node | None = None
    handling: bool = False
    # In a function inside the function.
    nested: bool = False
    # The title of the subtest that it is in.
    subtest: Tokens = ()

    def under(self, guard: Guard) -> "Place":
        return replace(self, guards=(*self.guards, guard), branch=None)


def places_within(node: Node, place: Place) -> list[tuple[Node, Place]]:
    kind = node.kind()
    if kind in _IFS:
        return _branches(node, place)
    if kind in _TRIES:
        return [(child, _in_try(node, child, place)) for child in parts(node)]
    if kind in _FUNCTIONS:
        place = Place(place.guards, nested=True, subtest=_subtest_title(node) or place.subtest)
        if kind in _NAMED_FUNCTIONS and _is_never_called(node):
            place = place.under(Guard(Hazard.UNREACHED))
    elif kind == "with_statement" and re.match(r"with [\w.]*suppress\(", node.text()):
        place = place.under(Guard(Hazard.SWALLOWED))
    elif kind == "preproc_if":
        place = place.under(Guard(Hazard.CONDITION, tokens_of(node.field("condition"))))
    elif kind in _LOOPS and tokens_of(iterated(node)) in (("[", "]"), ("(", ")")):
        place = place.under(Guard(Hazard.UNREACHED))
    return [(child, place) for child in node.named_children()]


def _subtest_title(callback: Node) -> Tokens:
    arguments = callback.parent()
    call = arguments.parent() if arguments else None
    if call and re.fullmatch(r"\w+\.(Run|test|step)", field_text(call, "function")):
        return tokens_of(parts(arguments)[0])
    return ()


def _branches(node: Node, place: Place) -> list[tuple[Node, Place]]:
    condition = unwrapped(tokens_of(node.field("condition")))

    def where(tokens: Tokens) -> Place:
        guarded = place.under(Guard(Hazard.CONDITION, tokens))
        return replace(guarded, branch=node, attempt=None)

    heads = [node.field("initializer"), node.field("condition")]
    found = [(head, place) for head in heads if head]
    found += [(child, where(condition)) for child in node.field_children("consequence")]
    otherwise = where(negated(condition))
    return found + [(child, otherwise) for child in node.field_children("alternative")]


def _in_try(attempt: Node, child: Node, place: Place) -> Place:
    if child.kind() in _HANDLERS:
        return replace(place, branch=None, attempt=None, handling=True)
    handlers = [part for part in parts(attempt) if part.kind() in _HANDLERS]
    if child.kind() == "finally_clause" or not handlers:
        return place
    if child.kind() != "else_clause" and any(map(_swallows_failures, handlers)):
        place = place.under(Guard(Hazard.SWALLOWED))
    return replace(place, branch=None, attempt=attempt)


def _swallows_failures(handler: Node) -> bool:
    types = _types(handler)
    is_broad = not types or any(map(_CATCHES_FAILURES.fullmatch, types))
    return is_broad and not _FAILS.search(parts(handler)[-1].text())


def _types(handler: Node) -> Tokens:
    heading = (token for part in parts(handler)[:-1] for token in tokens_of(part))
    return tuple(token for token in heading if token[0].isupper())


def caught(attempt: Node) -> Tokens:
    return next((_types(part) for part in parts(attempt) if part.kind() in _HANDLERS), ())


def attempt_before(failure: Node) -> Node | None:
    """The `try` in `try { act(); } catch (Expected e) { return; } fail();`."""
    parent = failure.parent()
    statement = parent if parent and parent.kind() == "expression_statement" else failure
    before = statement.prev()
    return before if before and before.kind() in _TRIES and "return" in before.text() else None


def _is_never_called(function: Node) -> bool:
    block = function.parent()
    if not block or block.kind() == "decorated_definition":
        return False
    owner = next((node for node in block.ancestors() if node.kind() in _FUNCTIONS), block)
    is_method = (outer := block.parent()) and outer.kind() in ("class_definition", "impl_item")
    return not is_method and owner.text().count(field_text(function, "name")) == 1


def leaves_early(node: Node, place: Place) -> bool:
    """Whether it is a `return` or `continue` that passes over the rest without a failure."""
    if node.kind() not in _EXITS or (place.nested and place.branch and not place.subtest):
        return False
    parent = node.parent()
    statement = parent if parent and parent.kind() == "expression_statement" else node
    if not place.branch:
        return any(_is_code(later) for later in statement.next_all()) and not place.handling
    has_failed = any(
        _FAILS.search(earlier.text())
        for earlier in statement.prev_all()[:2]
        if earlier.kind().endswith("statement")
    )
    return bool(_NO_VALUE.fullmatch(node.text())) and not has_failed


def _is_code(node: Node) -> bool:
    return node.is_named() and node.kind().endswith(("statement", "invocation", "expression"))


def iterated(node: Node) -> Node | None:
    """What a loop runs over."""
    if name := _LOOPS.get(node.kind()):
        return node.field(name)
    is_for_each = node.kind() == "member_expression" and field_text(node, "property") == "forEach"
    return node.field("object") if is_for_each else None


def binding(node: Node) -> tuple[str, Node] | None:
    """The variable that a node sets, and its value."""
    if not (fields := _BINDINGS.get(node.kind())):
        return None
    name = field_text(node, fields[0])
    # C# gives the value no field name.
    value = node.field(fields[1]) or next(iter(parts(node)[1:]), None)
    return (name, value) if value and name and is_name(name) else None
