"""Landing by pull request, on a real Gitea whose main branch is protected."""

from dataclasses import replace
from unittest.mock import Mock

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.forges.gitea import Gitea
from reviews.git.origin import Origin
from reviews.models import Approval, Draft, Feature, PullRequest, Thread
from reviews.workflow import decide, planning
from reviews.workflow.admin import projects
from reviews.workflow.features import edit, sync
from reviews.workflow.jobs import queue
from reviews.workflow.merging import revert
from reviews.workflow.rounds import evaluate
from tests.support.deaths import mortal_worker
from tests.support.gitea import until
from tests.support.model import plan
from tests.support.sample import GOOD

pytestmark = pytest.mark.slow


@pytest.fixture
def hosted(harness, gitea, monkeypatch):
    """Its two features are in review."""
    monkeypatch.setattr(limits, "PULL_CHECKS_SECONDS", 0)
    harness.submit(GOOD)
    harness.submit({"part.py": ""}, "part")
    hosted = gitea.host(harness.repo.path)
    hosted.protect()
    harness.configure(repository=hosted.url, landing="gitea", forge_token=hosted.token)
    return hosted


def look(harness, ident="greet"):
    harness.let_time_pass()
    harness.work()
    return harness.feature(ident)


def pass_checks(harness, hosted, until_it_holds):
    """Play the host's CI for as long as it takes."""

    def step():
        for row in PullRequest.objects.filter(is_settled=False):
            hosted.status(row.head)
        look(harness)
        return until_it_holds()

    until(step, 90)


def test_a_feature_is_merged_only_after_the_hosts_checks_and_so_is_its_revert(
    harness, hosted, client, receiver
):
    before, feature = hosted.tip(), harness.merge()
    row, pull = PullRequest.objects.get(), hosted.pull(1)
    assert "## harnessweb: PASS" in pull["body"]
    assert "| pass | The unit tests pass" in pull["body"]
    hosted.settle(1)
    harness.configure(webhook_url=receiver.url)
    until(lambda: look(harness) and receiver.posts)
    assert "will not merge it yet" in look(harness).job.message
    assert [b"will not merge it yet" in body for _, body in receiver.posts] == [True]
    client.force_login(harness.user)
    page = client.get(feature.get_absolute_url()).text
    assert pull["html_url"] in page
    assert hosted.token not in page

    hosted.status(row.head, "failure")
    assert look(harness).reason == "Checks failed in pull request 1: ci."
    harness.refresh()
    assert (hosted.tip(), hosted.pull(1)["state"]) == (before, "open")

    hosted.status(row.head)
    harness.approve()
    harness.refresh()
    assert hosted.pull(1)["state"] == "open"
    pass_checks(harness, hosted, lambda: harness.feature().state == "merged")
    assert Approval.objects.get().commit == hosted.tip()
    assert hosted.tip(row.branch) == ""
    harness.repo.git("pull", "--quiet", hosted.url, "main")
    assert harness.marks() == {"greet": True, "part": False}
    assert "Verdict: pass" in harness.repo.git("log", "-1", "main^2")

    revert.request(harness.feature(), 1, harness.user, "By mistake")
    harness.work()
    assert "Do not revert" in client.get(feature.get_absolute_url()).text
    decide.withdraw(harness.feature(), 1, harness.user)
    assert (look(harness).state, hosted.pull(2)["state"]) == ("merged", "closed")

    revert.request(harness.feature(), 1, harness.user, "Too soon")
    pass_checks(harness, hosted, lambda: harness.feature().state == "changes_requested")
    harness.repo.git("pull", "--quiet", hosted.url, "main")
    assert harness.marks() == {"greet": False, "part": False}


@pytest.mark.parametrize("by", ["harnessweb", "a person there"])
def test_a_revert_whose_checks_fail_stays_open_until_it_is_merged(harness, hosted, client, by):
    harness.merge()
    pass_checks(harness, hosted, lambda: harness.feature().state == "merged")
    revert.request(harness.feature(), 1, harness.user, "Too soon")
    harness.work()
    assert harness.feature().status_text == "It is being reverted. Gitea runs its checks."
    head = PullRequest.objects.get(number=2).head
    hosted.status(head, "failure")
    assert look(harness).reason == "It was not reverted: Checks failed in pull request 2: ci."
    harness.refresh()
    client.force_login(harness.user)
    assert hosted.pull(2)["state"] == "open"
    assert hosted.pull(2)["html_url"] in client.get(harness.feature().get_absolute_url()).text

    hosted.status(head)
    if by == "harnessweb":
        revert.request(harness.feature(), 1, harness.user, "")
    else:
        hosted.merge(2)
        harness.refresh()
    until(lambda: look(harness).state != "merged")

    assert (harness.feature().state, Thread.objects.get().text) == ("changes_requested", "Too soon")
    assert (hosted.pull(2)["merged"], PullRequest.objects.count()) == (True, 2)


