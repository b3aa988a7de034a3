"""Every row, as lines of JSON that either kind of database can take.

Rows are read back under the migrations that they were written with, so a later version can too.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Model

# These models describe a running install, so backups leave them out.
_TRANSIENT = ("worker", "disk", "guess", "loginattempt")
_ROWS_AT_ONCE = 200


def backed_up(apps: Apps) -> list[type[Model]]:
    ours = apps.get_app_config("reviews").get_models()
    return [apps.get_model("auth.User"), *(m for m in ours if m._meta.model_name not in _TRANSIENT)]


@contextmanager
def snapshot() -> Iterator[None]:
    """Have all reads see one moment, without holding up writers as Django's transaction would."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[Model]) -> Iterator[bytes]:
    for row in model._base_manager.order_by("pk").values().iterator(_batch(model)):
        yield json.dumps(row, default=_as_text).encode() + b"\n"


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _batch(model: type[Model]) -> int:
    """Return how many rows to handle at once. Blobs go singly, since one can be very large."""
    return 1 if model._meta.model_name == "blob" else _ROWS_AT_ONCE


def replace(model: type[Model], lines: Iterable[bytes]) -> None:
    """Replace a table's rows, inside a transaction. `save` would reset their timestamps."""
    fields, quoted, rows = model._meta.concrete_fields, connection.ops.quote_name, iter(lines)
    table, columns = quoted(model._meta.db_table), [quoted(str(field.column)) for field in fields]
    insert = (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")
        while batch := list(map(json.loads, islice(rows, _batch(model)))):
            values = [
                [f.get_db_prep_save(f.to_python(row[f.attname]), connection) for f in fields]
                for row in batch
            ]
            cursor.executemany(insert, values)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
