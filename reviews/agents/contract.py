"""Agreeing a contract: the generator proposes what "done" means, and the evaluator assesses it."""

from dataclasses import dataclass, replace
from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents import reading, repository_rules
from reviews.agents.loop import run_agent
from reviews.agents.prompts import describe, prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.text import clipped, storable
from reviews.values import FeatureText, Terms

_CRITERION_CHARS = 500


class Propose(Tool[reading.Reading]):
    """Propose the contract. This ends your work for now."""

    name: ClassVar[str] = "contract"
    final: ClassVar[bool] = True
    scope: str = Field(description="What you will build, and what you will leave out")
    criteria: list[str] = Field(description="Statements that will each be true once it is done")
    verification: str = Field(description="How someone else can see that they hold")
    files: list[str] = Field([], description="Paths or globs of the files that you will change")
    learned: str = Field(
        "", description="For yourself, when you build it: where things are, and how you will do it"
    )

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


@dataclass(frozen=True)
class Proposal:
    terms: Terms
    # What the generator wrote down for itself. The evaluator does not see it.
    learned: str
    objection: str = ""


@dataclass(frozen=True)
class Negotiation:
    """What both sides are given: the repository before the work, and the feature."""

    base: Change
    # The commit from which the repository's rules are read.
    target: str
    feature: FeatureText
    plan_path: str

    def propose(self, session: Session, rejected: Proposal | None) -> Proposal:
        again = prompt("contract_again", **vars(rejected)) if rejected else ""
        rules = repository_rules.for_builders(self.base.clone, self.target, session.context_chars)
        final_call = self._ask(session, "contract", Propose, rules, again)[0]
        assert isinstance(final_call, Propose)
        learned = _tidy(final_call.learned, limits.TEXT_CHARS)
        return Proposal(final_call.terms, learned or (rejected.learned if rejected else ""))

    def assess(self, session: Session, proposal: Proposal) -> Proposal:
        """Return the proposal with the evaluator's objections, which are none if it accepts it."""
        terms = f"# The proposed contract\n\n{proposal.terms}"
        rules = repository_rules.for_judge(self.base.clone, self.target, session.context_chars)
        return replace(proposal, objection=self._ask(session, "assessor", Assess, rules, terms)[1])

    def _ask(
        self, session: Session, system: str, ending: type[Tool[reading.Reading]], *more: str
    ) -> tuple[Tool[reading.Reading], str]:
        """Hold one conversation, and return its final call with that call's answer."""
        context, feature = reading.Reading(self.base, session.answer_chars), self.feature
        files = f"The plan lets it change {', '.join(feature.files) or 'any file'}."
        parts = (f"# Feature {feature.id}", describe(feature), files, context.file_listing())
        task = "\n\n".join(filter(None, [*parts, *more]))
        box = Toolbox([*reading.FILE_TOOLS, ending], context)
        final_call = run_agent(session, prompt(system, plan=self.plan_path), task, box)
        return final_call, final_call.use(context)


def _tidy(text: str, most: int) -> str:
    return clipped(storable(text).strip(), most)
