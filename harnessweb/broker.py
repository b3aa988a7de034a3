"""The queue when there is no Redis: a kombu transport on a SQLite file of its own.

kombu's SQL transport would do, but it never deletes what it has delivered, polls once a second,
and costs every process 18 MB and a third of a second for SQLAlchemy.
"""

import json
import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import virtual

from harnessweb import home

_TABLE = "CREATE TABLE IF NOT EXISTS message (id INTEGER PRIMARY KEY AUTOINCREMENT, queue, body)"


class Channel(virtual.Channel):
    @cached_property
    def _db(self) -> sqlite3.Connection:
        # kombu's pool lends a channel to one thread at a time.
        home.make()
        file = home.private_file("queue.sqlite3")
        db = sqlite3.connect(file, timeout=30, isolation_level=None, check_same_thread=False)
        # Losing a message is harmless, since the reconciler sends it again.
        db.execute("PRAGMA synchronous=OFF")
        db.execute(_TABLE)
        return db

    def _put(self, queue: str, message: Any, **options: object) -> None:
        self._db.execute("INSERT INTO message VALUES (NULL, ?, ?)", [queue, json.dumps(message)])

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        oldest = "SELECT id, body FROM message WHERE queue = ? ORDER BY id LIMIT 1"
        for number, body in self._db.execute(oldest, [queue]).fetchall():
            if self._db.execute("DELETE FROM message WHERE id = ?", [number]).rowcount:
                return json.loads(body)
        raise Empty

    def _purge(self, queue: str) -> int:
        return self._db.execute("DELETE FROM message WHERE queue = ?", [queue]).rowcount


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "sqlite"
    connection_errors = (sqlite3.OperationalError,)
    polling_interval = 0.05

    def drain_events(self, connection: Any, timeout: float | None = None, **options: Any) -> None:
        # Return sooner than Celery's two seconds, since it notices a shutdown only between calls.
        super().drain_events(connection, timeout=0.2)  # type: ignore[no-untyped-call]
