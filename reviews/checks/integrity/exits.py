"""Tells a `return` or `continue` that cuts a test short from one that is ordinary control flow."""

from itertools import islice

from reviews.checks.integrity.flow import (
    FAILS_OUTRIGHT,
    IFS,
    MAY_FAIL,
    TRIES,
    FlowContext,
    code_before,
)
from reviews.checks.integrity.syntax import Node, statement_of, tokens_of

_EXITS = frozenset(
    {"return_statement", "return_expression", "continue_statement", "continue_expression"}
)
_NO_VALUES = frozenset(
    {"", "null", "undefined", "done()", "t.pass()", "Promise.resolve()"}
    | {"Ok(())", "Task.CompletedTask"}
)


def leaves_early(node: Node, context: FlowContext) -> bool:
    """Whether the node is a `return` or `continue` that can cut the test short."""
    if node.kind() not in _EXITS:
        return False
    statement = statement_of(node)
    if _code_after(statement):
        return True
    has_failed = any(
        MAY_FAIL.search(sibling.text()) for sibling in islice(code_before(statement), 2)
    )
    if has_failed or "".join(tokens_of(node)[1:]) not in _NO_VALUES:
        return False
    if context.branch:
        # An early return is normal in a callback, unless it is a subtest or has checks left to
        # make.
        return not context.nested or bool(context.subtest) or _has_checks_after(context.branch)
    try_node = next((outer for outer in node.ancestors() if outer.kind() in TRIES), None)
    return bool(context.in_handler and try_node and _has_checks_after(try_node))


def _code_after(statement: Node) -> list[Node]:
    parent = statement.parent()
    if parent and parent.kind() in IFS:
        return []
    kinds = ("statement", "invocation", "expression")
    return [node for node in statement.next_all() if node.kind().endswith(kinds)]


def _has_checks_after(node: Node) -> bool:
    """Whether checks follow the node in its block, and no outright failure does.

    Returning before an outright failure is how a test says that it expected an error.
    """
    later = [sibling.text() for sibling in _code_after(statement_of(node))]
    return any(map(MAY_FAIL.search, later)) and not any(map(FAILS_OUTRIGHT.match, later))
