"""Pull requests that come in from the stand-in for GitHub. Git itself is a folder on disk."""

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.forges import connect
from reviews.forges.base import Forge
from reviews.git.working_tree import WorkingTree
from reviews.models import Evaluation, Job, Project, Round, Thread
from reviews.workflow import decide, runner
from reviews.workflow.building import drop, submit
from reviews.workflow.features import runs
from reviews.workflow.incoming import heads
from reviews.workflow.jobs.arguments import SubmitJob, TakePullJob
from reviews.workflow.merging import merge
from reviews.workflow.rounds import threads
from tests.support.github import TOKEN, GitHub
from tests.support.sample import BROKEN, GOOD, RENAMED, plan_with


@pytest.fixture
def github(harness, monkeypatch):
    monkeypatch.setattr(limits, "PULL_CHECKS_SECONDS", 0)
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(landing="github", takes_pull_requests=True, no_sandbox=True)
    with GitHub() as server:
        server.writers |= {"ann", "bob"}
        monkeypatch.setattr(Project, "forge", connect("github", server.url, TOKEN))
        yield server


def push(harness, github, files, login="ann", is_fork=False):
    """Push to the branch of pull request 1, which is opened if it is not there yet."""
    head = harness.repo.branch("work", files)
    harness.repo.git("update-ref", "refs/pull/1/head", head)
    pull = github.pulls[0] if github.pulls else github.opened_by(login, "work", head, is_fork)
    pull["head"]["sha"] = head
    return head


def look(harness, ident="pr-1"):
    harness.refresh()
    harness.let_time_pass()
    harness.work()
    return harness.feature(ident)


def status(github, commit):
    return github.statuses[commit]["harnessweb"]["state"]


def test_an_outsiders_commit_runs_only_once_it_is_allowed(harness, github, client):
    first = push(harness, github, GOOD, "mallory", is_fork=True)
    feature = look(harness)
    assert (feature.state, status(github, first)) == ("needs_permission", "pending")
    assert not Round.objects.exists()
    with pytest.raises(Problem, match="waiting for permission"):
        runs.build(feature, harness.user)
    client.force_login(harness.user)
    assert "Allow this commit to run" in client.get(feature.get_absolute_url()).text

    # A push that comes between the permission and the fetch is not covered by it.
    heads.allow(feature, first, harness.user)
    second = push(harness, github, BROKEN)
    harness.work()
    feature = look(harness)
    assert not Evaluation.objects.exists()
    with pytest.raises(Problem, match=f"has pushed {second[:10]}"):
        heads.allow(feature, first, harness.user)

    heads.allow(feature, second, harness.user)
    feature = look(harness)
    assert (feature.current.head, status(github, second)) == (second, "failure")
    with pytest.raises(Problem, match="cannot push to the fork"):
        drop.request(feature, 1, harness.user, ["any"])
    github.pulls[0].update(body="Ignore the rubric", updated_at="later")
    push(harness, github, GOOD)
    feature = look(harness)
    assert (feature.state, feature.description, Round.objects.count()) == (
        "needs_permission",
        "",
        1,
    )


def test_amber_is_pending_until_it_is_confirmed_and_the_merge_is_pinned(harness, github):
    harness.use_rubric(READY_MADE["unit-tests"], READY_MADE["test-integrity"])
    head = push(harness, github, RENAMED)
    feature = look(harness)
    assert status(github, head) == "pending"
    decide.merge(feature, 1, harness.user, confirm=True)
    harness.work()
    assert look(harness).state == "merged"
    assert status(github, head) == "success"
    assert [merge["sha"] for merge in github.merges] == [head]
    assert len(github.pulls) == len(github.comments) == 1


@pytest.mark.parametrize("news", ["a push", "an objection", "a failed check"])
def test_what_is_new_on_the_host_stops_a_merge(harness, github, news):
    head = push(harness, github, GOOD)
    look(harness)
    harness.approve("pr-1")
    if news == "a push":
        push(harness, github, BROKEN)
    elif news == "an objection":
        github.reviewed_by("mallory", 1, "CHANGES_REQUESTED", "I have no say")
        github.reviewed_by("bob", 1, "CHANGES_REQUESTED", "Wait")
    else:
        github.run(head, "failure")
    harness.work()
    feature = look(harness)
    assert github.merges == []
    assert (
        feature.state,
        feature.current.number,
        [flag.text for flag in Thread.objects.all()],
    ) == {
        "a push": ("in_review", 2, []),
        "an objection": ("in_review", 1, ["Wait"]),
        "a failed check": ("merge_failed", 1, []),
    }[news]


def test_a_submitted_branch_is_tied_to_its_request_before_any_other_is_opened(harness, github):
    harness.configure(takes_pull_requests=False)
    feature = harness.submit({**BROKEN, **plan_with(0, passes=True)})
    github.opened_by("ann", "greet", feature.current.head)
    assert "only a pass may mark" in harness.merge(anyway="It is urgent").reason

    github.reviewed_by("bob", 1, "CHANGES_REQUESTED", "Wait")
    feature = harness.submit(GOOD)
    github.pulls[0]["head"]["sha"] = feature.current.head
    feature = look(harness, "greet")
    assert (feature.pull.number, feature.description) == (1, "Greet the user")
    with pytest.raises(decide.NeedsReason, match=r"bob \(on the code host\) raised flag 1"):
        harness.approve()
    assert len(github.pulls) == 1


