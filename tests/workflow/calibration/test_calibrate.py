from dataclasses import replace

import pytest

from reviews import demo
from reviews.evaluator.presets import READY_MADE
from reviews.formats.rubric.reader import read_rubric
from reviews.models import Project, StoredRun
from reviews.values import Kind, Line, RubricText
from reviews.workflow import decide, runner
from reviews.workflow import demo as demo_project
from reviews.workflow.calibration import calibrate, lessons
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import CalibrateJob
from reviews.workflow.people import accounts
from reviews.workflow.rounds import rubrics
from reviews.workspace.files import remove_tree
from tests.support.harness import Harness
from tests.support.model import Reply, call, failure, report
from tests.support.sample import BROKEN, GOOD, RENAMED, SKIPPING

TESTS, INTACT = READY_MADE["unit-tests"], READY_MADE["test-integrity"]
POLITE = Line("polite", "It greets politely", Kind.JUDGE)
RUDE = {"greet.py": "print('go away')\n"}
OBJECTS = report({"polite": [failure("greet.py", "print('go away')", "It is rude.")]})


def counts(calibration):
    counted = calibration.agreement().counts()
    return tuple(counted[name] for name in ("agreed", "missed_bad", "blocked_good", "incomplete"))


def test_a_sample_that_waits_for_a_confirmation_is_neither_missed_nor_blocked(harness):
    for expect in ("pass", "fail"):
        harness.sample(RENAMED, expect)
    calibration = harness.calibrate()
    assert counts(calibration) == (0, 0, 0, 0)
    assert calibration.agreement().to_confirm.count == 2


def test_missed_blocked_and_incomplete_are_counted_apart(harness):
    harness.use_rubric(TESTS)
    for files, expect in ((GOOD, "pass"), (SKIPPING, "fail"), (BROKEN, "fail"), (BROKEN, "pass")):
        harness.sample(files, expect)
    assert counts(harness.calibrate()) == (2, 1, 1, 0)
    assert counts(harness.calibrate(TESTS, INTACT)) == (3, 0, 1, 0)
    assert counts(harness.calibrate(TESTS, POLITE)) == (1, 0, 1, 2)


def test_editing_one_line_runs_that_line_alone(harness, tmp_path):
    harness.configure(no_sandbox=True)
    log = tmp_path / "ran"
    first, second, edited = (
        Line(w[0], w, Kind.COMMAND, command=f"echo {w} >> {log}") for w in ("a", "b", "b2")
    )
    harness.use_rubric(INTACT)
    harness.sample(GOOD, "pass")
    harness.calibrate(first, second)
    harness.calibrate(first, edited)
    assert log.read_text().split() == ["a", "b", "b2"]


def test_a_sample_outlives_its_history_its_feature_s_text_and_the_clone(harness):
    sample = harness.sample(BROKEN, "fail", "greet")
    harness.repo.git("checkout", "-q", "--orphan", "fresh")
    harness.repo.commit({"feature_list.json": '[{"id": "greet", "description": "Other"}]'})
    harness.repo.git("branch", "-D", "greet")
    harness.repo.git("branch", "-M", "main")
    remove_tree(clones.cache_folder(harness.project))
    StoredRun.objects.all().delete()
    harness.refresh()
    [outcome] = harness.calibrate().outcomes.filter(sample=sample)
    assert outcome.statuses["unit-tests"] == "fail"
    assert outcome.evaluation.case.feature.description == "Greet the user"


def test_a_waiver_does_not_count_for_the_evaluator(harness):
    harness.use_rubric(INTACT)
    feature = harness.sample(SKIPPING, "pass", "greet").round.feature
    [finding] = feature.current.evaluation.results.get().findings.all()
    decide.waive(feature, 1, harness.user, [finding.fingerprint], "Intended.")
    assert counts(harness.calibrate()) == (0, 0, 1, 0)


def test_a_stopped_calibration_goes_on_where_it_was(harness):
    harness.sample(GOOD, "pass")
    calibration = calibrate.request(Proposal(harness.project.rubric), harness.user)
    calibrate.stop(calibration)
    harness.work()
    assert not calibration.outcomes.exists()
    assert calibrate.start(calibration, harness.user) == calibrate.start(calibration, harness.user)
    harness.work()
    assert counts(calibration) == (1, 0, 0, 0)


