"""Decisions that cross: with another person's, with a job, or with a change to the target."""

import pytest

from reviews.diffs.files import key_of
from reviews.errors import Problem
from reviews.workflow import decide, runner
from reviews.workflow.admin import projects
from reviews.workflow.building import drop
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.rounds import evaluate, threads
from reviews.workflow.state.seen import Outdated, Seen
from tests.support.harness import paths, result
from tests.support.people import person
from tests.support.sample import BROKEN, GOOD, SKIPPING, plan_with

LINES = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def ann(harness):
    return person(harness, "reviewer", "ann")


@pytest.fixture
def bob(harness):
    return person(harness, "reviewer", "bob")


def history(harness):
    return list(harness.feature().events.order_by("pk").values_list("text", flat=True))


def test_a_merge_is_refused_with_the_flag_that_came_since_even_if_it_has_a_reason(
    harness, ann, bob
):
    feature = harness.submit(GOOD)
    seen = Seen.of(feature)
    decide.request_changes(feature, 1, bob, "It leaks the key")

    with pytest.raises(Outdated, match="bob raised flag 1: “It leaks the key”") as refusal:
        decide.merge(feature, 1, ann, "I am in a hurry", seen)
    assert harness.feature().state == "changes_requested"

    decide.merge(feature, 1, ann, "It does not", Seen.parse(refusal.value.seen))
    harness.work()
    assert "Merged-Despite: open flag 1: It does not" in harness.repo.git("log", "-1")


def test_a_reason_for_one_verdict_does_not_cover_the_next(harness, ann, bob):
    feature = harness.submit(BROKEN)
    seen = Seen.of(feature)
    evaluate.again(feature, 1, bob)
    harness.work()
    with pytest.raises(Outdated, match="evaluated again, and its verdict is now fail"):
        decide.merge(feature, 1, ann, "That test is flaky", seen)


def test_a_merge_is_refused_if_it_would_land_in_another_way_than_the_page_said(harness, ann):
    feature = harness.submit(GOOD)
    seen = Seen.of(feature)
    harness.configure(merge_method="squash")
    with pytest.raises(Outdated, match="settings have changed"):
        decide.merge(feature, 1, ann, seen=seen)


def test_a_flag_on_an_earlier_round_ends_an_approval_and_says_so(harness, ann, bob):
    first = harness.submit(GOOD).current
    feature = harness.submit({"more.py": ""}, work=False)
    decide.merge_if_it_passes(feature, 2, ann)
    threads.flag(first, bob, "Wait")
    harness.work()

    feature = harness.feature()
    assert feature.state == "in_review"
    assert (
        feature.status_text == "ann's approval of round 2 ended when bob raised flag 1 on round 1."
    )
    assert "ended ann's approval of round 2" in history(harness)


def test_a_waiver_ends_an_approval_and_says_so(harness, ann, bob):
    feature = harness.submit(SKIPPING)
    skips = [finding.fingerprint for finding in result(feature, "test-integrity").findings]
    evaluate.again(feature, 1, ann)
    decide.merge_if_it_passes(feature, 1, ann)
    decide.waive(feature, 1, bob, skips, "It is flaky")
    harness.work()

    assert harness.feature().state == "in_review"
    assert "ended when bob waived" in harness.feature().approval_note


def test_neither_a_waiver_nor_new_text_takes_the_place_of_a_drop(harness, ann, bob):
    feature = harness.submit({**SKIPPING, "secret.txt": "x"})
    skips = [finding.fingerprint for finding in result(feature, "test-integrity").findings]
    drop.request(feature, 1, ann, [key_of("secret.txt")])

    with pytest.raises(Problem, match="is having a part dropped"):
        decide.waive(feature, 1, bob, skips, "It is flaky")
    harness.repo.commit(plan_with(0, description="Greet the user warmly"))
    harness.refresh()
    harness.work()

    round = harness.feature().current
    assert "secret.txt" not in paths(round)
    assert round.evaluation.case.feature.description == "Greet the user warmly"


def test_a_dropped_hunk_that_comes_back_needs_a_reason(harness, ann):
    harness.repo.commit({"a.txt": LINES})
    edited = LINES.replace("line 3\n", "debug\n").replace("line 25\n", "wanted\n")
    feature = harness.submit({"a.txt": edited})
    drop.request(feature, 1, ann, [key_of("a.txt")], range(3, 4), range(3, 4))
    harness.work()
    assert harness.feature().current.restored_drops == []

    harness.submit({"other.txt": "x"})
    with pytest.raises(decide.NeedsReason, match="back what was dropped: an edit in a"):
        harness.approve()


