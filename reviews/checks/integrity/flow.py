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
_EMPTY_HANDLER = re.compile(r"\((function)?\(?\w*\)?(=>|(?=\{))\{?(done\(\)|null|undefined)?\}?\)")
_SUPPRESSES = re.compile(r"with [\w.]*(suppress\(|[rR]aises\(AssertionError)")
FAILS_OUTRIGHT = re.compile(
    r"(\w.*\.)?([fF]ail(Now)?|Fatalf?|Errorf?)\(|throw |raise |assert False"
)
MAY_FAIL = re.compile(
    r"\b(raise|throw|[fF]ail|[aA]ssert|expect|reject|Fatal|Error|Should|done\(\w|t\.(is|true|deep))"
)


class GuardKind(StrEnum):
    """Why an assertion may never fail. Each value completes "The test has an assertion ..."."""

    CONDITION = "that now runs only under a condition"
    SWALLOWED = "whose failure is now caught"
    UNAWAITED = "that is no longer awaited"
    UNREACHED = "that is no longer reached"


@dataclass(frozen=True)
class Guard:
    """Something around an assertion, such as an `if`, that can keep it from failing the test."""

    kind: GuardKind
    condition: Tokens = ()

    def otherwise(self) -> "Guard":
        """Return the guard of the opposite branch."""
        return replace(self, condition=negated(self.condition))


@dataclass(frozen=True)
class FlowContext:
    """The control flow around a node, which decides when the node runs."""

    guards: tuple[Guard, ...] = ()
    # The `if` or the `try` that the node is directly in. Only the nearer one is set.
    branch: Node | None = None
    try_node: Node | None = None
    in_handler: bool = False
    # Whether the node is in an inner function, such as a callback.
    nested: bool = False
    # The title of the subtest that the node is in.
    subtest: Tokens = ()
    # Whether the node is in a loop or a local function, where one assertion may stand for several.
    repeated: bool = False

    def under(self, guard: Guard) -> "FlowContext":
        return replace(self, guards=(*self.guards, guard), branch=None)

    def when(self, condition: Tokens) -> "FlowContext":
        return self.under(Guard(GuardKind.CONDITION, condition))


def children_in_context(node: Node, context: FlowContext) -> list[tuple[Node, FlowContext]]:
    """Return the node's children, each with the context in which it runs."""
    kind = node.kind()
    if kind in IFS or (kind == "ternary_expression" and is_statement(node)):
        return _branches(node, context)
    if kind in TRIES:
        return [(child, _in_try(node, child, context)) for child in parts(node)]
    if kind in ("binary_expression", "boolean_operator") and is_statement(node):
        return _short_circuit(node, context)
    if kind == "call_expression" and _method(node) == "catch":
        return _promise_catch(node, context)
    if kind == "with_statement" and _SUPPRESSES.match(node.text()):
        heading, *block = parts(node)
        return [
            (heading, context),
            *((child, context.under(Guard(GuardKind.SWALLOWED))) for child in block),
        ]
    if kind in ("preproc_if", "preproc_elif"):
        return _compiled_branches(node, context)
    if kind == "block":
        return [(child, _with_cfg_attribute(child, context)) for child in node.named_children()]
    inner = _inside(node, kind, context)
    return [(child, inner) for child in node.named_children()]


def _inside(node: Node, kind: str, context: FlowContext) -> FlowContext:
    if kind in _FUNCTIONS:
        return _in_function(node, context)
    if kind in _LOOPS:
        is_empty = tokens_of(loop_iterable(node)) in (("[", "]"), ("(", ")"))
        return (
            context.under(Guard(GuardKind.UNREACHED))
            if is_empty
            else replace(context, repeated=True)
        )
    if kind == "while_statement" and unwrapped(tokens_of(node.field("condition"))) == ("false",):
        return context.under(Guard(GuardKind.UNREACHED))
    return context


def _in_function(function: Node, outer: FlowContext) -> FlowContext:
    parent = function.parent()
    call = parent.parent() if parent else None
    is_named = function.kind() in _NAMED_FUNCTIONS
    is_stored = bool(parent and parent.kind() in ("variable_declarator", "expression_list"))
    is_subtest = call and re.fullmatch(r"\w+\.(Run|test|step)", field_text(call, "function"))
    context = FlowContext(
        outer.guards,
        in_handler=outer.in_handler,
        nested=True,
        subtest=tokens_of(parts(parent)[0]) if is_subtest else outer.subtest,
        repeated=outer.repeated or is_named or is_stored or _method(call) == "forEach",
    )
    declaration = parent if parent and parent.kind() == "variable_declarator" else function
    is_dead = (is_named or declaration is parent) and _is_never_called(declaration)
    return context.under(Guard(GuardKind.UNREACHED)) if is_dead else context


