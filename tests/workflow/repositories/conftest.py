import pytest

from reviews.evaluator.presets import READY_MADE
from tests.git.conftest import user_config
from tests.support.git_server import GitServer

__all__ = ["user_config"]


@pytest.fixture
def harness(harness):
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(test_command="true")
    return harness


@pytest.fixture
def host(harness, tmp_path, monkeypatch):
    """Puts a bare copy of the repository on a host that wants a password, as `host.bare`."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitServer(tmp_path) as server:

        def move_there():
            harness.repo.git("clone", "--quiet", "--mirror", ".", server.bare)
            harness.configure(repository=server.url("hosted.git"))

        server.bare, server.move_there = str(tmp_path / "hosted.git"), move_there
        yield server
