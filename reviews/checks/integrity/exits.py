"""Tells a `return` or `continue` that cuts a test short from one that is ordinary control flow."""

from itertools import islice

from reviews.checks.integrity.flow import FAILS_OUTRIGHT, IFS, MAY_FAIL, TRIES, Place, code_before
from reviews.checks.integrity.syntax import Node, statement_of, tokens_of

_EXITS = frozenset(
    {"return_statement", "return_expression", "continue_statement", "continue_expression"}
)
_NO_VALUES = frozenset(
    {"", "null", "undefined", "done()", "t.pass()", "Promise.resolve()"}
    | {"Ok(())", "Task.CompletedTask"}
)


def leaves_early(node: Node, place: Place) -> bool:
    """Whether the node is a `return` or `continue` that can cut the test short."""
    if node.kind() not in _EXITS:
        return False
    statement = statement_of(node)
    if _code_after(statement):
        return True
    has_failed = any(MAY_FAIL.search(one.text()) for one in islice(code_before(statement), 2))
    if has_failed or "".join(tokens_of(node)[1:]) not in _NO_VALUES:
        return False
    if place.branch:
        # An early return is normal in a callback, unless it is a subtest or has checks left to
        # make.
        return not place.nested or bool(place.subtest) or _has_checks_after(place.branch)
    attempt = next((outer for outer in node.ancestors() if outer.kind() in TRIES), None)
    return bool(place.handling and attempt and _has_checks_after(attempt))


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
    later = [one.text() for one in _code_after(statement_of(node))]
    return any(map(MAY_FAIL.search, later)) and not any(map(FAILS_OUTRIGHT.match, later))