def test_one_that_a_person_merges_there_counts_and_the_next_is_tested_on_it(harness, hosted):
    hosted.ask("PATCH", "/branch_protections/main", {"block_on_outdated_branch": True})
    harness.merge()
    harness.configure(merge_method="squash")
    harness.merge("part")
    hosted.status(hosted.pull(1)["head"]["sha"])
    commit = hosted.merge(1, "rebase")

    pass_checks(harness, hosted, lambda: harness.states() == "merged merged")

    harness.repo.git("pull", "--quiet", hosted.url, "main")
    assert (harness.repo.tip("main^"), harness.marks()) == (commit, {"greet": True, "part": True})
    checked = harness.feature("part").current.evaluations.filter(purpose="merge")
    assert {each.case.base for each in checked} == {commit}


def test_a_death_at_each_write_leaves_one_request_and_one_merge(harness, hosted, monkeypatch):
    monkeypatch.setattr(harness, "work", mortal_worker(harness, monkeypatch))
    harness.merge()

    pass_checks(harness, hosted, lambda: harness.feature().state == "merged")

    assert [pull["merged"] for pull in hosted.ask("GET", "/pulls?state=all")] == [True]
    assert Approval.objects.get().commit == hosted.tip()
    assert harness.work().count("merge") >= 8


def test_only_a_merge_into_the_target_counts_even_one_past_a_failed_check(harness, hosted):
    hosted.ask("DELETE", "/branch_protections/main")
    hosted.ask("POST", "/branches", {"new_branch_name": "side"})
    harness.merge()
    harness.merge("part")
    hosted.status(hosted.pull(1)["head"]["sha"], "failure")
    hosted.ask("PATCH", "/pulls/2", {"base": "side"})
    assert look(harness, "part").reason.startswith("Pull request 2 now goes into side.")

    hosted.merge(2)
    commit = hosted.merge(1)
    harness.refresh()
    harness.work()

    assert harness.feature("part").reason.startswith("The pull request went into side, and not")
    assert harness.feature().current.approvals.exclude(landed_at=None).get().commit == commit


def test_a_request_is_closed_before_its_project_goes_elsewhere(harness, hosted):
    def change(**fields):
        vars(project := harness.project).update(fields)
        projects.change(project, list(fields))

    harness.merge()
    with pytest.raises(Problem, match="Call it off first, on the page of greet"):
        change(branch="other")
    change(forge_token="expired")
    decide.withdraw(harness.feature(), 1, harness.user)
    with pytest.raises(Problem, match="is being closed"):
        change(landing="direct")

    harness.work()
    harness.refresh()
    assert harness.project.events.filter(text__contains="does not accept the token").count() == 1
    change(forge_token=hosted.token)
    harness.refresh()

    assert hosted.pull(1)["state"] == "closed"
    change(landing="direct")


def test_a_request_ends_with_its_approval_and_the_other_way_round(harness, hosted, monkeypatch):
    harness.merge()
    harness.merge("part")

    with pytest.raises(Problem, match="Call it off first, on the page of greet"):
        projects.remove(harness.project)
    hosted.status(hosted.pull(1)["head"]["sha"])
    hosted.close(2)
    hosted.settle(1)

    def look_and_be_flagged(forge, number, look=Gitea.readiness):
        if number == 1:
            harness.flag("Wait")
        return look(forge, number)

    monkeypatch.setattr(Gitea, "readiness", look_and_be_flagged)

    assert look(harness, "part").reason.startswith("The pull request was closed without a merge.")
    assert (harness.feature().state, hosted.pull(1)["state"]) == ("in_review", "closed")
    assert hosted.comments(1) == ["This is no longer approved in harnessweb."]
    assert harness.merge("part").current.approvals.get().pull.number == 3


