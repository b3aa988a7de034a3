"""Works out when each piece of a function runs.

One module serves all the languages, because their grammars share most node names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from reviews.checks.integrity.syntax import (
    Node,
    field_text,
    is_statement,
    parts,
    statement_of,
    tokens_of,
)
from reviews.checks.integrity.tokens import Tokens, is_name, negated, unwrapped

IFS = frozenset({"if_statement", "if_expression", "elif_clause"})
TRIES = frozenset({"try_statement", "try_with_resources_statement"})
_HANDLERS = frozenset({"except_clause", "catch_clause"})
_NAMED_FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "function_item", "local_function_statement"}
)
_FUNCTIONS = _NAMED_FUNCTIONS | {
    "lambda", "arrow_function", "function_expression", "method_definition", "func_literal",
    "lambda_expression", "method_declaration", "closure_expression", "anonymous_method_expression",
}  # fmt: skip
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
# {})` => Matches handlers that do nothing, such as `(() => {})` and `(function (error) { done();
# })`, once their spaces are removed.
_IDLE_HANDLER = re.compile(r"\((function)?\(?\w*\)?(=>|(?=\{))\{?(done\(\)|null|undefined)?\}?\)")
_SUPPRESSES = re.compile(r"with [\w.]*(suppress\(|[rR]aises\(AssertionError)")
FAILS_OUTRIGHT = re.compile(
    r"(\w.*\.)?([fF]ail(Now)?|Fatalf?|Errorf?)\(|throw |raise |assert False"
)
MAY_FAIL = re.compile(
    r"\b(raise|throw|[fF]ail|[aA]ssert|expect|reject|Fatal|Error|Should|done\(\w|t\.(is|true|deep))"
)


class Hazard(StrEnum):
    """Why an assertion may never fail. Each value completes "The test has an assertion ..."."""

    CONDITION = "that now runs only under a condition"
    SWALLOWED = "whose failure is now caught"
    UNAWAITED = "that is no longer awaited"
    UNREACHED = "that is no longer reached"


@dataclass(frozen=True)
class Guard:
    """Something around an assertion, such as an `if`, that can keep it from failing the test."""

    hazard: Hazard
    condition: Tokens = ()

    def otherwise(self) -> "Guard":
        """Return the guard of the opposite branch."""
        return replace(self, condition=negated(self.condition))


@dataclass(frozen=True)
class Place:
    """The control flow around a node, which decides when the node runs."""

    guards: tuple[Guard, ...] = ()
    # The `if` or the `try` that the node is directly in. Only the nearer one is set.
    branch: Node | None = None
    attempt: Node | None = None
    handling: bool = False
    # Whether the node is in an inner function, such as a callback.
    nested: bool = False
    # The title of the subtest that the node is in.
    subtest: Tokens = ()
    # Whether the node is in a loop or a local function, where one assertion may stand for several.
    repeated: bool = False

    def under(self, guard: Guard) -> "Place":
        return replace(self, guards=(*self.guards, guard), branch=None)

    def when(self, condition: Tokens) -> "Place":
        return self.under(Guard(Hazard.CONDITION, condition))


def places_within(node: Node, place: Place) -> list[tuple[Node, Place]]:
    """Return the node's children, each with the context in which it runs."""
    kind = node.kind()
    if kind in IFS or (kind == "ternary_expression" and is_statement(node)):
        return _branches(node, place)
    if kind in TRIES:
        return [(child, _in_try(node, child, place)) for child in parts(node)]
    if kind in ("binary_expression", "boolean_operator") and is_statement(node):
        return _short_circuit(node, place)
    if kind == "call_expression" and _method(node) == "catch":
        return _promise_catch(node, place)
    if kind == "with_statement" and _SUPPRESSES.match(node.text()):
        heading, *block = parts(node)
        return [(heading, place), *((one, place.under(Guard(Hazard.SWALLOWED))) for one in block)]
    if kind in ("preproc_if", "preproc_elif"):
        return _compiled_branches(node, place)
    if kind == "block":
        return [(child, _attributed(child, place)) for child in node.named_children()]
    inner = _inside(node, kind, place)
    return [(child, inner) for child in node.named_children()]


def _inside(node: Node, kind: str, place: Place) -> Place:
    if kind in _FUNCTIONS:
        return _in_function(node, place)
    if kind in _LOOPS:
        is_empty = tokens_of(iterated(node)) in (("[", "]"), ("(", ")"))
        return place.under(Guard(Hazard.UNREACHED)) if is_empty else replace(place, repeated=True)
    if kind == "while_statement" and unwrapped(tokens_of(node.field("condition"))) == ("false",):
        return place.under(Guard(Hazard.UNREACHED))
    return place


