"""What the pages say of a feature's state, and which way on they offer."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from reviews.diffs.files import key_of
from reviews.evaluator.presets import READY_MADE
from reviews.models import Job, Run
from reviews.values import FeatureText
from reviews.workflow import decide, runner
from reviews.workflow.building import drop, preview
from reviews.workflow.features import edit, runs
from reviews.workflow.rounds import threads, votes
from tests.support.model import call
from tests.support.offers import offer, offers_on, press, text_of
from tests.support.people import browser_of, person
from tests.support.sample import GOOD, PLAN, plan_with
from tests.support.waiting import eventually

PROJECT = "/projects/app/"


def page_of(client, harness, ident="greet"):
    return client.get(harness.feature(ident).get_absolute_url())


def labels(page):
    return [each.label for each in offers_on(page)]


def test_a_merge_from_a_stale_page_is_refused_with_the_new_flag(client, harness):
    feature = harness.submit(GOOD)
    merge = offer(page_of(client, harness), "Merge")
    decide.request_changes(feature, 1, person(harness, "reviewer", "bob"), "It leaks")

    refusal = press(client, merge)

    assert refusal.status_code == 409
    assert "bob raised flag 1: “It leaks”" in refusal.text
    anyway = offer(page_of(client, harness), "Merge anyway…")
    assert "It leaks" in anyway.fields["objections"]
    assert anyway.fields["seen"] == refusal["X-Seen"]


def test_both_people_are_told_that_a_flag_has_ended_an_approval(client, harness):
    bob = browser_of(person(harness, "reviewer", "bob"))
    harness.submit(GOOD, work=False)
    press(client, offer(page_of(client, harness), "Merge when it passes"))
    press(bob, offer(page_of(bob, harness), "Flag or comment…"), text="Wait", kind="flag")

    for page in (page_of(client, harness), page_of(bob, harness), client.get("/")):
        assert "approval of round 1 ended when bob raised flag 1" in text_of(page)


def test_a_stack_with_an_open_flag_is_merged_only_with_a_reason(client, harness):
    harness.configure(generator_command="touch $HARNESS_FEATURE.py")
    harness.plan(a="", b="a")
    run = harness.run()
    stale = offer(client.get(run.get_absolute_url()), "Merge all that passed")
    threads.flag(harness.feature("a").current, harness.user, "Too slow")
    assert "Too slow" in press(client, stale).text

    merge = offer(client.get(run.get_absolute_url()), "Merge all that passed…")
    assert "a: " in merge.fields["objections"]
    assert press(client, merge, text="").status_code == 409
    assert press(client, merge, text="It will do").status_code == 204
    harness.work()
    assert harness.states() == "merged merged"
    assert harness.repo.git("log").count("Merged-Despite: open flag 1: It will do") == 1


@pytest.mark.parametrize("label", ["Merge all that passed", "Merge the stack"])
def test_a_stack_is_offered_for_merging_only_once_each_part_has_its_approvals(
    client, harness, label
):
    harness.configure(generator_command="touch $HARNESS_FEATURE.py", approvals=2)
    bob = person(harness, "reviewer", "bob")
    harness.plan(a="", b="a")
    run = harness.run()
    address = (harness.feature("b") if "stack" in label else run).get_absolute_url()

    for ident in "ab":
        page = client.get(address)
        assert label not in [each.label for each in offers_on(page)]
        assert f"{ident} cannot be merged yet. It needs 1 more approval, from bob." in text_of(page)
        votes.cast(harness.feature(ident).current, bob)

    assert press(client, offer(client.get(address), label)).status_code == 204
    harness.work()
    assert harness.states() == "merged merged"


def test_a_flag_of_an_earlier_round_can_be_reopened_where_it_was_resolved(client, harness):
    harness.submit(GOOD)
    harness.flag("Louder")
    harness.submit({"more.py": ""})
    press(client, offer(page_of(client, harness), "Resolve"))
    press(client, offer(page_of(client, harness), "Reopen"))
    assert "Merge anyway…" in labels(page_of(client, harness))


def test_a_drop_is_not_called_sending_back(client, harness):
    feature = harness.submit({**GOOD, "extra.txt": ""})
    drop.request(feature, 1, harness.user, [key_of("extra.txt")])
    harness.work()
    status = text_of(page_of(client, harness), "#status")
    assert "a part of it was dropped" in status
    assert "sent back" not in status


@pytest.mark.parametrize("how", ["noticed", "met by the merge"])
def test_a_conflict_turns_merge_off_and_shows_in_the_inbox(client, harness, how):
    harness.submit(GOOD)
    harness.repo.commit({"greet.py": "print('other')\n"})
    if how == "noticed":
        harness.refresh()
    else:
        harness.merge()
    assert "Merge" not in labels(page_of(client, harness))
    assert "conflicts with main in greet.py" in text_of(client.get("/"), ".feature-rows")


def test_a_pause_during_a_generator_command_says_when_it_will_hold_and_then_does(client, harness):
    harness.configure(generator_command="sleep 2; touch greet.py")
    job = runs.build(harness.feature(), harness.user).job
    with harness.working():
        eventually(job.entries.exists)
        press(client, offer(page_of(client, harness), "Pause"))
        assert "so it runs to its end" in text_of(page_of(client, harness), "#status")

    feature = harness.feature()
    assert (feature.state, feature.current.verdict) == ("paused", "")
    press(client, offer(page_of(client, harness), "Resume"))
    harness.work()
    assert harness.feature().current.verdict == "pass"


def test_every_page_says_that_a_run_is_paused_and_by_whom(client, harness):
    harness.configure(generator_command="true")
    run = runs.build_all(harness.project, harness.user)
    runs.pause_run(run, person(harness, "reviewer", "bob"))
    feature = harness.feature().get_absolute_url()
    for url in ("/", PROJECT, run.get_absolute_url(), feature, f"{feature}activity/"):
        page = client.get(url)
        assert "bob paused it." in text_of(page), url
        assert 'class="spinner"' not in page.text, url
    assert f"{run} is paused" in text_of(page_of(client, harness, "part"))


def test_a_note_to_a_paused_feature_resumes_it_only_if_the_button_says_so(client, harness):
    runs.pause_feature(runs.build(harness.feature(), harness.user), harness.user)
    activity = client.get(f"{harness.feature().get_absolute_url()}activity/")
    press(client, offer(activity, "Send a note…"), text="Use French")
    assert harness.feature().state == "paused"
    press(client, offer(activity, "Send a note and resume…"), text="Be brief")
    assert harness.feature().state == "building"
    assert [note.text for note in harness.feature().advice.all()] == ["Use French", "Be brief"]


def test_where_only_more_budget_helps_that_is_what_is_offered(client, harness, model, monkeypatch):
    monkeypatch.setenv("HARNESSWEB_PRICES", f"{harness.project.generator_model}=0/100")
    harness.use_rubric(READY_MADE["unit-tests"])
    run = harness.run(Decimal("1.00"))

    for page in (page_of(client, harness), client.get(run.get_absolute_url())):
        assert "$1.00 for the run is used up" in text_of(page)
        assert "Raise the" in text_of(page)
        assert "Resume" not in labels(page)
    budget = offer(client.get(run.get_absolute_url()), "Raise the budget…")
    press(client, budget, budget="1.10")
    assert Run.objects.get().status == "paused"

    model.generator.will(*[call("write", path="a", content=""), call("finish", notes="Done.")] * 2)
    press(client, offer(client.get(run.get_absolute_url()), "Raise the budget…"), budget="9")
    assert harness.feature().state == "building"


def test_a_budget_is_offered_as_it_is_now_and_a_stale_one_is_refused(client, harness):
    url = runs.build_all(harness.project, harness.user).get_absolute_url()
    stale = offer(client.get(url), "Budget…")
    press(client, stale, budget="20")

    assert offer(client.get(url), "Budget…").fields["budget"] == "20.00"
    assert "set it to $20.00 since you looked" in press(client, stale).text
    assert Run.objects.get().budget == 20


def test_saving_the_budget_of_a_stopped_run_does_not_claim_to_go_on(client, harness):
    run = runs.build_all(harness.project, harness.user)
    runs.stop_run(run, harness.user)
    page = client.get(run.get_absolute_url())
    press(client, offer(page, "Budget…"), budget="20")
    assert Run.objects.get().status == "stopped"
    assert harness.project.events.first().text == f"set a budget of $20.00 for run {run.pk}"


def test_pressing_build_on_several_features_builds_only_as_many_as_are_allowed(client, harness):
    harness.configure(generator_command="touch $HARNESS_FEATURE.py", max_parallel=1)
    harness.plan(a="", b="", c="")
    for ident in "abc":
        press(client, offer(page_of(client, harness, ident), "Build"))

    assert harness.states() == "building queued queued"
    assert "builds 1 feature at once, and is busy with a" in text_of(page_of(client, harness, "c"))
    harness.work()
    assert harness.states() == "in_review in_review in_review"


def test_a_plan_entry_with_the_id_of_a_feature_from_the_form_is_a_clash(client, harness):
    edit.add(harness.project, FeatureText("mine", "Typed in the form"))
    entries = [*PLAN, {"id": "mine", "description": "From the plan", "passes": False}]
    harness.repo.commit({"feature_list.json": json.dumps(entries)})
    harness.refresh()
    assert harness.feature("mine").description == "Typed in the form"
    assert "mine" in text_of(client.get(PROJECT), "main .notice.warn")


def test_an_open_project_page_follows_edits_to_the_plan(client, harness):
    harness.repo.commit(plan_with(1, description="Wave"))
    harness.configure(fetched_at=timezone.now() - timedelta(minutes=1))
    client.get(PROJECT)
    harness.work()
    assert "Wave" in text_of(client.get(PROJECT))


def test_a_mark_that_was_set_back_is_shown_as_a_disagreement(client, harness):
    harness.submit(GOOD)
    harness.merge()
    assert "marks it as not done" not in text_of(client.get(PROJECT))
    harness.repo.commit(plan_with(0, passes=False))
    harness.refresh()
    for page in (client.get(PROJECT), page_of(client, harness)):
        assert "It is merged, but feature_list.json marks it as not done." in text_of(page)


def test_the_transcript_says_that_a_killed_worker_had_saved_nothing(client, harness, model):
    harness.use_rubric(READY_MADE["unit-tests"])
    job = runs.build(harness.feature(), harness.user).job
    job.entries.create(speaker="tool", title="write greet.py")
    Job.objects.filter(pk=job.pk).update(claims=1)
    model.generator.will(call("write", path="greet.py", content=""), call("finish", notes="Done."))
    runner.run(job.pk)
    transcript = text_of(client.get(f"{harness.feature().get_absolute_url()}activity/"))
    assert (
        "The worker was lost. It had saved no change, so the generator starts again" in transcript
    )


def test_a_running_preview_is_named_with_a_way_to_stop_it(client, harness):
    harness.configure(start_command="true")
    preview.request(harness.project, harness.submit(GOOD).current)
    refusal = client.post(f"{PROJECT}remove/", {"name": "app"}, headers={"HX-Request": "true"})
    assert "work under way: the preview" in refusal.text
    assert "Stop the preview" in client.get(f"{PROJECT}settings/").text

    press(client, offer(client.get(PROJECT), "Stop the preview"))
    assert client.post(f"{PROJECT}remove/", {"name": "app"}).status_code == 302
