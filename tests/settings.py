"""The real settings, on a data folder that is thrown away."""

import atexit
import gc
import os
import shutil
import tempfile
from contextlib import ExitStack

from tests.support.servers import Postgres, Redis

# At the default of 700, collecting garbage takes a fifth of the tests' time in Python.
gc.set_threshold(50_000)

_home = os.environ["HARNESSWEB_HOME"] = tempfile.mkdtemp(prefix="harnessweb-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in list(os.environ):
    _is_ours = _name.startswith(("ANTHROPIC_", "DATABASE_URL", "REDIS_URL", "HARNESSWEB_", "OTEL_"))
    if _is_ours and _name != "HARNESSWEB_HOME":
        del os.environ[_name]
# TEST_ON=servers runs any test on PostgreSQL and Redis. Parallel runs share their parent's.
if os.environ.get("TEST_ON") == "servers":
    if "TEST_DATABASE_URL" not in os.environ:
        atexit.register((_servers := ExitStack()).close)
        os.environ["TEST_DATABASE_URL"] = _servers.enter_context(Postgres()).url
        os.environ["TEST_REDIS_URL"] = _servers.enter_context(Redis()).url
    os.environ["DATABASE_URL"] = os.environ["TEST_DATABASE_URL"]
    os.environ["REDIS_URL"] = os.environ["TEST_REDIS_URL"]
# Playwright keeps an event loop on the test's thread, which Django takes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from harnessweb.settings import *  # noqa: E402, F403
from harnessweb.settings import DATA_FOLDER, DATABASE_URL, DATABASES  # noqa: E402

SECRET_KEY = "Django reads this in tests that have no database"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Processes that a test starts are told of their own storage.
for _name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(_name, None)
if not DATABASE_URL:
    # A file, as in use: jobs reach the database from several threads.
    DATABASES["default"]["TEST"] = {"NAME": DATA_FOLDER / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