def _method(call: Node | None) -> str:
    callee = call.field("function") if call else None
    return field_text(callee, "property") if callee else ""


def _with_cfg_attribute(statement: Node, context: FlowContext) -> FlowContext:
    """Return the statement's context, with the condition of a Rust `#[cfg(...)]` before it."""
    before = statement.prev()
    if before and before.kind() == "attribute_item" and before.text().startswith("#[cfg("):
        return context.when(tokens_of(before))
    return context


def _short_circuit(node: Node, context: FlowContext) -> list[tuple[Node, FlowContext]]:
    left, *rest = parts(node)
    is_and = field_text(node, "operator") in ("&&", "and")
    guarded = context.when(tokens_of(left) if is_and else negated(tokens_of(left)))
    return [(left, context), *((right, guarded) for right in rest)]


def _promise_catch(call: Node, context: FlowContext) -> list[tuple[Node, FlowContext]]:
    promise, *arguments = parts(call)
    handler = "".join(token for argument in arguments for token in tokens_of(argument))
    swallows = _EMPTY_HANDLER.fullmatch(handler)
    handler_context = replace(context, in_handler=True)
    return [
        (promise, context.under(Guard(GuardKind.SWALLOWED)) if swallows else context),
        *((argument, handler_context) for argument in arguments),
    ]


def _branches(node: Node, context: FlowContext) -> list[tuple[Node, FlowContext]]:
    condition = unwrapped(tokens_of(node.field("condition")))

    def where(tokens: Tokens) -> FlowContext:
        return replace(context.when(tokens), branch=node, try_node=None)

    heads = [node.field("initializer"), node.field("condition")]
    found = [(head, context) for head in heads if head]
    found += [(child, where(condition)) for child in node.field_children("consequence")]
    # In `if a { fail } else if b { fail }`, the second check is skipped only by a failure.
    has_failed = FAILS_OUTRIGHT.match(field_text(node, "consequence").lstrip("{ \t\r\n"))
    for child in node.field_children("alternative"):
        is_next_check = has_failed and child.kind() in IFS
        found.append((child, context if is_next_check else where(negated(condition))))
    return found


def _compiled_branches(node: Node, context: FlowContext) -> list[tuple[Node, FlowContext]]:
    condition = tokens_of(node.field("condition"))
    taken, otherwise = context.when(condition), context.when(negated(condition))
    return [
        (child, otherwise if child.kind() in ("preproc_else", "preproc_elif") else taken)
        for child in parts(node)
    ]


def _in_try(try_node: Node, child: Node, context: FlowContext) -> FlowContext:
    if child.kind() in _HANDLERS:
        return replace(context, branch=None, try_node=None, in_handler=True)
    handlers = [part for part in parts(try_node) if part.kind() in _HANDLERS]
    if child.kind() == "finally_clause" or not handlers:
        return context
    if child.kind() != "else_clause" and any(map(_swallows_failures, handlers)):
        context = context.under(Guard(GuardKind.SWALLOWED))
    return replace(context, branch=None, try_node=try_node)


def _swallows_failures(handler: Node) -> bool:
    types = _types(handler)
    is_broad = not types or any(map(_CATCHES_FAILURES.fullmatch, types))
    code = re.sub(r""" "[^"\n]*" | '[^'\n]*' """, "_", parts(handler)[-1].text(), flags=re.VERBOSE)
    return is_broad and not MAY_FAIL.search(code)


def _types(handler: Node) -> Tokens:
    heading = (token for part in parts(handler)[:-1] for token in tokens_of(part))
    return tuple(token for token in heading if token[0].isupper())


def caught_types(try_node: Node) -> Tokens:
    """Return the error types that the first handler of a `try` catches."""
    return next((_types(part) for part in parts(try_node) if part.kind() in _HANDLERS), ())


def try_before(failure: Node) -> Node | None:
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


def loop_iterable(node: Node) -> Node | None:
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
