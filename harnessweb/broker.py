"""The queue when there is no Redis: kombu's SQL transport, on a SQLite file of its own."""

from typing import Any

from filelock import FileLock
from kombu.transport import sqlalchemy as sql
from sqlalchemy import URL, Engine, create_engine, event

from harnessweb import home


class Channel(sql.Channel):
    def _engine_from_config(self) -> Engine:
        url = URL.create("sqlite", database=str(home.make() / "queue.sqlite3"))
        engine = create_engine(url, connect_args={"timeout": 30})
        # A lost message costs nothing, since the reconciler sends it again.
        event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
        return engine

    def _open(self) -> Any:
        # kombu guards the making of its tables and queues against threads, but not processes.
        with FileLock(home.make() / "queue.lock"):
            return super()._open()

    def _new_queue(self, queue: str, **options: object) -> None:
        self.session  # noqa: B018  Opened first, since that takes the same lock.
        with FileLock(home.FOLDER / "queue.lock"):
            super()._new_queue(queue, **options)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        message = super()._get(queue)
        # kombu only hides what it has delivered.
        self.session.query(self.message_cls).filter_by(visible=False).delete()
        self.session.commit()
        return message


class Transport(sql.Transport):
    Channel = Channel
    polling_interval = 0.1
