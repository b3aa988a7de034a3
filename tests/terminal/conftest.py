"""A checkout on another machine, with a server in this process and a worker in a thread."""

import subprocess
from threading import Event, Thread

import pytest
from django.db import connection

from reviews.evaluator.presets import READY_MADE
from reviews.workflow.people import accounts
from tests.support.repo import Repo


@pytest.fixture
def laptop(harness, live_server, tmp_path, monkeypatch):
    """It is on the branch work, and has a token that can only submit."""
    harness.use_rubric(READY_MADE["unit-tests"], READY_MADE["test-integrity"])
    harness.configure(no_sandbox=True)
    subprocess.run(["git", "clone", "--quiet", harness.repo.path, tmp_path / "laptop"], check=True)
    laptop = Repo(tmp_path / "laptop")
    laptop.git("switch", "--quiet", "--create", "agent/work")
    monkeypatch.chdir(laptop.path)
    monkeypatch.setenv("HARNESSWEB_URL", live_server.url)
    monkeypatch.setenv("HARNESSWEB_TOKEN", accounts.make_token(harness.user, "Agent", "submit"))
    is_over = Event()

    def work():
        while not is_over.wait(0.05):
            harness.work()
        connection.close()

    worker = Thread(target=work)
    worker.start()
    yield laptop
    is_over.set()
    worker.join()