def test_an_approval_given_before_the_verdict_does_not_cover_a_drop_that_is_back(harness, ann):
    feature = harness.submit({**GOOD, "secret.txt": "x"})
    drop.request(feature, 1, ann, [key_of("secret.txt")])
    harness.work()
    decide.merge_if_it_passes(harness.submit({"other.txt": "x"}, work=False), 3, ann)
    harness.work()
    assert harness.feature().state == "in_review"
    assert "brings back what was dropped" in harness.feature().approval_note


def test_dropping_some_lines_of_a_new_file_keeps_the_others(harness, ann):
    feature = harness.submit({"new.txt": "one\ntwo\nthree\nfour\n"})
    drop.request(feature, 1, ann, [key_of("new.txt")], new=range(2, 4))
    harness.work()
    harness.merge()
    assert harness.repo.show("new.txt") == "one\nfour"


def change_target(harness, branch):
    project = harness.project
    project.branch = branch
    projects.change(project, ["branch"], harness.user)
    harness.work()


def test_changing_the_target_and_back_leaves_merges_as_they_were(harness):
    harness.repo.git("branch", "release")
    harness.submit(GOOD)
    harness.merge()
    before = history(harness)
    change_target(harness, "release")
    change_target(harness, "main")
    assert harness.feature().state == "merged"
    assert history(harness) == before


def test_changing_the_target_withdraws_what_was_approved_for_the_old_one(harness, ann):
    harness.repo.git("branch", "release")
    decide.merge(harness.submit(GOOD), 1, ann)
    change_target(harness, "release")
    assert harness.feature().state == "in_review"
    assert "by changing the target" in harness.feature().approval_note
    assert harness.repo.tip("release") == harness.repo.tip("main")


def test_a_squash_by_hand_is_noticed_after_its_line_has_been_edited_again(harness):
    harness.submit(GOOD)
    harness.repo.commit(GOOD, "Squashed")
    harness.repo.commit({"greet.py": "print('hello again')\n"})
    harness.refresh()
    assert harness.feature().state == "merged"


def test_one_line_of_a_dropped_hunk_that_comes_back_is_enough(harness, ann):
    harness.repo.commit({"a.txt": LINES})
    edited = LINES.replace("line 3\n", "line 3\nKEY = 1\nprint(1)\n") + "wanted\n"
    drop.request(harness.submit({"a.txt": edited}), 1, ann, [key_of("a.txt")], new=range(4, 6))
    harness.work()
    feature = harness.submit({"a.txt": edited.replace("print(1)", "print(2)")})
    assert feature.current.restored_drops == ["an edit in a.txt"]


def test_a_second_approval_leaves_the_first_standing_and_its_withdrawal_is_told(harness, ann, bob):
    feature = harness.submit(GOOD, work=False)
    decide.merge_if_it_passes(feature, 1, ann)
    decide.merge_if_it_passes(feature, 1, bob)
    decide.withdraw(feature, 1, bob)
    assert harness.feature().approval_note.startswith("ann's approval of round 1 ended when bob")


def test_a_retry_with_a_reason_of_its_own_puts_that_in_the_commit(harness, ann, bob):
    decide.merge(harness.submit(BROKEN), 1, ann, "It is urgent")
    harness.repo.write({"greet.py": "uncommitted"})
    harness.work()
    assert harness.feature().state == "merge_failed"
    harness.repo.write({"greet.py": None})
    decide.merge(harness.feature(), 1, bob, "I have read it too")
    harness.work()
    assert "Merged-Anyway: I have read it too" in harness.repo.git("log", "-1")


def test_a_flag_that_comes_after_the_merge_waits_in_the_inbox(harness, client):
    harness.submit(GOOD)
    harness.flag("Known, and accepted")
    harness.merge(anyway="It can wait")
    harness.flag("It leaks the key")
    client.force_login(harness.user)

    inbox = client.get("/").text
    assert "too late to stop its merge: “It leaks the key”" in inbox
    assert "Known, and accepted" not in inbox
    assert "Flag 2 came too late" in client.get(harness.feature().get_absolute_url()).text
    harness.resolve_flags()
    assert "too late" not in client.get("/").text


@pytest.mark.parametrize("method", ["squash", "merge"])
def test_a_drop_and_a_squash_keep_the_names_of_all_authors(harness, method):
    harness.configure(merge_method=method)
    harness.repo.branch("greet", {"extra.txt": "x"}, "Start")
    harness.repo.git("switch", "greet")
    harness.repo.write({"greet.py": b"print('hello')\n"})
    harness.repo.git("add", "--all")
    harness.repo.git("commit", "--author", "Ann <ann@example.com>", "--message", "Finish")
    first_author = harness.repo.git("log", "-1", "--format=%an <%ae>", "HEAD^")
    harness.repo.git("switch", "main")
    runner.run_here(SubmitJob("greet"), harness.project)
    harness.work()

    drop.request(harness.feature(), 1, harness.user, [key_of("extra.txt")])
    harness.work()
    harness.merge()

    assert f"Co-authored-by: {first_author}" in harness.repo.git("log", "main")
