from pathlib import Path

import pytest

from reviews.evaluator.advice import is_vague, program_for
from reviews.evaluator.presets import READY_MADE
from reviews.formats.rubric.reader import read_rubric


def texts(name):
    data = (Path(__file__).parents[1] / f"samples/rubrics/{name}.md").read_bytes()
    return [line.text for line in read_rubric(data).text.lines]


@pytest.mark.parametrize("text", ["Looks good!", "It's high-quality code", *texts("vague")])
def test_a_line_that_names_nothing_is_vague(text):
    assert is_vague(text)


def test_one_that_names_something_is_not():
    named = [*texts("bullets"), *(line.text for line in READY_MADE.values()), "Работает без сети"]
    assert not list(filter(is_vague, named))


@pytest.mark.parametrize(
    ("text", "checker"),
    [
        ("You skipped a test", "test-integrity"),
        ("The whole suite is green", "test"),
        ("No unrelated files", "scope"),
        ("mypy has nothing to say", "command"),
        ("Reject if: A test fails", "test"),
        ("Nothing outside the task is edited", "scope"),
        ("Run `npm run lint` first", "command"),
        ("Reject if: `grep TODO` succeeds", None),
        ("Every error names its cause", None),
    ],
)
def test_a_program_is_offered_where_there_is_one(text, checker):
    assert getattr(program_for(text), "checker", None) == checker
