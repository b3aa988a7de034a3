"""Django's PostgreSQL back end, changed to run one transaction at a time, as SQLite does.

Transactions are short, since none spans git, a command or a model call. So a single lock costs
little. In return the workflow behaves the same on both databases, and has no lock order to keep.
"""

from typing import Any

from django.db.backends.postgresql import base

from reviews import limits

_TAKE_LOCK = "SELECT pg_advisory_xact_lock(hashtext('harnessweb'))"
# Without a time-out, a worker that froze while holding the lock would block all the others.
_SET_IDLE_TIMEOUT = f"SET idle_in_transaction_session_timeout = '{limits.LEASE_SECONDS // 2}s'"
# Compiling a query takes far longer than any of the pages' queries runs.
_SET_NO_JIT = "SET jit = off"


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(_SET_IDLE_TIMEOUT)
        self.connection.execute(_SET_NO_JIT)

    def set_autocommit(self, autocommit: bool, *args: Any, **options: Any) -> None:
        """Take the lock when autocommit goes off, which is how Django begins a transaction."""
        super().set_autocommit(autocommit, *args, **options)
        if autocommit:
            return
        try:
            with self.wrap_database_errors:
                self.connection.execute(_TAKE_LOCK)
        except BaseException:
            self.close()  # Django does not roll back a transaction that failed to begin.
            raise
