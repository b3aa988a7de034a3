import gc
import os
import shutil
import sqlite3
import ssl
import sys
from contextlib import closing
from pathlib import Path

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.core.management import call_command
from django.db import connection
from django.db.models.signals import post_migrate
from filelock import FileLock
from playwright.sync_api import sync_playwright

from reviews import limits
from tests.support import programs
from tests.support.browser import launch
from tests.support.cli import Install
from tests.support.model import ScriptedModel
from tests.support.receiver import Receiver
from tests.support.repo import Repo
from tests.support.sample_project import SampleProject


def pytest_configure():
    # Otherwise each flush is followed by making the permissions again, and nothing reads them.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    _go_past_python_shim()


def _go_past_python_shim():
    """A version manager's shim takes longer than the Python that it starts."""
    shims = Path(shutil.which("python3") or "").parent
    if shims.name == "shims":
        folders = os.get_exec_path()
        folders.insert(folders.index(str(shims)), f"{sys.base_prefix}/bin")
        os.environ["PATH"] = os.pathsep.join(folders)


def pytest_collection_finish():
    # What has been imported stays, so the collector need not look at it again.
    gc.freeze()


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        programs.require(*marker.args)


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    yield repo
    repo.close()


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """A data folder in which one command has run. The workers of a parallel run share it."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with FileLock(folder / "migrated-home.lock"):
        if not (home := folder / "migrated-home").exists():
            Install(home).run("project", "list")
    return home


@pytest.fixture(scope="session")
def django_db_keepdb(request, django_db_modify_db_settings):
    """Under xdist, each worker starts from a copy of one migrated SQLite file."""
    if connection.vendor != "sqlite" or "PYTEST_XDIST_WORKER" not in os.environ:
        return False
    migrated = request.getfixturevalue("migrated_home") / "harnessweb.sqlite3"
    with (
        closing(sqlite3.connect(migrated)) as source,
        closing(sqlite3.connect(connection.settings_dict["TEST"]["NAME"])) as copy,
    ):
        source.backup(copy)
        copy.executescript("DELETE FROM auth_permission; DELETE FROM django_content_type")
    return True


@pytest.fixture(scope="session")
def sample_project(django_db_setup, django_db_blocker, tmp_path_factory):
    with django_db_blocker.unblock():
        return SampleProject(tmp_path_factory.mktemp("sample-project"))


@pytest.fixture
def harness(sample_project, repo, transactional_db):
    return sample_project.copy_to(repo)


@pytest.fixture
def model(monkeypatch):
    # Each client would parse the machine's whole bundle of certificates. A folder is read lazily.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", ssl.get_default_verify_paths().openssl_capath)
    monkeypatch.setattr(limits, "MODEL_FIRST_RETRY_SECONDS", 0.001)
    with ScriptedModel() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.rejections == []


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "home")


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole run: Playwright's event loop would be there in every later test."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(chromium):
    """A page in the system's Chromium. A script error or a blocked resource fails the test."""
    faults = []
    # A spinner would be drawn sixty times a second, in software, while a job runs.
    with chromium.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        yield page
    assert faults == []


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as server:
        yield server


@pytest.fixture
def command(harness, capsys):
    def command(*arguments, expect=0):
        try:
            code = call_command(*map(str, arguments)) or 0
        except SystemExit as ending:
            code = ending.code
        said = "".join(capsys.readouterr())
        assert code == expect, said
        return said

    return command
