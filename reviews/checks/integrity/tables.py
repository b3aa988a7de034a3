"""Reads the rows that drive a test, from a literal table or a provider such as MemberData."""

import re
from dataclasses import replace

from reviews.checks.integrity.claims import is_value
from reviews.checks.integrity.suite import Case
from reviews.checks.integrity.syntax import (
    Excerpt,
    Node,
    as_text,
    field_text,
    parts,
    quoted,
    tokens_of,
)
from reviews.checks.integrity.tokens import Tokens, chain, is_string, last_group, split

_LISTS = ("argument_list", "initializer_expression", "collection_expression", "array_initializer")
LABEL = re.compile(r"(test_?)?(name|desc|description|title|label|id|reason|msg|comment)", re.I)
# Calls that only say what kind of collection their arguments make.
_WRAPPERS = frozenset({"asList", "of", "entries", "items", "enumerate", "iter", "newArrayList"})


def cases_of(table: Tokens, excerpt: Excerpt) -> list[Case]:
    """Return a case for each row of a literal table. A computed table gives none."""
    rows = _literal_rows(table)
    is_titled = _starts_with_title(table)
    return [
        Case(
            _without_title(row) if is_titled else row, replace(excerpt, quote=quoted(as_text(row)))
        )
        for row in rows
    ]


def _literal_rows(table: Tokens) -> list[Tokens]:
    table = table[1:] if table[:1] == ("&",) or table[:2] == ("vec", "!") else table
    call = chain(table)[-1]
    if call.name in _WRAPPERS and call.called:
        if len(call.args) > 1:
            return list(call.args)
        return _literal_rows(call.args[0] if call.args else call.receiver)
    is_literal = is_value(table) or table[-1:] == ("}",) or table[:2] == ("!", "[")
    is_tuple = table[:1] == ("(",) and len(split(last_group(table))) > 1
    return split(last_group(table)) if is_literal or is_tuple else []


def _starts_with_title(table: Tokens) -> bool:
    """Whether each row of a Go table starts with a title: a map key, or a field such as `name`."""
    if table[:5] == ("map", "[", "string", "]", "struct"):
        return True
    return table[:4] == ("[", "]", "struct", "{") and bool(LABEL.fullmatch(table[4]))


def _without_title(row: Tokens) -> Tokens:
    position = 1 if row[0] == "{" else 0
    return row[:position] + row[position + 1 :] if is_string(row[position]) else row


class DataProviders:
    """Looks up the members of one class that supply rows to its parameterised tests."""

    def __init__(self, path: str, members: list[Node]) -> None:
        self._path = path
        self._members = {_name(member): member for member in members}

    def cases(self, name: str) -> list[Case]:
        provider = self._members.get(name)
        rows = _rows(provider) if provider else []
        return [Case(tokens_of(row), Excerpt.of(self._path, row)) for row in rows]


def _name(member: Node) -> str:
    is_field = member.kind() == "field_declaration"
    declarator = member.find(kind="variable_declarator") if is_field else None
    return field_text(declarator or member, "name")


def _rows(provider: Node) -> list[Node]:
    """Return the provider's yield statements, or else the elements of the first list in it."""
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
