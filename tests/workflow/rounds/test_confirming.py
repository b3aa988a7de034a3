"""An intended change of behaviour is amber, and only a person can make it green."""

import re

import pytest

from reviews.evaluator.presets import READY_MADE
from reviews.values import Kind, Line
from reviews.workflow import decide
from tests.support.harness import statuses
from tests.support.model import report
from tests.support.sample import GOOD, RENAMED, SKIPPING

JUDGED = (READY_MADE["test-integrity"], Line("works", "It works", Kind.JUDGE))


def view(is_called_for):
    return report(
        changes=[{"number": 1, "reason": "See the name.", "is_called_for": is_called_for}]
    )


def test_merge_lists_the_changes_and_confirms_them_in_one_step(harness):
    feature = harness.submit(RENAMED)
    assert feature.current.verdict == "incomplete"
    assert feature.current.evaluation.to_confirm == 1

    with pytest.raises(decide.NeedsConfirmation, match=r"1 change to confirm.\n- tests/test_app"):
        decide.merge(feature, 1, harness.user)
    decide.merge(feature, 1, harness.user, confirm=True)
    harness.work()

    message = harness.repo.git("log", "-1", "--format=%B")
    assert "Verdict: pass" in message
    assert re.search(r"Confirmed: tests/test_app.py:2: .+ → .+", message)
    assert "Waived:" not in message
    assert "Verdict-Basis: Ran “sh check.sh”. No judge read it." in message


def test_a_confirmation_can_be_taken_back(harness):
    feature = harness.submit(RENAMED)
    ids = [group.id for group in feature.current.evaluation.report().to_confirm]
    decide.waive(feature, 1, harness.user, ids, "")
    harness.work()

    decide.take_back_waiver(feature, 1, harness.user, ids)
    harness.work()

    feature.refresh_from_db()
    assert feature.state == "in_review"
    assert feature.current.evaluation.to_confirm == 1
    assert "→" in feature.current.evaluation.first_to_confirm


def test_confirming_does_not_get_past_a_fault(harness):
    feature = harness.submit(SKIPPING)
    with pytest.raises(decide.NeedsReason):
        decide.merge(feature, 1, harness.user, confirm=True)


def test_a_confirmation_needs_no_reason_and_a_waiver_does(harness):
    for ident, files in (("amber", RENAMED), ("red", SKIPPING)):
        harness.submit(files, ident)
    amber, red = map(harness.feature, ("amber", "red"))

    decide.waive(amber, 1, harness.user, [amber.current.evaluation.report().groups[0].id], "")
    with pytest.raises(decide.Problem):
        decide.waive(red, 1, harness.user, [red.current.evaluation.report().groups[0].id], "")
    harness.work()

    assert harness.feature("amber").current.verdict == "pass"
    assert harness.feature("red").current.verdict == "fail"


@pytest.mark.parametrize(("is_called_for", "verdict"), [(True, "incomplete"), (False, "fail")])
def test_the_judge_can_fail_a_change_and_never_clear_one(harness, model, is_called_for, verdict):
    harness.use_rubric(*JUDGED)
    model.judge.will(view(is_called_for))
    round = harness.submit(RENAMED).current

    assert "Before: " in model.judge.tasks[0]
    assert round.verdict == verdict
    (group,) = round.evaluation.report().groups
    assert group.judge_view.endswith("See the name.")


@pytest.mark.parametrize(
    ("notes", "rounds"), [("Done", 2), ("Intended: tests/test_app.py has the new name", 1)]
)
def test_the_generator_is_asked_once_about_a_change_that_it_has_not_explained(
    harness, notes, rounds
):
    feature = harness.build(
        "sed -i \"s/'app'/'shop'/\" app.py tests/test_app.py; cat >task-$HARNESS_ROUND.txt; "
        f"mkdir -p harness; echo '{notes}' >harness/sprint-result.md"
    )
    assert feature.state == "in_review"
    assert feature.rounds.count() == rounds
    assert feature.current.evaluation.to_confirm == 1


@pytest.mark.parametrize(("command", "state"), [("true", "merged"), ("! ls greet.py", "in_review")])
def test_a_verdict_from_an_older_command_is_renewed_before_anything_lands(harness, command, state):
    harness.submit(GOOD)
    harness.configure(test_command=command)
    feature = harness.merge()
    assert feature.state == state
    assert feature.current.evaluation.case.recipe.test == command


def test_a_verdict_from_an_older_rubric_is_renewed_before_anything_lands(harness):
    harness.submit(GOOD)
    harness.use_rubric(Line("quiet", "It prints nothing", Kind.COMMAND, command="! ls greet.py"))
    feature = harness.merge()
    assert feature.state == "in_review"
    assert statuses(feature) == {"quiet": "fail"}


def test_with_no_test_command_there_is_no_pass(harness):
    harness.configure(test_command="")
    assert harness.submit(GOOD).current.verdict == "incomplete"
