"""The rows that a data provider hands to a test, as with MemberData and MethodSource."""

from reviews.checks.integrity.suite import Case
from reviews.checks.integrity.syntax import Node, Spot, field_text, parts, tokens_of

_LISTS = ("argument_list", "initializer_expression", "collection_expression", "array_initializer")


class Providers:
    """The members of one class, by name."""

    def __init__(self, path: str, members: list[Node]) -> None:
        self._path = path
        self._members = {_name(member): member for member in members}

    def cases(self, name: str) -> list[Case]:
        provider = self._members.get(name)
        rows = _rows(provider) if provider else []
        return [Case(tokens_of(row), Spot.of(self._path, row)) for row in rows]


def _name(member: Node) -> str:
    is_field = member.kind() == "field_declaration"
    declarator = member.find(kind="variable_declarator") if is_field else None
    return field_text(declarator or member, "name")


def _rows(provider: Node) -> list[Node]:
    """What it yields, or else the elements of the first list in it."""
    stack = [provider]
    first: list[Node] = []
    yielded = []
    while stack:
        node = stack.pop()
        if node.kind() == "yield_statement":
            yielded.append(node)
        elif node.kind() in _LISTS and parts(node):
            first = first or parts(node)
        else:
            stack += reversed(parts(node))
    return yielded or first
