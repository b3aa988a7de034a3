"""Django's PostgreSQL back end, with one transaction at a time, as on SQLite.

Transactions are short, since none spans git, a command or a model call. Taking turns costs little,
and in return the workflow has one set of rules on both databases, and no order of locks to keep.
"""

from typing import Any

from django.db.backends.postgresql import base

from reviews import limits

_TURN = "SELECT pg_advisory_xact_lock(hashtext('harnessweb'))"
# Or a worker that froze in its turn would keep it from all the others.
_TURN_LIMIT = f"SET idle_in_transaction_session_timeout = '{limits.LEASE_SECONDS // 2}s'"


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(_TURN_LIMIT)

    def set_autocommit(self, autocommit: bool, *args: Any, **options: Any) -> None:
        """Switching it off is how Django begins a transaction."""
        super().set_autocommit(autocommit, *args, **options)
        if autocommit:
            return
        try:
            with self.wrap_database_errors:
                self.connection.execute(_TURN)
        except BaseException:
            self.close()  # Django does not undo a beginning that failed.
            raise
