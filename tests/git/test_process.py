import pytest

from reviews import limits
from reviews.git import process
from reviews.git.clone import Clone
from reviews.git.origin import Origin
from reviews.git.process import GitError


def test_a_failure_carries_gits_own_words(repo):
    with pytest.raises(GitError, match=r"git show failed: .*'nothing'"):
        process.run(repo.path, "show", "nothing")


def test_a_call_that_hangs_is_ended(repo, monkeypatch):
    repo.git("config", "alias.hang", "!sleep 600")
    monkeypatch.setattr(limits, "GIT_SECONDS", 0.2)

    with pytest.raises(GitError, match=r"git hang did not finish in 0\.2 s"):
        process.run(repo.path, "hang")


def test_the_users_configuration_applies_only_where_it_is_asked_for(repo, user_config):
    user_config.write_text("[filter.any]\nsmudge = theirs\n")
    ask = (repo.path, "config", "filter.any.smudge")

    assert process.run(*ask, as_user=True).text == "theirs"
    assert process.run(*ask, check=False).text == ""


def test_started_from_a_git_hook_it_leaves_the_hooks_repository_alone(repo, tmp_path, monkeypatch):
    tip, state = repo.commit({"app.py": "one\n"}), repo.path / ".git"
    before = {path: path.read_bytes() for path in state.rglob("*") if path.is_file()}
    monkeypatch.setenv("GIT_DIR", str(state))
    monkeypatch.setenv("GIT_INDEX_FILE", str(state / "index"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(state / "objects"))

    with Clone.create(tmp_path / "clone.git") as clone:
        Origin.parse(str(repo.path)).fetch(clone)
        tree = clone.with_file(tip, "app.py", b"two\n")
        clone.git("read-tree", tree)
        assert clone.read(tree, "app.py") == b"two\n"

    assert {path: path.read_bytes() for path in state.rglob("*") if path.is_file()} == before
