"""What must be true before the database is used, and where the dashboard can be found."""

from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse
from filelock import FileLock

from harnessweb import home

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def migrate() -> None:
    with FileLock(home.make() / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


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
