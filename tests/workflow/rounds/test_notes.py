"""The notes on how strong the tests are come after the verdict, and have no say in it."""

import pytest

from reviews.evaluator.presets import READY_MADE
from reviews.models import Step
from tests.support.harness import result, statuses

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
