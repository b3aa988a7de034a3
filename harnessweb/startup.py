"""The checks and migrations that run before a process uses the database."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from harnessweb import home
from reviews.errors import Problem
from reviews.secrecy import scrubbed

_PROXY_SECRET_CHARS = 16
_UNSET_ADVICE = "If it is meant for another program, unset it for harnessweb."


def check_settings() -> None:
    """Raise a Problem for a setting that would keep Django from starting cleanly."""
    if not shutil.which("git"):
        raise Problem("git is not on PATH. Install git 2.39 or newer.")
    if settings.LOG_FORMAT not in ("text", "json"):
        raise Problem("HARNESSWEB_LOG_FORMAT must be either text or json.")
    if settings.LOG_LEVEL.lower() not in ("info", "warning", "error"):
        raise Problem("HARNESSWEB_LOG_LEVEL must be info, warning or error.")
    if settings.PROXY_USER_HEADER and len(settings.PROXY_SECRET) < _PROXY_SECRET_CHARS:
        raise Problem(
            f"HARNESSWEB_PROXY_USER_HEADER needs a HARNESSWEB_PROXY_SECRET of at least "
            f"{_PROXY_SECRET_CHARS} characters, or anybody could send that header."
        )
    if not settings.DATABASE_URL:
        return
    if settings.DATABASES["default"]["ENGINE"] != "harnessweb.postgres":
        raise Problem(f"DATABASE_URL is not a postgres:// URL. {_UNSET_ADVICE}")
    if not find_spec("psycopg"):
        raise Problem(
            f"DATABASE_URL is set, and needs harnessweb[postgres] installed. {_UNSET_ADVICE}"
        )


def migrate() -> None:
    with _migration_lock():
        executor = MigrationExecutor(connection)
        ours = executor.loader.graph.nodes.keys()
        applied = executor.loader.applied_migrations.keys()
        if ("reviews", "0001_initial") not in applied and _foreign_tables():
            raise Problem(
                f"The database at DATABASE_URL holds another program's tables. {_UNSET_ADVICE}"
            )
        if any(app == "reviews" for app, _ in applied - ours):
            raise Problem("A newer harnessweb has used this database. Upgrade this one too.")
        if not applied:
            _create_tables(executor)
        if ours - applied:
            call_command("migrate", verbosity=0)


def _create_tables(executor: MigrationExecutor) -> None:
    """Give an empty database today's tables at once. Replaying every migration takes far longer."""
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)


def _foreign_tables() -> set[str]:
    known = connection.introspection.django_table_names()
    return set(connection.introspection.table_names()) - {*known, "django_migrations"}


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Hold a lock that is shared by every process on this database, on any machine."""
    if connection.vendor == "sqlite":
        with FileLock(home.make() / "migrate.lock"):
            yield
        return
    try:
        cursor = connection.cursor()
    except OperationalError as error:
        cause = scrubbed(str(error)).strip().partition("\n")[0]
        raise Problem(f"The database at DATABASE_URL cannot be reached: {cause}") from None
    with cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('harnessweb migrates'))")
        # Django can think for a long time between the statements of a migration.
        cursor.execute("SET idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")
            connection.init_connection_state()


def is_serving() -> bool:
    """Return whether `serve` is running for this data folder."""
    try:
        with FileLock(home.FOLDER / "serve.lock", blocking=False):
            return False
    except Timeout:
        return True


def only_server() -> AbstractContextManager[object]:
    """Take the lock that `serve` holds, since two would overwrite each other's address."""
    # Imported here, because models can be loaded only after Django has started.
    from reviews.workflow.people import links

    try:
        return FileLock(home.FOLDER / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Problem(
            f"harnessweb is already running at {links.address()}. For a second install, "
            "set HARNESSWEB_HOME to another folder."
        ) from None
