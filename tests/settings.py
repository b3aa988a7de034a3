"""The real settings, on a data folder that is thrown away."""

import atexit
import gc
import os
import shutil
import tempfile

# At the default of 700, collecting garbage takes a fifth of the tests' time in Python.
gc.set_threshold(50_000)

_home = os.environ["HARNESSWEB_HOME"] = tempfile.mkdtemp(prefix="harnessweb-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in list(os.environ):
    if _name.startswith(("ANTHROPIC_", "REDIS_URL", "HARNESSWEB_")) and _name != "HARNESSWEB_HOME":
        del os.environ[_name]
# Playwright keeps an event loop on the test's thread, which Django takes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from harnessweb.settings import *  # noqa: E402, F403
from harnessweb.settings import DATA_FOLDER, DATABASES  # noqa: E402

# A file, as in use: jobs reach the database from several threads.
DATABASES["default"]["TEST"] = {"NAME": DATA_FOLDER / "test.sqlite3"}
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
