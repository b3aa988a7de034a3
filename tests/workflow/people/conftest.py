import pytest

from reviews.evaluator.presets import READY_MADE
from tests.support.sample import GOOD


@pytest.fixture
def submit(harness):
    """Submit a round whose verdict is quick, and return it."""
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(no_sandbox=True)
    return lambda files=GOOD, **options: harness.submit(files, **options).current
