"""Lines that only note come after the verdict, and have no say in it."""

from dataclasses import replace

import pytest

from reviews.evaluator.presets import READY_MADE
from reviews.models import Evaluation, Step
from reviews.values import Kind, Line
from reviews.workflow import runner
from reviews.workflow.rounds import evaluate
from tests.support.harness import result, statuses
from tests.support.model import failure, report

UNTESTED = "def is_adult(age):\n    return age > 17\n"


@pytest.fixture(autouse=True)
def _rubric(harness):
    harness.use_rubric(READY_MADE["unit-tests"], READY_MADE["test-strength"])


def test_the_verdict_does_not_wait_for_the_notes(harness):
    harness.submit({"people.py": UNTESTED}, work=False)
    harness.work(until=Step.ADD_NOTES)
    feature = harness.feature()
    assert (feature.state, statuses(feature)) == ("in_review", {"unit-tests": "pass"})

    harness.work()
    feature = harness.feature()
    assert feature.current.verdict == "pass"
    assert [each.line for each in result(feature, "test-strength").findings] == [2]


def test_the_generator_hears_of_a_survivor_once(harness):
    command = "printf 'def is_adult(age):\\n    return age > 17\\n' >people.py"
    for _ in range(3):
        feature = harness.build(f"cat >task-$HARNESS_ROUND.txt; {command}")
    assert feature.current.number == 3
    harness.merge()
    told = ["With `>=` here" in harness.repo.show(f"task-{number}.txt") for number in (1, 2, 3)]
    assert told == [False, True, False]


def noting(key, kind, **settings):
    return Line(key, f"The {key} line holds", kind, only_notes=True, **settings)


def test_a_line_that_only_notes_decides_nothing_whatever_checks_it(harness, model):
    harness.use_rubric(
        READY_MADE["secrets"],
        noting("lint", Kind.COMMAND, command="false"),
        noting("size", Kind.CHECK, check="size", options={"lines": "1"}),
        noting("polite", Kind.JUDGE),
        noting("demo", Kind.PERSON),
    )
    model.judge.will(report({"polite": [failure("people.py", "age > 17", "Too curt.")]}))

    feature = harness.submit({"people.py": UNTESTED})

    found = feature.current.evaluation.report()
    assert feature.current.verdict == "pass"
    assert not found.objections
    assert {group.members[0][0].key: group.level for group in found.groups} == {
        "lint": "note",
        "size": "note",
        "polite": "note",
    }


def test_a_note_is_not_reused_as_a_pass_once_its_line_decides(harness):
    line = noting("size", Kind.CHECK, check="size", options={"lines": "1"})
    harness.use_rubric(READY_MADE["secrets"], line)
    feature = harness.submit({"people.py": UNTESTED})
    harness.use_rubric(replace(line, only_notes=False))

    job = evaluate.job_for(feature.current)
    runner.run_here(job, harness.project)

    assert Evaluation.objects.get(pk=job.evaluation_id).verdict == "fail"
