import pytest

from reviews.evaluator.presets import DEFAULT_LINES
from reviews.values import Kind, Line
from reviews.workflow import decide
from reviews.workflow.rounds import evaluate
from tests.support.harness import result, statuses, verdicts
from tests.support.model import report
from tests.support.sample import GOOD, SKIPPING, plan_with
from tests.support.waiting import eventually

RANDOM = "cat /proc/sys/kernel/random/uuid"


def waive_all(harness, feature, key):
    fingerprints = [finding.fingerprint for finding in result(feature, key).findings]
    decide.waive(feature, feature.current.number, harness.user, fingerprints, "Agreed")
    harness.work()
    return harness.feature()


def test_lines_are_stored_as_they_finish(harness, tmp_path):
    gate = tmp_path / "gate"
    gate.mkdir()
    harness.configure(mounts=str(gate), e2e_command=f"until test -e {gate}/open; do sleep .1; done")
    feature = harness.submit(GOOD, work=False)
    with harness.working():
        try:
            eventually(lambda: "unit-tests" in statuses(feature))
            assert verdicts(feature) == [""]
        finally:
            (gate / "open").touch()
    assert verdicts(feature) == ["pass"]


def test_a_waiver_reuses_the_programs_results_and_then_the_judge_is_asked(harness, model):
    harness.configure(test_command=RANDOM)
    feature = harness.submit(SKIPPING)
    log = result(feature, "unit-tests").log
    model.judge.will(report())
    feature = waive_all(harness, feature, "test-integrity")
    assert (verdicts(feature), statuses(feature)["goal-met"]) == (["pass"], "pass")
    assert result(feature, "unit-tests").log == log


def test_evaluate_again_runs_every_line_afresh(harness):
    harness.configure(test_command=RANDOM)
    log = result(harness.submit(GOOD), "unit-tests").log
    evaluate.again(harness.feature(), 1, harness.user)
    harness.work()
    assert result(harness.feature(), "unit-tests").log != log


def test_a_waiver_carries_to_later_rounds_only_for_the_same_finding(harness):
    waive_all(harness, harness.submit(SKIPPING), "test-integrity")
    harness.submit({"more.py": ""})
    assert verdicts(harness.submit({"tests/test_app.py": None})) == ["pass", "pass", "fail"]


def test_a_line_for_a_person_waits_in_review_for_their_answer(harness):
    harness.use_rubric(*DEFAULT_LINES, Line("tone", "It sounds friendly", Kind.PERSON))
    feature = harness.submit(GOOD)
    assert (feature.state, verdicts(feature)) == ("in_review", ["incomplete"])
    for holds, verdict in ((False, "fail"), (True, "pass")):
        decide.answer(feature, 1, harness.user, "tone", holds)
        harness.work()
        assert verdicts(feature) == [verdict]


def test_a_line_that_a_person_wrote_is_never_left_out(harness):
    harness.use_rubric(*DEFAULT_LINES, Line("kind", "It is kind", Kind.JUDGE))
    feature = harness.submit(GOOD)
    assert (statuses(feature)["kind"], verdicts(feature)) == ("not_run", ["incomplete"])
    assert "ANTHROPIC_API_KEY is not set" in feature.reason


def test_set_up_that_only_the_change_breaks_fails_the_change(harness):
    harness.configure(setup_command="test ! -e greet.py")
    outcome = result(harness.submit(GOOD), "unit-tests")
    assert (outcome.status, "works without this change" in outcome.reason) == ("fail", True)


def test_an_old_verdict_keeps_the_rubric_that_judged_it(harness):
    feature = harness.submit(GOOD)
    harness.use_rubric(Line("lint", "It is tidy", Kind.COMMAND, command="false"))
    assert verdicts(harness.submit({"more.py": ""})) == ["pass", "fail"]
    assert [round.evaluation.rubric.version for round in feature.rounds.all()] == [1, 2]


def test_a_waived_low_score_does_not_cover_other_code(harness, model):
    harness.use_rubric(Line("looks", "One look throughout", Kind.SCORED))
    model.judge.will(*[report(scores={"looks": 2})] * 2)
    waive_all(harness, harness.submit(GOOD), "looks")
    assert verdicts(harness.submit({"more.py": ""})) == ["pass", "fail"]


@pytest.mark.parametrize("before", [None, "[{,"])
def test_a_plan_that_the_candidate_brings_or_mends_cannot_carry_marks(harness, before):
    harness.repo.commit({"feature_list.json": before})
    feature = harness.submit(plan_with(1, passes=True), "plan")
    assert "marks “Say goodbye” as done" in feature.current.evaluation.fix_first
