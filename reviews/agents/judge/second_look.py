"""Has a fresh context doubt each fault that was not reproduced, before that fails the work."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import BaseModel, Field

from reviews.agents.judge import task
from reviews.agents.judge.context import Claim, JudgeContext
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Speaker
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.text import storable
from reviews.values import Kind, Level


class Ruling(BaseModel):
    number: int = Field(description="The fault's number in the task")
    reason: str = Field(description="What you checked and found, in a sentence or two")
    stands: bool


class Rule(Tool[JudgeContext]):
    """Say of every fault whether it stands. This ends your work."""

    name: ClassVar[str] = "rule"
    final: ClassVar[bool] = True
    strict: ClassVar[bool] = True
    rulings: list[Ruling]

    def use(self, context: JudgeContext) -> str:
        doubtful = _doubtful(context)
        count = len(doubtful)
        if sorted(ruling.number for ruling in self.rulings) != list(range(1, count + 1)):
            raise Problem(f"Give one ruling for each fault, from 1 to {count}.")
        return "\n".join(
            f"{'Upheld' if ruling.stands else 'Not upheld'}: {doubtful[ruling.number - 1].finding}"
            f"\n  {ruling.reason}"
            for ruling in self.rulings
        )


def take(
    session: Session, context: JudgeContext, tools: Sequence[type[Tool[JudgeContext]]]
) -> None:
    """Turn each fault that does not survive into a note.

    If the look itself fails, the lines in question get an error, so they neither pass nor fail.
    """
    if not (doubtful := _doubtful(context)):
        return
    system = task.system(prompt("second_look"), context.brief)
    asked = task.for_second_look(context, doubtful, session.context_chars)
    session.transcript.begin(Speaker.HARNESS, "What was not reproduced gets a second look.")
    try:
        # A copy of the session has a clock of its own.
        final_call = run_agent(replace(session), system, asked, Toolbox([*tools, Rule], context))
    except Problem as problem:
        error = f"The judge reported a fault, but the second look at it failed. {problem}"
        context.unconfirmed = {claim.line_key: error for claim in doubtful}
        return
    assert isinstance(final_call, Rule)
    for ruling in final_call.rulings:
        claim, reason = doubtful[ruling.number - 1], storable(ruling.reason)
        if ruling.stands:
            claim.finding = replace(claim.finding, second_look=f"A second look upheld it. {reason}")
        else:
            said = f"A second look did not uphold it. {reason}"
            claim.finding = replace(claim.finding, second_look=said, level=Level.NOTE)


def _doubtful(context: JudgeContext) -> list[Claim]:
    """Return the faults that neither a command nor an earlier second look has settled.

    On a scored line, the score decides.
    """
    scored = {line.key for line in context.lines if line.kind is Kind.SCORED}
    return [
        claim
        for claim in context.claims
        if claim.finding.level is Level.FAULT and claim.line_key not in scored
        if not (claim.finding.is_proved or claim.finding.second_look)
    ]
