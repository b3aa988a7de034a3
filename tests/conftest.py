import pytest
from playwright.sync_api import sync_playwright

from reviews import limits
from tests.support.browser import launch
from tests.support.cli import Install
from tests.support.harness import Harness
from tests.support.model import ScriptedModel
from tests.support.receiver import Receiver
from tests.support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    yield repo
    repo.close()


@pytest.fixture
def harness(repo, transactional_db):
    return Harness(repo)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_FIRST_RETRY_SECONDS", 0.001)
    with ScriptedModel() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.rejections == []


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "home")


@pytest.fixture
def page():
    """A page in the system's Chromium. A script error or a blocked resource fails the test."""
    faults = []
    with sync_playwright() as playwright:
        page = launch(playwright).new_context().new_page()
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