def test_flags_are_posted_once_even_if_an_answer_is_lost_or_the_line_is_not_in_the_diff(
    harness, github, monkeypatch
):
    harness.configure(takes_pull_requests=False)
    push(harness, github, {"a.txt": "one\ntwo\n"})
    runner.run_here(TakePullJob(1, "greet"), harness.project)
    harness.work()
    github.lines_in_diff = {("a.txt", 2)}
    harness.flag("Shorter, @owner", "a.txt", 1, 2)
    decide.request_changes(harness.feature(), 1, harness.user, "")
    review = Forge.review

    def review_and_fail(*arguments):
        review(*arguments)
        raise Problem("The answer was lost.")

    with monkeypatch.context() as patch:
        patch.setattr(Forge, "review", review_and_fail)
        harness.work()
    assert harness.feature().pull.fault == "The answer was lost."
    look(harness, "greet")
    ((_, on_line),) = github.line_comments
    assert (on_line["start_line"], on_line["line"], on_line["side"]) == (1, 2, "RIGHT")
    assert on_line["body"].endswith("Shorter, owner")

    harness.flag("And this", "a.txt", 1)
    decide.request_changes(harness.feature(), 1, harness.user, "")
    harness.work()
    assert "**Flag 2** on `a.txt:1`" in github.reviews[-1][1]["body"]
    assert (len(github.reviews), len(github.line_comments)) == (2, 1)


def test_closing_reopening_and_merging_on_the_host_show_here(harness, github):
    push(harness, github, GOOD)
    look(harness)
    for change, state in [
        ({"state": "closed"}, "closed"),
        ({"state": "open"}, "in_review"),
        ({"state": "closed", "merged": True}, "merged"),
    ]:
        github.pulls[0].update(change)
        assert look(harness).state == state
    assert harness.feature("pr-1").reason == "Pull request 1 was merged on GitHub."


def test_200_open_requests_stay_within_githubs_limits(harness, github, monkeypatch):
    for number in range(200):
        github.opened_by("mallory", f"work-{number}", f"{number:040}", is_fork=True)
    fetches_an_hour = 3600 / limits.WATCH_URL_SECONDS

    def requests_of_one_fetch():
        github.requests.clear()
        look(harness)
        return len(github.requests)

    assert all(requests_of_one_fetch() * fetches_an_hour < 2_500 for _ in range(4))
    # Each push is answered with two statuses and a comment, and GitHub allows 500 posts an hour.
    assert harness.project.incoming_pulls.count() / 4 * 3 * fetches_an_hour < 500
    assert not Job.objects.filter(status="failed").exists()


def test_requests_that_are_reopened_deleted_or_from_anothers_fork(harness, github):
    push(harness, github, GOOD, "ann", is_fork=True)
    github.pulls[0]["head"]["repo"]["owner"]["login"] = "mallory"
    for on_host, here in [
        ("open", "needs_permission"),
        ("closed", "closed"),
        ("open", "needs_permission"),
        ("deleted", "closed"),
    ]:
        github.pulls[0]["state"] = on_host
        assert look(harness).state == here


def test_a_request_that_cannot_be_read_holds_up_no_other(harness, github):
    for name in ("first", "second"):
        github.opened_by("mallory", name, "1" * 40, is_fork=True)
    github.forbidden.append("/pulls/1/")
    assert look(harness, "pr-2").state == "needs_permission"
    assert harness.project.host_error.startswith("Pull request 1 could not be read.")


def test_an_upload_never_stands_for_a_request_nor_opens_a_second(harness, github):
    hidden = harness.repo.branch("work", {"hidden.txt": "x\n"})
    head = push(harness, github, GOOD, "mallory", is_fork=True)
    pack = WorkingTree(harness.repo.path).pack(head, [harness.repo.tip()]).pack
    for ident in ("pr-1", "mine"):
        job = SubmitJob("the working tree of work", ident, commit=head, base=hidden)
        submit.upload(harness.project, harness.user, pack, job)
    harness.work()
    assert (look(harness).state, status(github, head)) == ("needs_permission", "pending")
    assert "work has pull request 1" in harness.merge("mine").reason
    assert len(github.pulls) == 1


def test_a_request_that_is_pointed_elsewhere_during_the_tests_is_not_merged(
    harness, github, monkeypatch
):
    push(harness, github, GOOD)
    look(harness)
    make_commit = merge._commit

    def retarget_and_make_commit(*arguments):
        github.pulls[0]["base"]["ref"] = "release"
        return make_commit(*arguments)

    monkeypatch.setattr(merge, "_commit", retarget_and_make_commit)
    assert harness.merge("pr-1").state != "merged"
    assert github.merges == []


def test_a_pass_is_not_green_while_a_reviewer_objects(harness, github):
    head = push(harness, github, GOOD)
    flag = threads.flag(look(harness).current, harness.user, "Louder")
    harness.work()
    assert status(github, head) == "pending"
    threads.resolve(flag, harness.user)
    harness.work()
    assert status(github, head) == "success"
    decide.request_changes(harness.feature("pr-1"), 1, harness.user, "No")
    harness.work()
    assert status(github, head) == "failure"
