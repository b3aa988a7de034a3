"""Merging later, reverting, and what people do to the target by hand."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.errors import Problem
from reviews.git.origin import Origin
from reviews.models import Job, Thread
from reviews.workflow import decide, reconcile, runner
from reviews.workflow.merging import landing, revert, watched_branches
from tests.support.harness import paths
from tests.support.sample import BROKEN, GOOD


def reverted(harness):
    feature = harness.feature()
    revert.request(feature, feature.current.number, harness.user, "It broke the build")
    harness.work()
    return harness.feature()


def before_each(monkeypatch, owner, name, act):
    function = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (act(), function(*arguments))[1])


@pytest.mark.parametrize("when", ["queued", "being made"])
def test_a_flag_stops_a_merge_that_has_not_moved_the_branch(harness, monkeypatch, when):
    harness.submit(GOOD)
    tip, _ = harness.repo.tip(), harness.approve()
    if when == "queued":
        harness.flag("Wait")
    else:
        before_each(monkeypatch, landing, "with_progress", lambda: harness.flag("Wait"))

    harness.work()

    assert (harness.feature().state, harness.repo.tip()) == ("in_review", tip)
    with pytest.raises(Problem, match="no approval to withdraw"):
        decide.withdraw(harness.feature(), 1, harness.user)


def test_once_the_branch_moves_it_is_too_late_for_a_merge_and_for_a_revert(harness, monkeypatch):
    def withdraw():
        with pytest.raises(Problem, match="too late"):
            decide.withdraw(harness.feature(), 1, harness.user)
        refused.append(harness.feature().job.step)

    refused = []
    before_each(monkeypatch, Origin, "land", withdraw)
    harness.submit(GOOD)

    assert (harness.merge().state, reverted(harness).state) == ("merged", "changes_requested")
    assert refused == ["merge", "revert"]


def test_a_fetch_that_read_the_tip_just_before_a_revert_does_not_undo_it(harness, monkeypatch):
    def revert_meanwhile():
        monkeypatch.undo()
        revert.request(harness.feature(), 1, harness.user, "It broke the build")
        runner.run(harness.feature().job_id)

    harness.submit(GOOD)
    harness.merge()
    before_each(monkeypatch, watched_branches, "take_in", revert_meanwhile)
    harness.refresh()
    assert harness.feature().state == "changes_requested"
    harness.work()
    assert harness.feature().state == "changes_requested"


def test_merge_when_it_passes(harness):
    decide.merge_if_it_passes(harness.submit(GOOD, work=False), 1, harness.user)
    harness.work()
    assert (harness.feature().state, harness.marks()["greet"]) == ("merged", True)


def test_that_approval_lapses_with_any_other_verdict(harness):
    decide.merge_if_it_passes(harness.submit(BROKEN, work=False), 1, harness.user)
    harness.work()
    assert harness.feature().state == "in_review"
    with pytest.raises(Problem, match="needs a reason"):
        harness.approve()


@pytest.mark.parametrize("how", ["withdrawn", "flagged", "overtaken"])
def test_nor_does_it_hold_once_withdrawn_or_for_a_later_round(harness, how):
    feature = harness.submit(GOOD, work=False)
    decide.merge_if_it_passes(feature, 1, harness.user)
    if how == "withdrawn":
        decide.withdraw(feature, 1, harness.user)
    elif how == "flagged":
        harness.flag("Wait")
    else:
        harness.submit({"more.py": ""})
    harness.work()
    assert harness.feature().state == "in_review"


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_revert_resets_the_mark_and_the_rework_brings_the_whole_change_back(harness, method):
    harness.configure(merge_method=method)
    harness.submit(GOOD)
    harness.merge()
    harness.submit({"part.py": ""}, "part")
    harness.merge("part")
    feature = reverted(harness)
    assert (feature.state, Thread.open_flags_on(feature).get().text) == (
        "changes_requested",
        "It broke the build",
    )
    assert harness.marks() == {"greet": False, "part": True}
    assert not (harness.repo.path / "greet.py").exists()
    assert paths(harness.submit({"fix.py": ""}).current) == ["fix.py", "greet.py"]
    harness.resolve_flags()
    assert harness.merge().state == "merged"
    assert (harness.repo.path / "greet.py").exists()


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        ({"greet.py": "print('hi')\n"}, "same lines of greet.py"),
        ({"check.sh": "test -e greet.py"}, "does not pass without it"),
    ],
)
def test_a_revert_that_later_work_stands_in_the_way_of_changes_nothing(harness, later, cause):
    harness.submit(GOOD)
    harness.merge()
    tip = harness.repo.commit(later)
    feature = reverted(harness)
    assert (feature.state, harness.repo.tip()) == ("revert_failed", tip)
    assert cause in feature.reason


@pytest.mark.parametrize("word", ["revert", "withdraw"])
def test_a_failed_revert_waits_in_the_inbox_for_a_person(harness, client, word):
    harness.submit(GOOD)
    harness.merge()
    harness.repo.commit({"check.sh": "test -e greet.py"})
    round = reverted(harness).current.get_absolute_url()
    client.force_login(harness.user)
    assert "It was not reverted" in client.get("/").text
    assert "Try the revert again" in client.get(round).text

    harness.repo.commit({"check.sh": "true"})
    client.post(f"{round}{word}/")
    harness.work()

    after = {"revert": ("changes_requested", ["It broke the build"]), "withdraw": ("merged", [])}
    assert (harness.feature().state, [flag.text for flag in Thread.objects.all()]) == after[word]
    assert "It was not reverted" not in client.get("/").text


@pytest.mark.parametrize("flags", [["--no-ff", "--no-commit"], ["--squash"]])
def test_a_merge_by_hand_is_noticed_and_sets_no_mark(harness, flags):
    harness.submit(GOOD)
    harness.repo.git("merge", *flags, "greet")
    harness.repo.commit({"other.txt": ""})
    harness.refresh()
    assert (harness.feature().state, harness.marks()["greet"]) == ("merged", False)
    assert "by hand" in harness.feature().reason


@pytest.mark.parametrize("undo", ["reset --hard HEAD^", "revert -m1 --no-edit HEAD"])
def test_a_merge_that_is_undone_by_hand_can_be_made_again(harness, undo):
    harness.submit(GOOD)
    harness.merge()
    harness.repo.git(*undo.split())
    harness.refresh()
    assert harness.feature().state == "in_review"
    assert (harness.merge().state, harness.marks()["greet"]) == ("merged", True)
    assert (harness.repo.path / "greet.py").exists()


def test_a_conflict_is_known_before_anyone_presses_merge(harness):
    harness.submit(GOOD)
    harness.repo.commit({"greet.py": "print('hi')\n"})
    reconcile.watch_targets()
    assert not Job.objects.active().exists()
    harness.configure(fetched_at=timezone.now() - timedelta(hours=1))
    reconcile.watch_targets()
    harness.work()
    assert harness.feature().known_conflicts == ["greet.py"]


def test_a_submit_does_not_cancel_a_revert(harness):
    harness.submit(GOOD)
    revert.request(harness.merge(), 1, harness.user, "Too early")
    with pytest.raises(Problem, match="being reverted"):
        harness.submit({"more.py": ""})
