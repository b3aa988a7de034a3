import pytest

from reviews import limits
from tests.support.cli import Install
from tests.support.harness import Harness
from tests.support.model import ScriptedModel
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
