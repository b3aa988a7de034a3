from contextlib import ExitStack

import pytest

from reviews.git.origin import Origin
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.opening import open_workspace
from reviews.workspace.recipe import Recipe


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The worker's home folder, with nothing in it."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return folder


@pytest.fixture
def config(repo, tmp_path, home):
    """Makes the site of a project with the given recipe."""
    clone, data = repo.clone(), tmp_path / "data"
    return lambda **recipe: WorkspaceConfig(
        clone, Recipe(**recipe), data / "scratch", Origin(str(repo.path)), data
    )


@pytest.fixture
def opened(repo, config):
    """Commits some files and opens a workspace on them."""
    with ExitStack() as stack:
        yield lambda files=None, **recipe: stack.enter_context(
            open_workspace(config(**recipe), repo.commit(files or {}))
        )
