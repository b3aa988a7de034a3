from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Job, Step
from reviews.workflow import reconcile
from tests.support.sample import GOOD


@pytest.fixture
def look(harness):
    """As a worker does, some time after the last fetch."""
    harness.configure(watched_branches="agent/*, harnessweb/*")

    def look():
        harness.configure(fetched_at=timezone.now() - timedelta(minutes=5))
        reconcile.watch_targets()
        harness.work()
        reviewed = harness.project.features.exclude(current=None)
        return {each.ident: each.current.number for each in reviewed}

    return look


def test_each_push_to_a_watched_branch_is_one_round(harness, look):
    for branch in ("agent/greet", "agent/fix/typo", "mine", "harnessweb/greet-1"):
        harness.repo.branch(branch, GOOD)
    harness.repo.git("branch", "agent/empty")

    assert look() == look() == {"greet": 1, "agent/fix/typo": 1}
    assert harness.feature().state == "in_review"
    harness.repo.branch("agent/greet", {"more.txt": "More"})
    assert look() == {"greet": 2, "agent/fix/typo": 1}
    assert Job.objects.filter(step=Step.SUBMIT).count() == 3


def test_a_push_during_a_merge_is_taken_in_after_it(harness, look):
    harness.repo.branch("agent/greet", GOOD)
    look()
    harness.approve()
    harness.repo.branch("agent/greet", {"more.txt": "More"})
    harness.refresh()
    harness.work()

    assert look() == {"greet": 2}
    assert harness.repo.git("ls-tree", "--name-only", "main", "more.txt") == ""


def test_a_branch_that_cannot_be_taken_in_is_named_in_the_history(harness, look):
    orphan = harness.repo.git("commit-tree", "-m", "Alone", "main^{tree}")
    harness.repo.git("branch", "agent/alone", orphan)

    assert look() == look() == {}
    assert [event.text for event in harness.project.events.all()] == [
        "could not take in agent/alone: “agent/alone shares no history with main.”"
    ]


def test_a_branch_is_tried_again_if_the_repository_was_out_of_reach(harness, look):
    harness.repo.branch("agent/greet", GOOD)
    harness.refresh()
    away = harness.repo.path.rename(harness.repo.path.with_name("away"))
    harness.work()
    away.rename(harness.repo.path)

    assert look() == {"greet": 1}


def test_a_branch_that_was_left_lying_is_passed_over_until_it_moves(harness, look, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        harness.repo.branch("agent/greet", GOOD)
    assert look() == {}

    harness.repo.branch("agent/greet", {"more.txt": "More"})

    assert look() == {"greet": 1}


def test_patterns_may_be_separated_by_spaces_and_hold_braces(harness, look):
    harness.configure(watched_branches="bot/* {agent,ai}/*")
    harness.repo.branch("agent/greet", GOOD)

    assert look() == {"greet": 1}
