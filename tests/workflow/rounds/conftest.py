import pytest

from reviews.evaluator.presets import READY_MADE
from tests.support.people import person


@pytest.fixture
def team(harness):
    """The reviewers ann and bob, in a project whose verdicts are quick."""
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(no_sandbox=True)
    return person(harness, "reviewer", "ann"), person(harness, "reviewer", "bob")
