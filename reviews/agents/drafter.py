"""Drafts a rubric line from what a reviewer caught."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from reviews.agents import reading
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.text import storable
from reviews.values import Line


class Propose(Tool[reading.Reading]):
    """Give the line. This ends your work."""

    name: ClassVar[str] = "propose"
    final: ClassVar[bool] = True
    line: str = Field(description="One sentence that states what must hold")

    def use(self, context: reading.Reading) -> str:
        text = " ".join(storable(self.line).split())
        if not 10 <= len(text) <= 300:
            raise Problem("Give one sentence, of at most 300 characters.")
        return text


def draft_line(session: Session, change: Change, problem: str, lines: Sequence[Line]) -> str:
    context = reading.Reading(change, session.answer_chars)
    task = prompt(
        "drafter_task",
        problem=problem,
        lines="\n".join(f"- {line.text}" for line in lines if line.enabled),
        mark=change.head[:12],
        diff=context.initial_diff(session.context_chars),
    )
    final_call = run_agent(
        session, prompt("drafter"), task, Toolbox([*reading.TOOLS, Propose], context)
    )
    return final_call.use(context)
