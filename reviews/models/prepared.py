"""Queries whose SQL is written once, for the most used pages and their polls.

Django takes about ten times as long to write a small query as the database takes to answer it.
Only the SQL is kept. Each call asks the database, so no answer is ever out of date.
"""

import json
from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from inspect import signature
from typing import Any, TypeVar, TypeVarTuple

from django.db import connections
from django.db.models import BigIntegerField, Expression, Func, IntegerField, QuerySet

Arguments = TypeVarTuple("Arguments")
Row = TypeVar("Row")


class _Placeholder(Expression):
    """Stands for one of a function's arguments while its query is being written."""

    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)

    def value_among(self, arguments: tuple[object, ...]) -> object:
        return arguments[self.position]


class _KeysPlaceholder(_Placeholder):
    """Stands for a list of keys. They are sent as one value, so the SQL fits any number of them."""

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "(SELECT value FROM json_each(%s))", (self,)

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "(SELECT json_array_elements_text(%s::json)::bigint)", (self,)

    def value_among(self, arguments: tuple[object, ...]) -> object:
        return json.dumps(arguments[self.position])


def prepared(
    write: Callable[[*Arguments], QuerySet[Any, Row]],
) -> Callable[[*Arguments], list[Row]]:
    """Turn a function that returns a query into one that returns the query's rows.

    The function runs only once, with placeholders for its numbers and texts. So it can compare
    columns with those, but cannot look at them, or at the time. As in SQL, None equals nothing.
    It may branch on a parameter that is annotated `bool`, and runs once for each value of that.
    A parameter that is annotated `list[int]` can be given to an `__in` lookup.
    """
    annotations = [each.annotation for each in signature(write).parameters.values()]
    is_boolean = [each is bool for each in annotations]
    placeholders = [
        _KeysPlaceholder(position) if each == list[int] else _Placeholder(position)
        for position, each in enumerate(annotations)
    ]

    @cache
    def compiled(booleans: tuple[bool | None, ...]) -> tuple[Any, Any, str, tuple[Any, ...]]:
        """Write the query for these arguments, among which None stands for any other value."""
        given: Any = [
            placeholders[position] if value is None else value
            for position, value in enumerate(booleans)
        ]
        queryset = write(*given)
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        return queryset, compiler, sql, parameters

    @wraps(write)
    def rows(*arguments: *Arguments) -> list[Row]:
        given: tuple[object, ...] = arguments
        # An address can hold any number, and SQLite raises an error for one that is too large.
        if any(isinstance(each, int) and each > BigIntegerField.MAX_BIGINT for each in given):
            return []
        booleans = tuple(bool(each) if is_boolean[at] else None for at, each in enumerate(given))
        queryset, compiler, sql, parameters = compiled(booleans)
        values = [p.value_among(given) if isinstance(p, _Placeholder) else p for p in parameters]

        # Threads share the originals, and each has a connection of its own.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection = connections[queryset.db]
        compiler.as_sql = lambda: (sql, values)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return rows


def counted(queryset: QuerySet[Any]) -> QuerySet[Any, int]:
    """Return a query whose only row is the number of rows in another, without running either."""
    count = Func("pk", function="COUNT", output_field=IntegerField())
    return queryset.order_by().values_list(count, flat=True)
