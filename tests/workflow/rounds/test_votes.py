import pytest

from reviews.errors import Problem
from reviews.models import Role
from reviews.workflow import decide, runner
from reviews.workflow.features import runs
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.merging import revert
from reviews.workflow.people import team as people
from reviews.workflow.rounds import evaluate, votes
from reviews.workflow.state import turns
from reviews.workflow.state.approval_rules import Tally
from tests.support.sample import GOOD


def submit_as(harness, user, files):
    harness.repo.branch("greet", files)
    runner.run_here(SubmitJob("greet", user_id=user.pk), harness.project)
    harness.work()
    return harness.feature()


def lack(harness):
    return Tally.of(harness.feature().current).why_not_enough()


def turn(harness):
    """Return the task, and the people in whose inbox the feature is theirs."""
    names = [
        user.username
        for user in people.people_of(harness.project.pk)
        if turns.features_for(user.pk, user.is_superuser).filter(ident="greet")
    ]
    (found,) = turns.of([harness.feature()])
    assert [user.username for user in found.people] in ([], names)
    return found.task, " ".join(names)


def test_two_others_approve_and_the_author_merges(harness, team):
    ann, bob = team
    harness.configure(approvals=2, self_approval=False)
    feature = submit_as(harness, ann, GOOD)
    assert turn(harness) == ("review it", "bob owner")
    with pytest.raises(Problem, match="your own work"):
        votes.approve(feature, 1, ann)
    with pytest.raises(Problem, match="needs 2 approvals, from bob and owner"):
        decide.merge(feature, 1, ann, anyway="It is urgent")

    votes.approve(feature, 1, bob)
    votes.approve(feature, 1, bob)
    assert turn(harness) == ("review it", "owner")
    votes.approve(feature, 1, harness.user)
    assert turn(harness) == ("merge it", "ann")
    assert ann.notifications.get().kind == "approved"
    decide.merge(feature, 1, ann)
    harness.work()
    message = harness.repo.git("log", "-1", "--format=%B")
    assert message.count("Approved-by: ") == 2
    assert "Approver-Account: bob\n" in message
    assert "Merged-by: ann <ann@localhost>" in message

    revert.request(harness.feature(), 1, bob, "It broke")
    harness.work()
    assert "needs 2 approvals" in lack(harness)


def test_work_is_also_ones_own_if_one_wrote_it_or_had_it_built(harness, team):
    ann, bob = team
    ann.email = "Author@example.com"
    ann.save()
    harness.configure(self_approval=False, generator_command="touch part.py")
    assert harness.submit(GOOD).author == ann
    runs.build(harness.feature("part"), bob)
    harness.work()
    for ident, user in (("greet", ann), ("part", bob)):
        with pytest.raises(Problem, match="your own work"):
            decide.merge(harness.feature(ident), 1, user)

    runs.build(harness.feature(), bob, "Go on")
    harness.work()
    assert set(harness.feature().current.contributors.all()) == {ann, bob}


def test_a_reviewer_who_has_had_a_hand_in_the_work_is_awaited_only_if_they_may_approve_it(
    harness, team
):
    ann, bob = team
    feature = submit_as(harness, ann, GOOD)
    votes.ask_for_review(feature, ann, ["bob"])
    feature.current.contributors.add(bob)
    assert turn(harness) == ("review it", "bob")

    harness.configure(self_approval=False)

    assert turn(harness) == ("review it", "owner")


def test_the_turn_goes_to_who_was_asked_then_to_the_author_and_back(harness, team):
    ann, bob = team
    feature = submit_as(harness, ann, GOOD)
    votes.ask_for_review(feature, ann, ["@Bob"])
    assert turn(harness) == ("review it", "bob")
    votes.approve(feature, 1, bob)
    decide.request_changes(feature, 1, bob, "On second thoughts")
    assert turn(harness) == ("make the changes", "ann")
    assert not feature.current.votes.exists()

    feature = submit_as(harness, ann, {"more.py": ""})
    evaluate.again(feature, 2, ann)
    harness.work()
    assert turn(harness) == ("review it", "bob")
    assert [each.text for each in bob.notifications.all()] == [
        "Round 2 waits for your review.",
        "ann asked for your review.",
    ]
    assert ann.notifications.first().text == "bob requested changes to round 1."
    people.give_role(harness.project, bob, Role.VIEWER, harness.user)
    assert turn(harness) == ("review it", "ann owner")


def test_an_approval_is_for_one_round_and_for_the_verdict_that_was_seen(harness, team):
    ann, _ = team
    votes.approve(harness.submit(GOOD), 1, ann)
    feature = harness.submit({"more.py": ""})
    assert not feature.current.votes.exists()

    votes.approve(feature, 2, ann)
    for command, count in (("true", 1), ("false", 0)):
        harness.configure(test_command=command)
        evaluate.again(harness.feature(), 2, ann)
        harness.work()
        assert feature.current.votes.count() == count


@pytest.mark.parametrize("change", ["taken back", "role", "rule"])
def test_a_merge_stops_if_its_approvals_are_no_longer_enough(harness, team, change):
    ann, bob = team
    harness.configure(approvals=2)
    feature, tip = harness.submit(GOOD), harness.repo.tip()
    votes.approve(feature, 1, ann)
    decide.merge(feature, 1, bob)
    if change == "taken back":
        votes.take_back(feature, 1, ann)
    elif change == "role":
        people.give_role(harness.project, ann, Role.VIEWER, harness.user)
    else:
        harness.configure(approvals=3)
    harness.work()
    assert harness.feature().state == "in_review"
    assert harness.repo.tip() == tip


def test_the_targets_code_owners_are_asked_and_needed(harness, team):
    ann, bob = team
    harness.repo.commit({".github/CODEOWNERS": "\ufeff*.py @ann @bob\r\ntests/ @acme/qa\r\n"})
    harness.configure(code_owners=True)
    own_rules = {".github/CODEOWNERS": "* @owner\n"}
    moved = {"tests/test_app.py": None, "moved.txt": harness.repo.show("tests/test_app.py") + "\n"}
    feature = harness.submit({**GOOD, **own_rules, **moved})
    assert turn(harness) == ("review it", "ann bob")
    assert bob.notifications.get().kind == "review_request"
    assert lack(harness).startswith("It needs an approval from ann or bob for greet.py; and an")

    votes.approve(feature, 1, ann)
    with pytest.raises(Problem, match=r"@acme/qa for tests/test_app\.py, and nobody"):
        harness.approve()
    harness.configure(owner_aliases="@acme/qa owner")
    assert harness.merge().state == "merged"


def test_owners_follow_the_targets_file(harness, team):
    harness.configure(code_owners=True)
    harness.submit(GOOD)
    harness.repo.commit({"CODEOWNERS": "* @bob\n"})
    harness.refresh()
    assert turn(harness) == ("review it", "bob")


def test_an_approval_that_has_ended_does_not_come_back(harness, team):
    ann, bob = team
    first = harness.submit(GOOD).current
    for person in team:
        votes.approve(harness.feature(), 1, person)
    decide.request_changes(harness.submit({"more.py": ""}), 2, bob, "On second thoughts, no")
    people.give_role(harness.project, ann, Role.VIEWER, harness.user)
    assert not first.votes.exists()
