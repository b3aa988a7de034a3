"""What must be true before the database is used, and where the dashboard can be found."""

from contextlib import AbstractContextManager, suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse
from filelock import FileLock, Timeout

from harnessweb import home
from reviews.errors import Problem

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def migrate() -> None:
    with FileLock(home.make() / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


def only_server() -> AbstractContextManager[object]:
    """Held for as long as `serve` runs, since two would take each other's address."""
    try:
        return FileLock(home.FOLDER / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Problem(
            f"harnessweb is already running at {address()}. For a second install, "
            "set HARNESSWEB_HOME to another folder."
        ) from None


def remember_address(host: str, port: int) -> None:
    """So that other commands can print links to this server."""
    reachable = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    name = f"[{reachable}]" if ":" in reachable else reachable
    (home.FOLDER / "address").write_text(f"http://{name}:{port}")


def address() -> str:
    with suppress(FileNotFoundError):
        return settings.PUBLIC_URL or (home.FOLDER / "address").read_text()
    return f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def sign_in_link(user: User) -> str:
    from sesame.utils import get_query_string  # Reads the secret key when it is imported.

    return f"{address()}{reverse('sign-in')}{get_query_string(user)}"
