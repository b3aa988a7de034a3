from dataclasses import replace

import pytest

from reviews.evaluator.case import JudgeScope
from tests.support.evaluation import evaluate, line
from tests.support.model import report

AFTER = {"auth/login.py": "1\n2\n"}


def test_a_line_limited_to_other_paths_is_excused_and_named(repo):
    styles = replace(line("colour-tokens"), paths=("*.css",))
    outcome = evaluate(repo, {}, AFTER, styles, replace(line("size"), paths=("auth/",)))
    assert [checked.key for checked, _ in outcome.results] == ["size"]
    assert outcome.not_checked == ["colour-tokens: the change does not touch *.css"]
    assert outcome.verdict == "pass"


@pytest.mark.parametrize(
    ("scope", "is_judged"),
    [
        (JudgeScope(), True),
        (JudgeScope(paths=("auth/",), least_lines=50), True),
        (JudgeScope(paths=("pay/",), least_lines=2), True),
        (JudgeScope(paths=("pay/",), least_lines=3, percent=0), False),
        (JudgeScope(least_lines=3, percent=100), True),
    ],
)
def test_the_judge_can_be_kept_for_risky_large_or_sampled_changes(repo, model, scope, is_judged):
    model.judge.will(report())
    outcome = evaluate(repo, {}, AFTER, "size", "secure", judge_scope=scope)
    assert (outcome.verdict, bool(model.judge.requests)) == ("pass", is_judged)
    assert bool(outcome.not_checked) is not is_judged


def test_the_sample_is_about_the_share_asked_for():
    drawn = sum(not JudgeScope(percent=20, seed=str(n)).skip_reason(None) for n in range(1000))
    assert 160 < drawn < 240
