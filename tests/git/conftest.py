import pytest

from reviews.git.clone import Clone


@pytest.fixture(autouse=True)
def user_config(tmp_path, monkeypatch):
    """The user's own git configuration, empty at first. Git may reach nothing but files."""
    file = tmp_path / "gitconfig"
    file.touch()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(file))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return file


@pytest.fixture
def clone(tmp_path):
    """An empty clone, as a new project has."""
    with Clone.create(tmp_path / "clone.git") as clone:
        yield clone


@pytest.fixture
def served(user_config):
    """Gives a folder a URL, with a password in it, which git rewrites to the folder."""

    def serve(folder):
        url = "https://ada:hunter2@git.invalid/app.git"
        user_config.write_text(f'[url "{folder}"]\ninsteadOf = https://git.invalid/app.git\n')
        return url

    return serve


@pytest.fixture(params=["checkout", "linked worktree", "bare", "url"])
def location(request, repo, tmp_path, served):
    """The repository in each form that people name. main has two commits, and topic one more."""
    repo.commit({"app.py": "one\n"})
    repo.commit({"app.py": "two\n"})
    repo.branch("topic", {"app.py": "three\n"})
    if request.param == "checkout":
        return str(repo.path)
    if request.param == "linked worktree":
        repo.git("worktree", "add", "--quiet", "--detach", tmp_path / "linked")
        return str(tmp_path / "linked")
    repo.git("config", "core.bare", "true")
    bare = repo.path / ".git"
    return str(bare) if request.param == "bare" else served(bare)