def test_what_somebody_pushes_to_the_request_is_neither_merged_nor_lost(harness, hosted):
    harness.merge()
    branch = PullRequest.objects.get().branch
    harness.repo.git("fetch", "--quiet", hosted.url, f"{branch}:theirs")
    theirs = harness.repo.branch("theirs", {"more.py": ""})
    harness.repo.git("push", "--quiet", hosted.url, f"theirs:{branch}")
    hosted.status(theirs)

    assert "no longer what was judged" in look(harness).reason
    decide.request_changes(harness.feature(), 1, harness.user, "Again")
    harness.refresh()
    assert (hosted.pull(1)["state"], hosted.tip(branch)) == ("closed", theirs)


def test_a_plan_lands_the_same_way_as_it_was_last_approved(harness, hosted, model):
    model.planner.will(plan("third"))
    draft = planning.request(harness.project, harness.user, "More")
    harness.work()
    harness.configure(generator_command="true")
    planning.approve(draft, 1, harness.user)
    harness.work()
    assert hosted.pull(1)["title"] == "Plan: More"
    draft = Draft.objects.get()
    queue.stop(draft.job)
    other = (replace(draft.plan.features[0], id="fourth"),)
    draft = planning.edit(draft, 1, replace(draft.plan, features=other), None)
    planning.approve(draft, 2, harness.user)
    harness.configure(test_command="echo An admin has chosen this since")

    pass_checks(harness, hosted, Draft.objects.exclude(run=None).exists)

    draft.refresh_from_db()
    assert (draft.commit, draft.run.features.get().ident) == (hosted.tip(), "fourth")
    assert hosted.pull(1)["merged"] is False
    assert "An admin" in harness.project.test_command


def test_a_request_holds_no_output_and_ends_when_the_features_text_changes(harness, hosted):
    harness.configure(test_command="echo hunter2; test ! -e greet.py")
    Feature.objects.filter(ident="greet").update(ident="own", source="form")
    feature = harness.feature("own")
    evaluate.again(feature, 1, harness.user)
    harness.work()
    harness.merge("own", anyway="It is urgent")
    assert "| **fail** |" in hosted.pull(1)["body"]
    assert "hunter2" not in hosted.pull(1)["body"]

    edit.edit(feature, replace(feature.text, description="Something else"), None, harness.user)

    assert (look(harness, "own").remedy, hosted.pull(1)["state"]) == ("evaluate", "closed")


def test_a_held_request_ends_with_the_verdict_that_it_shows(harness, hosted):
    def held(number):
        harness.merge("own")
        hosted.status(hosted.pull(number)["head"]["sha"], "failure")
        return look(harness, "own")

    Feature.objects.filter(ident="greet").update(ident="own", source="form")
    evaluate.again(harness.feature("own"), 1, harness.user)
    harness.work()
    evaluate.again(held(1), 1, harness.user)
    harness.work()
    feature = held(2)
    harness.refresh()
    assert [hosted.pull(number)["state"] for number in (1, 2)] == ["closed", "open"]

    edit.edit(feature, replace(feature.text, description="Something else"), None, harness.user)

    assert (look(harness, "own").state, hosted.pull(2)["state"]) == ("in_review", "closed")


def test_removing_a_project_names_a_request_that_could_not_be_closed(harness, hosted, client):
    harness.merge()
    harness.configure(forge_token="expired")
    harness.flag("Wait")
    harness.work()
    client.force_login(harness.user)

    page = client.post("/projects/app/remove/", {"name": "app"}, follow=True)

    assert f"{hosted.pull(1)['html_url']} could not be closed." in page.text


def test_the_history_says_that_a_request_stays_open_while_its_host_is_down(
    harness, hosted, monkeypatch
):
    harness.merge()
    with monkeypatch.context() as outage:
        outage.setattr(Origin, "fetch", Mock(side_effect=Problem("The host is down.")))
        harness.flag("Wait")
        sync.refresh(harness.project)
        harness.work()
    assert harness.feature().events.filter(text__contains="The host is down.").count() == 1

    harness.refresh()
    assert hosted.pull(1)["state"] == "closed"


def test_another_try_on_a_target_that_has_moved_runs_todays_commands(harness, hosted):
    harness.merge("part")
    pass_checks(harness, hosted, lambda: harness.feature("part").state == "merged")
    harness.merge()
    head = PullRequest.objects.get(number=2).head
    hosted.status(head, "failure")
    assert look(harness).remedy == "merge"

    hosted.status(head)
    harness.configure(test_command="! ls greet.py part.py")

    assert "the two together fail" in harness.merge().reason