def _in_function(function: Node, outer: Place) -> Place:
    parent = function.parent()
    call = parent.parent() if parent else None
    is_named = function.kind() in _NAMED_FUNCTIONS
    is_stored = bool(parent and parent.kind() in ("variable_declarator", "expression_list"))
    is_subtest = call and re.fullmatch(r"\w+\.(Run|test|step)", field_text(call, "function"))
    place = Place(
        outer.guards,
        handling=outer.handling,
        nested=True,
        subtest=tokens_of(parts(parent)[0]) if is_subtest else outer.subtest,
        repeated=outer.repeated or is_named or is_stored or _method(call) == "forEach",
    )
    declaration = parent if parent and parent.kind() == "variable_declarator" else function
    is_dead = (is_named or declaration is parent) and _is_never_called(declaration)
    return place.under(Guard(Hazard.UNREACHED)) if is_dead else place


def _method(call: Node | None) -> str:
    callee = call.field("function") if call else None
    return field_text(callee, "property") if callee else ""


def _attributed(statement: Node, place: Place) -> Place:
    """Return the statement's context, with the condition of a Rust `#[cfg(...)]` before it."""
    before = statement.prev()
    if before and before.kind() == "attribute_item" and before.text().startswith("#[cfg("):
        return place.when(tokens_of(before))
    return place


def _short_circuit(node: Node, place: Place) -> list[tuple[Node, Place]]:
    left, *rest = parts(node)
    is_and = field_text(node, "operator") in ("&&", "and")
    guarded = place.when(tokens_of(left) if is_and else negated(tokens_of(left)))
    return [(left, place), *((right, guarded) for right in rest)]


def _promise_catch(call: Node, place: Place) -> list[tuple[Node, Place]]:
    promise, *arguments = parts(call)
    handler = "".join(token for argument in arguments for token in tokens_of(argument))
    swallows = _IDLE_HANDLER.fullmatch(handler)
    handling = replace(place, handling=True)
    return [
        (promise, place.under(Guard(Hazard.SWALLOWED)) if swallows else place),
        *((argument, handling) for argument in arguments),
    ]


def _branches(node: Node, place: Place) -> list[tuple[Node, Place]]:
    condition = unwrapped(tokens_of(node.field("condition")))

    def where(tokens: Tokens) -> Place:
        return replace(place.when(tokens), branch=node, attempt=None)

    heads = [node.field("initializer"), node.field("condition")]
    found = [(head, place) for head in heads if head]
    found += [(child, where(condition)) for child in node.field_children("consequence")]
    # In `if a { fail } else if b { fail }`, the second check is skipped only by a failure.
    has_failed = FAILS_OUTRIGHT.match(field_text(node, "consequence").lstrip("{ \t\r\n"))
    for child in node.field_children("alternative"):
        is_next_check = has_failed and child.kind() in IFS
        found.append((child, place if is_next_check else where(negated(condition))))
    return found


def _compiled_branches(node: Node, place: Place) -> list[tuple[Node, Place]]:
    condition = tokens_of(node.field("condition"))
    taken, otherwise = place.when(condition), place.when(negated(condition))
    return [
        (child, otherwise if child.kind() in ("preproc_else", "preproc_elif") else taken)
        for child in parts(node)
    ]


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
    code = re.sub(r""" "[^"\n]*" | '[^'\n]*' """, "_", parts(handler)[-1].text(), flags=re.VERBOSE)
    return is_broad and not MAY_FAIL.search(code)


def _types(handler: Node) -> Tokens:
    heading = (token for part in parts(handler)[:-1] for token in tokens_of(part))
    return tuple(token for token in heading if token[0].isupper())


def caught(attempt: Node) -> Tokens:
    """Return the error types that the first handler of a `try` catches."""
    return next((_types(part) for part in parts(attempt) if part.kind() in _HANDLERS), ())


def attempt_before(failure: Node) -> Node | None:
    """Return the `try` in `try { act(); } catch (Expected e) { return; } fail();`, or None."""
    before = next(code_before(statement_of(failure)), None)
    return before if before and before.kind() in TRIES and "return" in before.text() else None


def code_before(statement: Node) -> Iterator[Node]:
    """Yield the statements above this one in its block, nearest first."""
    while before := statement.prev():
        statement = before
        if before.kind().endswith("statement"):
            yield before


def _is_never_called(function: Node) -> bool:
    block = function.parent()
    if not block or block.kind() == "decorated_definition":
        return False
    owner = next((node for node in block.ancestors() if node.kind() in _FUNCTIONS), block)
    is_method = (outer := block.parent()) and outer.kind() in ("class_definition", "impl_item")
    return not is_method and owner.text().count(field_text(function, "name")) == 1


def iterated(node: Node) -> Node | None:
    """Return the expression that a loop or a `forEach` runs over, or None for other nodes."""
    if name := _LOOPS.get(node.kind()):
        return node.field(name)
    is_for_each = node.kind() == "member_expression" and field_text(node, "property") == "forEach"
    return node.field("object") if is_for_each else None


def binding(node: Node) -> tuple[str, Node] | None:
    """Return the name and value of the variable that the node sets, or None if it sets none."""
    if not (fields := _BINDINGS.get(node.kind())):
        return None
    name = field_text(node, fields[0])
    # C# gives the value no field name.
    value = node.field(fields[1]) or next(iter(parts(node)[1:]), None)
    return (name, value) if value and name and is_name(name) else None
