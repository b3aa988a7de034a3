import pytest

from reviews.evaluator.agreement import Agreement, Share


@pytest.mark.parametrize(
    ("count", "total", "interval"), [(0, 5, (0, 43)), (6, 6, (61, 100)), (50, 100, (40, 60))]
)
def test_the_interval_is_wilson_s(count, total, interval):
    assert Share(count, total).interval == interval


def test_an_incomplete_sample_is_neither_agreed_nor_caught():
    pairs = [("fail", "incomplete"), ("fail", "pass"), ("pass", "fail"), ("pass", "pass")]
    assert Agreement.of(pairs) == Agreement(
        Share(1, 4), Share(1, 1), Share(1, 2), Share(1, 4), Share(0, 4)
    )


def test_a_sample_that_waits_for_a_confirmation_is_neither_missed_nor_blocked():
    agreement = Agreement.of([("fail", "confirm"), ("pass", "confirm"), ("pass", "pass")])

    assert agreement.to_confirm == Share(2, 3)
    assert agreement.missed_bad == Share(0, 0)
    assert agreement.blocked_good == Share(0, 1)
    assert agreement.incomplete == Share(0, 3)
