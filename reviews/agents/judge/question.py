"""Has the judge answer a reviewer's question about some code. The answer is part of no verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents import reading
from reviews.agents.judge.citations import Quote, cited
from reviews.agents.loop import run_agent
from reviews.agents.prompts import describe, prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.evidence import Citation
from reviews.git.change import Change
from reviews.text import clipped, storable
from reviews.values import FeatureText

_CITATIONS = 10


@dataclass(frozen=True)
class Question:
    feature: FeatureText
    # Where the thread stands, and the lines or the finding that it is about.
    place: str
    quote: str
    # Each message of the thread, after its speaker's name. The last is the one to answer.
    conversation: Sequence[str]


class Reply(Tool[reading.Reading]):
    """Give your answer. This ends your work."""

    name: ClassVar[str] = "reply"
    final: ClassVar[bool] = True
    strict: ClassVar[bool] = True
    answer: str = Field(description="A few sentences of Markdown")
    citations: list[Quote] = Field(description="The candidate's code that the answer rests on")

    def checked_citations(self, context: reading.Reading) -> list[Citation]:
        return [cited(context, quote, as_test=False) for quote in self.citations]

    def use(self, context: reading.Reading) -> str:
        if not self.answer.strip():
            raise Problem("The answer is empty.")
        if len(self.citations) > _CITATIONS:
            raise Problem(f"Give at most {_CITATIONS} citations.")
        self.checked_citations(context)
        return clipped(storable(self.answer).strip(), limits.TEXT_CHARS)


def answer(session: Session, change: Change, question: Question) -> tuple[str, list[Citation]]:
    """Return the judge's answer and its citations. A quote that is not in the code is sent back."""
    context = reading.Reading(change, session.answer_chars)
    task = prompt(
        "question_task",
        mark=change.head[:12],
        feature=describe(question.feature),
        diff=context.initial_diff(session.context_chars),
        place=question.place or "the whole change",
        quote=question.quote,
        conversation=clipped("\n\n".join(question.conversation), session.context_chars // 4),
    )
    reply = run_agent(session, prompt("question"), task, Toolbox([*reading.TOOLS, Reply], context))
    assert isinstance(reply, Reply)
    return reply.use(context), reply.checked_citations(context)
