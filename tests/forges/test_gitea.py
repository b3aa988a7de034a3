"""Against a real Gitea. Each push or merge costs about a second, so a test tells a whole story."""

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.forges import connect
from reviews.forges.base import Behind
from reviews.forges.connection import Unavailable
from reviews.forges.values import Checks, PullState
from tests.support.gitea import until


@pytest.fixture
def work(repo):
    repo.commit({"a.txt": "one\n"})
    return repo.branch("work/é#1", {"a.txt": "two\n"})


def forge_of(hosted, token=""):
    return connect("gitea", hosted.url, token or hosted.token)


def first_answer(patch, forge, pull):
    """Stands for a moment too short to be met on purpose."""
    answers, get = [pull], forge._get
    patch.setattr(forge, "_get", lambda *a, **k: answers.pop() if answers else get(*a, **k))


def test_a_protected_branch_takes_a_request_only_after_its_check_and_review(gitea, repo, work):
    hosted = gitea.host(repo.path)
    hosted.protect(approvals=1)
    forge = forge_of(hosted)
    pull = forge.open("work/é#1", "main", "Count", "To two.")
    assert (pull.url, pull.head, pull.state) == (f"{hosted.page}/pulls/1", work, PullState.OPEN)
    hosted.settle(1)
    assert "status checks" in forge.merge(1, work, True, "Count")

    hosted.status(work, "pending")
    assert forge.readiness(1).checks is Checks.PENDING
    states = {"a": "error", "b": "success", "c": "skipped", "d": "warning", "ci": "failure"}
    for name, state in states.items():
        hosted.status(work, state, name)
    found = forge.readiness(1)
    assert (found.checks, found.failed) == (Checks.FAILED, ("a", "ci"))
    hosted.status(work, name="a")
    hosted.status(work)
    assert forge.readiness(1).checks is Checks.PASSED
    for anyone in (forge, forge_of(hosted, gitea.owner_token)):
        assert "approvals" in anyone.merge(1, work, True, "Count")

    hosted.approve(1)
    assert "has changed" in forge.merge(1, repo.tip(), True, "Count")
    for _ in range(2):
        assert forge.merge(1, work, True, "Count\n\nTo two.") == ""
    landed = hosted.ask("GET", f"/git/commits/{hosted.tip()}")
    assert landed["commit"]["message"].startswith("Count\n\nTo two.\n")
    assert [parent["sha"] for parent in landed["parents"]] == [repo.tip()]

    for _ in range(2):
        forge.remove_branch("work/é#1")
    assert hosted.tip("work/é#1") == ""
    forge.close(1, "Too late.")
    pull = forge.pull(1)
    assert (pull.state, pull.head, pull.merge_commit) == (PullState.MERGED, work, landed["sha"])
    assert hosted.comments(1) == []
    with pytest.raises(Problem, match="default branch"):
        forge.remove_branch("main")


def test_opening_and_closing_twice_does_each_once(gitea, repo, work):
    repo.git("branch", "next")
    hosted = gitea.host(repo.path)
    forge = forge_of(hosted)
    forge.open("work/é#1", "next", "First", "first")
    assert forge.open("work/é#1", "main", "t" * 300, "b" * 70_000).number == 1
    shown = hosted.pull(1)
    assert shown["title"].startswith("t" * 250)
    assert shown["body"] == "b" * 64_999 + "…"
    assert shown["base"]["ref"] == "main"

    for _ in range(2):
        forge.close(1, "Withdrawn.")
    assert hosted.comments(1) == ["Withdrawn."]
    assert forge.pull(1).state is PullState.CLOSED
    assert forge.merge(1, work, False, "Count") == "The pull request is closed."
    assert forge.open("work/é#1", "main", "Again", "").number == 2
    hosted.close(2)
    assert forge.pull(2).state is PullState.CLOSED


