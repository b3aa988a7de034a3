"""Says what a verdict rests on: which commands ran, and whether a judge read the change."""

from collections.abc import Sequence
from textwrap import shorten

from reviews.evaluator.case import Case
from reviews.evidence import JudgeReview
from reviews.secrecy import without_inline_values
from reviews.text import listed
from reviews.values import Line, Result, Status

_COMMAND_CHARS = 80
_ANSWERED = (Status.PASS, Status.FAIL, Status.WAIVED, Status.PENDING)


def basis_of(case: Case, results: Sequence[tuple[Line, Result]]) -> str:
    answered = [line for line, result in results if result.status in _ANSWERED]
    commands = dict.fromkeys(filter(None, map(case.recipe.command_for, answered)))
    ran = f"Ran {listed(list(map(_shown, commands)), 5)}." if commands else "No command was run."
    if any(line.kind.asks_judge for line in answered):
        return f"{ran} A judge ({case.judge_model}) read it{_gaps(results)}."
    return f"{ran} No judge read it."


def _gaps(results: Sequence[tuple[Line, Result]]) -> str:
    steps = JudgeReview.combined(result.review for _, result in results).steps
    numbers = [str(number) for number, step in enumerate(steps, 1) if step.has_neither]
    which = "steps" if len(numbers) > 1 else "step"
    return f", and found no code and no test for {which} {listed(numbers)}" if numbers else ""


def _shown(command: str) -> str:
    return f"“{shorten(without_inline_values(command), _COMMAND_CHARS, placeholder='…')}”"
