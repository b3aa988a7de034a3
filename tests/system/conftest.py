import shutil

import pytest


@pytest.fixture
def install(install, migrated_home):
    """Its database is already migrated, which saves each test a second or two.

    `scripts/check_installs.py` and the test of `make test-live` start from no data folder at all.
    """
    shutil.copytree(migrated_home, install.home)
    return install
