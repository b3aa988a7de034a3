"""Agreeing a contract: the generator proposes what "done" means, and the evaluator assesses it."""

from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents import reading
from reviews.agents.loop import run_agent
from reviews.agents.prompts import describe, prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.values import FeatureText, Terms, clipped, storable

_CRITERION_CHARS = 500


class Propose(Tool[reading.Reading]):
    """Propose the contract. This ends your work for now."""

    name: ClassVar[str] = "contract"
    final: ClassVar[bool] = True
    scope: str = Field(description="What you will build, and what you will leave out")
    criteria: list[str] = Field(description="Statements that will each be true once it is done")
    verification: str = Field(description="How someone else can see that they hold")
    files: list[str] = Field([], description="Paths or globs of the files that you will change")

    @property
    def terms(self) -> Terms:
        scope, verification = (
            _tidy(text, limits.TEXT_CHARS // 4) for text in (self.scope, self.verification)
        )
        criteria = tuple(" ".join(storable(each).split()) for each in self.criteria if each.strip())
        return Terms(scope, criteria, verification, tuple(map(storable, self.files[:100])))

    def use(self, context: reading.Reading) -> str:
        criteria = self.terms.criteria
        if not 1 <= len(criteria) <= limits.CONTRACT_CRITERIA:
            raise Problem(f"Give from 1 to {limits.CONTRACT_CRITERIA} criteria.")
        if max(map(len, criteria)) > _CRITERION_CHARS:
            raise Problem(f"Keep each criterion under {_CRITERION_CHARS} characters.")
        return str(self.terms)


class Assess(Tool[reading.Reading]):
    """Accept the contract, or send it back. This ends your work."""

    name: ClassVar[str] = "assess"
    final: ClassVar[bool] = True
    objections: list[str] = Field(description="What must change in it. With none, it is accepted")

    def use(self, context: reading.Reading) -> str:
        said = "\n".join(f"- {each.strip()}" for each in self.objections if each.strip())
        return _tidy(said, limits.TEXT_CHARS)


def propose(
    session: Session, base: reading.Reading, feature: FeatureText, last: tuple[Terms, str] | None
) -> Terms:
    """Have the generator propose a contract. `last` is a rejected one, with the objections."""
    again = prompt("contract_again", terms=last[0], objection=last[1]) if last else ""
    box = Toolbox([*reading.FILE_TOOLS, Propose], base)
    final_call = run_agent(session, prompt("contract"), _task(base, feature, again), box)
    assert isinstance(final_call, Propose)
    return final_call.terms


def assess(session: Session, base: reading.Reading, feature: FeatureText, terms: Terms) -> str:
    """Return the evaluator's objections to a contract, or "" if it accepts it."""
    task = _task(base, feature, f"# The proposed contract\n\n{terms}")
    box = Toolbox([*reading.FILE_TOOLS, Assess], base)
    return run_agent(session, prompt("assessor"), task, box).use(base)


def _task(base: reading.Reading, feature: FeatureText, more: str) -> str:
    files = f"The plan lets it change {', '.join(feature.files) or 'any file'}."
    parts = (f"# Feature {feature.id}", describe(feature), files, base.file_listing(), more)
    return "\n\n".join(filter(None, parts))


def _tidy(text: str, most: int) -> str:
    return clipped(storable(text).strip(), most)