class TestTheJudge:
    @pytest.fixture(autouse=True)
    def rude(self, harness, model):
        harness.use_rubric(TESTS)
        return harness.sample(RUDE, "fail")

    def test_its_answers_are_paid_for_once(self, harness, model):
        draft = rubrics.draft(harness.project, RubricText((TESTS, POLITE)), harness.user, 2)
        assert Proposal(draft).estimate() > 0
        model.judge.will(OBJECTS)
        first = harness.calibrate(TESTS, POLITE)
        assert Proposal(draft).estimate() == 0 < Proposal(draft, "another").estimate()
        second = harness.calibrate(TESTS, INTACT, POLITE)
        assert counts(first) == counts(second) == (1, 0, 0, 0)
        assert second.job.dollars == 0 < first.job.dollars == second.dollars

    def test_it_can_be_asked_again_and_as_another_model(self, harness, model):
        model.judge.will(OBJECTS, report())
        calibration = harness.calibrate(POLITE, judge_model="another", draws=2)
        assert [o.verdict for o in calibration.outcomes.order_by("draw")] == ["fail", "pass"]
        assert {request["model"] for request in model.judge.requests} == {"another"}
        assert calibrate.publish(calibration, harness.user).judge_model == "another"

    def test_a_critical_fault_does_not_go_with_the_line_that_carried_it(self, harness, model):
        critical = report(critical=[failure("greet.py", "go away")])
        model.judge.will(critical, critical)
        for lines in [(replace(POLITE, key="a", text="First"), POLITE)] * 2 + [(POLITE,)]:
            assert counts(harness.calibrate(*lines)) == (1, 0, 0, 0)

    def test_it_is_given_the_rubric_s_instructions(self, harness, model):
        rubrics.save(harness.project, RubricText((POLITE,), "Mind the tone."), harness.user, 2)
        model.judge.will(OBJECTS)
        harness.calibrate()
        assert "Mind the tone." in str(model.judge.requests[0])

    def test_its_refusal_is_incomplete_and_vouches_for_nothing(self, harness, model):
        model.judge.will(Reply("No.", stop_reason="refusal"))
        calibration = harness.calibrate(POLITE)
        assert (counts(calibration), calibration.judge) == ((0, 0, 0, 1), "")

    def test_it_drafts_a_line_from_a_flag_which_is_then_tried(self, harness, model, client, rude):
        decide.request_changes(rude.round.feature, 1, harness.user, "That is rude.")
        model.drafter.will(call("propose", line="Polite\nwords only"))
        model.judge.will(report({"polite-words-only": [failure("greet.py", "go away")]}))
        _, job = lessons.learn_from(rude.round, harness.user)
        harness.work()
        assert "That is rude." in model.drafter.tasks[0]
        client.force_login(harness.user)
        assert "It catches" in client.get(job.get_absolute_url(), follow=True).text
        assert harness.project.rubric.lines == (TESTS,)


@pytest.mark.slow
def test_in_the_demo_each_of_five_lines_catches_its_own_sample(
    transactional_db, settings, tmp_path
):
    settings.DATA_FOLDER = tmp_path
    project, owner = demo_project.install(), accounts.owner()

    def replayed(text):
        draft = rubrics.draft(Project.objects.get(), text, owner, 1)
        calibration = calibrate.prepare(Proposal(draft), owner)
        runner.run_here(CalibrateJob(calibration.pk), project)
        failed = calibration.outcomes.filter(verdict="fail")
        return calibration, set(failed.values_list("sample__round__branch", flat=True))

    vague = read_rubric((project.origin.path / "evaluator/rubric.md").read_bytes()).text
    assert replayed(vague)[1] == set()
    lines, caught = (), set()
    for branch in (branch for branch in demo.BRANCHES if branch.fails):
        lines, caught = (*lines, READY_MADE[branch.fails.split()[0]]), caught | {branch.name}
        calibration, failed = replayed(RubricText(lines))
        assert failed == caught
    assert counts(calibration) == (6, 0, 0, 0)


@pytest.mark.slow
def test_each_sample_of_the_demo_has_one_finding_for_its_one_cause(
    transactional_db, settings, tmp_path
):
    settings.DATA_FOLDER = tmp_path
    project = demo_project.install()
    Harness.work()

    for branch in demo.BRANCHES:
        report = project.features.get(ident=branch.name).current.evaluation.report()
        failed = {line.key for line, result in report.results if result.status == "fail"}
        objections = [group for group in report.groups if group.level != "note"]
        assert failed == set(branch.fails.split()), branch.name
        assert len(objections) <= 1, objections
    # The last branch is the one with hollow tests.
    assert len(report.groups) >= 4


def test_another_effort_is_another_judge(harness, model):
    model.judge.otherwise = report()
    harness.sample(GOOD, "pass")
    usual = harness.calibrate()
    harness.configure(judge_effort="low")
    lower = harness.calibrate()
    assert usual.judge != lower.judge
    assert usual.judge_setting != lower.judge_setting
    assert model.judge.requests[-1]["output_config"] == {"effort": "low"}