def test_a_conflict_needs_an_update_and_being_behind_only_where_that_is_demanded(
    gitea, repo, work, monkeypatch
):
    repo.branch("other", {"b.txt": "b\n"})
    repo.commit({"a.txt": "three\n"})
    hosted = gitea.host(repo.path)
    bot = forge_of(hosted)
    assert not bot.readiness(bot.open("other", "main", "Behind", "").number).needs_update
    with monkeypatch.context() as patch:
        first_answer(patch, bot, hosted.pull(1) | {"mergeable": False})
        assert not bot.readiness(1).needs_update, "Gitea was only checking."
    monkeypatch.setattr(limits, "GITEA_CONFLICT_SECONDS", 0.2)
    assert bot.readiness(bot.open("work/é#1", "main", "Conflicts", "").number).needs_update
    assert "conflicts" in bot.merge(2, work, False, "Conflicts")
    bot.close(2, "")

    hosted.protect("ma*", checks=(), up_to_date=True)
    assert not bot.readiness(1).needs_update
    with pytest.raises(Behind):
        until(lambda: not bot.merge(1, repo.tip("other"), False, "Behind"))

    repo.git("switch", "--quiet", "other")
    repo.git("merge", "--quiet", "--no-edit", "main")
    repo.git("push", "--quiet", hosted.url, "other")
    pull = bot.pull(1)
    assert (pull.head, bot.readiness(1).needs_update) == (repo.tip("other"), False)
    until(lambda: bot.merge(1, pull.head, False, "Merge it") == "")
    assert bot.pull(1).head == pull.head
    parents = hosted.ask("GET", f"/git/commits/{bot.pull(1).merge_commit}")["parents"]
    assert [parent["sha"] for parent in parents] == [repo.tip(), pull.head]


def test_a_head_that_moves_during_or_after_a_merge_is_not_taken_as_merged(
    gitea, repo, work, monkeypatch
):
    hosted = gitea.host(repo.path)
    forge = forge_of(hosted)
    forge.open("work/é#1", "main", "Count", "")
    hosted.settle(1)
    earlier = hosted.pull(1)
    earlier["head"]["sha"] = repo.tip()
    with monkeypatch.context() as patch:
        first_answer(patch, forge, earlier)
        assert forge.merge(1, repo.tip(), False, "Count") == "head out of date"

    hosted.ask("PATCH", "", {"has_pull_requests": True, "allow_squash_merge": False})
    # A merge that got as far as git sets Gitea checking again, and until then it gives a reason.
    with pytest.raises(Problem, match="does not allow squash merges"):
        until(lambda: not forge.merge(1, work, True, "Count"))
    by_hand = hosted.merge(1)
    later = repo.branch("work/é#1", {"a.txt": "later\n"})
    repo.git("push", "--quiet", hosted.url, "work/é#1")
    pull = forge.pull(1)
    assert (pull.head, pull.merge_commit, hosted.tip()) == (work, by_hand, by_hand)
    assert "has changed" in forge.merge(1, later, False, "Count")


def test_what_a_person_must_mend_is_named(gitea, repo, work):
    hosted = gitea.host(repo.path)
    reader = gitea.new_token(scopes=["read:repository"])
    for url, token, branch, advice in [
        (hosted.url, "0" * 40, "work/é#1", "does not accept the token"),
        (hosted.url, reader, "work/é#1", "write:repository"),
        (hosted.url, hosted.token, "never-pushed", "cannot find"),
        (f"{hosted.page}-gone", hosted.token, "work/é#1", "cannot find"),
    ]:
        with pytest.raises(Problem, match=advice) as raised:
            connect("gitea", url, token).open(branch, "main", "Count", "")
        assert not isinstance(raised.value, Unavailable)
        assert token not in str(raised.value)
    assert forge_of(hosted).faults(work, squash=True) == []
    assert len(forge_of(hosted, reader).faults(work, squash=True)) == 3
    with pytest.raises(Problem, match="cannot find"):
        connect("gitea", f"{hosted.page}-gone", hosted.token).remove_branch("work")
