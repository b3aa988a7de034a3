import pytest

from reviews import limits
from reviews.git import process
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
