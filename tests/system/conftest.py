import os
import shutil

import pytest
from filelock import FileLock

from tests.support.cli import Install


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """A data folder in which one command has run. The workers of a parallel run share it."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with FileLock(folder / "migrated-home.lock"):
        if not (home := folder / "migrated-home").exists():
            Install(home).run("project", "list")
    return home


@pytest.fixture
def install(install, migrated_home):
    """Its database is already migrated, which takes longer than most of these tests do.

    `scripts/check_installs.py` and the test of `make test-live` start from no data folder at all.
    """
    shutil.copytree(migrated_home, install.home)
    return install
