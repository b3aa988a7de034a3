"""Budgets, pausing, outages, contracts and replays."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.insights.summary import Summary
from reviews.models import Charge, Contract, Job, Run
from reviews.workflow import decide, runner
from reviews.workflow.admin import projects
from reviews.workflow.building import build, replay
from reviews.workflow.features import edit, runs
from tests.support.harness import statuses, verdicts
from tests.support.model import Reply, call, contract, failure, report
from tests.support.sample import GOOD, plan_with
from tests.support.waiting import eventually

FINISH = call("finish", notes="Done.")


def builds(name):
    return call("write", path=name, content="x\n"), FINISH


@pytest.fixture(autouse=True)
def two_features(harness, model, monkeypatch):
    # A call is reserved at $1.60, and comes to half a cent.
    monkeypatch.setenv("HARNESSWEB_PRICES", f"{harness.project.generator_model}=0/100")
    harness.use_rubric(READY_MADE["unit-tests"])


def test_a_spent_budget_pauses_the_run_and_raising_it_goes_on_from_the_work_so_far(harness, model):
    model.generator.will(call("write", path="half", content=""))
    run = harness.run(Decimal("1.60"))
    assert (run.status, harness.states()) == ("paused", "paused queued")
    assert "$1.60 for the run is used up" in run.reason
    model.generator.will(FINISH, *builds("b"))
    runs.change_budget(run, Decimal(5), harness.user)
    harness.work()
    assert (harness.states(), verdicts(harness.feature())) == ("in_review in_review", ["", "pass"])
    assert Run.objects.get().status == "finished"


@pytest.mark.parametrize("field", ["budget", "daily_budget"])
def test_so_do_the_budgets_of_a_feature_and_of_the_day(harness, model, field):
    harness.configure(**{field: 1})
    assert harness.run().status == "paused"
    model.generator.will(*builds("a"), *builds("b"))
    setattr(project := harness.project, field, 5)
    projects.change(project, [field])
    harness.work()
    assert harness.states() == "in_review in_review"


def test_a_new_day_brings_a_new_budget(harness, model):
    harness.configure(daily_budget=Decimal("1.61"))
    model.generator.will(*builds("a"), call("shell", command="true"))
    assert harness.run().status == "paused"
    runs.resume_on_a_new_day()
    assert Run.objects.get().status == "paused"
    yesterday = timezone.now() - timedelta(days=1)
    Charge.objects.update(created_at=yesterday)
    Run.objects.update(out_of_budget_since=yesterday)
    model.generator.will(*builds("b"))
    runs.resume_on_a_new_day()
    harness.work()
    assert harness.states() == "in_review in_review"


def test_a_tenth_is_kept_for_the_final_review(harness):
    harness.repo.commit({"SPEC.md": "An app"})
    assert "kept for the final review" in harness.run(Decimal("1.70")).reason


def test_a_fault_that_would_befall_every_feature_pauses_the_run(harness):
    harness.configure(setup_command="false")
    assert (harness.run().status, harness.states()) == ("paused", "needs_round queued")


def test_a_feature_that_reaches_a_cap_does_not(harness, model):
    harness.configure(max_turns=1)
    model.generator.will(*[call("shell", command="true")] * 2)
    assert (harness.run().status, harness.states()) == ("finished", "needs_round needs_round")


def test_a_run_waits_out_an_outage_and_a_usage_limit(harness, model, monkeypatch):
    monkeypatch.setattr(limits, "OUTAGE_RETRY_SECONDS", 0)
    limited = Reply("You have reached your specified API usage limits", status=400)
    model.generator.will(
        *[Reply(status=529), limited] * limits.MODEL_TRIES, *builds("a"), *builds("b")
    )
    assert (harness.run().status, harness.states()) == ("finished", "in_review in_review")


def test_a_paused_agent_keeps_its_context_and_hears_a_note(harness, model):
    def pausing(request):
        runs.pause_run(Run.objects.get(), harness.user)
        connection.close()
        return call("write", path="a", content="")

    model.generator.will(pausing, FINISH, *builds("b"))
    run = runs.build_all(harness.project, harness.user)
    with harness.working():
        eventually(harness.feature().job.entries.filter(text="Wrote 0 lines.").exists)
        runs.send_note(harness.feature(), harness.user, "Use French")
        assert len(model.generator.requests) == 1
        runs.resume_run(run, harness.user)
    assert model.generator.requests[1]["messages"][-1]["content"].endswith("Use French")


def test_stopping_a_run_ends_it_and_leaves_a_summary(harness, model):
    run = runs.build_all(harness.project, harness.user)
    runs.pause_run(run, harness.user)
    harness.work()
    runs.stop_run(run, harness.user)
    harness.work()
    run.refresh_from_db()
    assert (run.status, harness.states()) == ("stopped", "needs_round planned")
    assert str(Summary(run).total.passed) == "0 of 2"


def test_a_stop_that_comes_while_a_budget_is_pausing_the_build_is_not_lost(
    harness, model, monkeypatch
):
    add_round = build._add_round

    def stop_first(*arguments):
        runs.stop_run(Run.objects.get(), harness.user)
        return add_round(*arguments)

    monkeypatch.setattr(build, "_add_round", stop_first)
    model.generator.will(call("write", path="half", content=""))
    assert harness.run(Decimal("1.60")).status == "stopped"
    assert harness.states() == "needs_round planned"


def test_a_run_whose_queued_feature_is_held_up_ends_after_one_final_review(harness, model):
    model.judge.will(report())
    harness.repo.commit({"SPEC.md": "An app"})
    harness.configure(generator_command="touch $HARNESS_FEATURE.txt", max_parallel=1)
    harness.plan(a="", b="a", c="")
    run = runs.build_all(harness.project, harness.user)
    while harness.feature("b").state != "building":
        runner.run(Job.objects.filter(status="queued").first().pk)
    runs.pause_run(run, harness.user)
    edit.close(harness.feature("a"), harness.user)
    runs.resume_run(run, harness.user)
    for _ in range(2):
        harness.work()
        harness.refresh()
    assert Run.objects.get().status == "finished"
    assert Job.objects.filter(step="final").count() == 1


def test_a_replay_cannot_be_approved(harness, model):
    harness.submit(GOOD)
    merged = harness.merge()
    model.generator.will(*builds("a"))
    run = replay.request(harness.project, harness.user, [merged], "", "simple", None)
    harness.work(until="evaluate")
    with pytest.raises(Problem, match="only to compare"):
        decide.merge_if_it_passes(run.features.get(), 1, harness.user)


class TestContracts:
    @pytest.fixture(autouse=True)
    def mode(self, harness):
        harness.configure(mode="contracts")

    def test_one_is_sent_back_then_frozen_and_its_criteria_are_lines(self, harness, model):
        papers = call("shell", command="cat harness/*.md; echo forged > harness/sprint-contract.md")
        model.generator.will(
            contract("It works"), contract("It says hello"), *builds("a"), papers, *builds("b")
        )
        model.judge.will(call("assess", objections=["Too vague."]), call("assess", objections=[]))
        model.judge.will(report({"contract.1": [failure("a", "x", "No hello.")]}), report())
        feature = harness.build()
        assert "Too vague." in model.generator.tasks[1]
        assert statuses(feature) == {"unit-tests": "pass", "contract.1": "pass"}
        laid_in = model.generator.results[0]["content"]
        for words in ("- It says hello", "Fix first: a:1: No hello.", "- Round 1: fail."):
            assert words in laid_in
        assert Contract.of(feature).terms.criteria == ("It says hello",)

    def test_at_the_cap_the_last_is_frozen_and_the_reviewer_sees_more_files(
        self, harness, model, client
    ):
        harness.repo.commit(plan_with(0, files=["a"]))
        model.generator.will(*[contract("It works", files=["a", "other/**"])] * 3, *builds("a"))
        model.judge.will(*[call("assess", objections=["Too vague."])] * 3, report())
        client.force_login(harness.user)
        page = client.get(harness.build().get_absolute_url()).text
        assert "still objected: - Too vague." in page
        assert "beyond the plan's: <code>other/**</code>" in page


def test_a_replay_builds_from_the_old_base_compares_and_merges_nothing(harness, model):
    model.generator.will(*builds("a"))
    harness.build()
    original, tip = harness.merge(), harness.repo.tip()
    model.generator.will(call("write", path="a.py", content="BROKEN"), FINISH, *builds("a.py"))
    run = replay.request(
        harness.project, harness.user, [original], "claude-haiku-5-5", "simple", None
    )
    harness.work()
    again, summary = run.features.get(), Summary(run)
    assert (again.state, again.current.base, harness.repo.tip()) == (
        "closed",
        original.current.base,
        tip,
    )
    assert (summary.total.rounds, summary.original.rounds, summary.total.passed.count) == (2, 1, 1)
    assert model.generator.requests[-1]["model"] == again.current.maker_name == "claude-haiku-5-5"
