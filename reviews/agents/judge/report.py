"""The tool with which the judge answers. It checks the report, and records what holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from reviews.agents.judge import citations
from reviews.agents.judge.citations import Quote
from reviews.agents.judge.context import NO_LINE, Claim, JudgeContext, LineAnswer
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.evidence import Citation, FollowUp, StepEvidence
from reviews.text import listed, storable
from reviews.values import CRITICAL, JUDGE_VIEW, JUDGED, Finding, Kind, Level, Line

_CITATIONS_A_STEP = 5
_QUOTE_IS_OLD = " (The quote is from an earlier round.)"


class Reported(Quote):
    problem: str = Field(description="What is wrong, in a sentence or two")
    level: Literal["fault", "confirm", "note"]
    command: str = Field("", description="For a fault: a command that fails because of it")
    shows: str = Field("", description="The span of that command's output that shows the fault")

    def claim(self, context: JudgeContext, line_key: str) -> Claim:
        is_critical = line_key == NO_LINE
        finding = Finding(
            ("Critical: " if is_critical else "") + storable(self.problem),
            self.path,
            quote=storable(self.quote).strip(),
            topic=CRITICAL if is_critical else JUDGED,
            level=Level(self.level),
        )
        command, shows = storable(self.command).strip(), storable(self.shows).strip()
        return Claim(line_key, citations.placed(context, finding), command, shows)


class Answer(BaseModel):
    key: str = Field(description="The line's key")
    findings: list[Reported]
    reason: str = Field(description="What you checked and concluded, in a sentence or two")
    score: Literal[1, 2, 3, 4, 5] | None = Field(None, description="For scored lines only")


class ChangeView(BaseModel):
    number: int = Field(description="The change's number in the task")
    reason: str = Field(description="What does or does not call for it, in one sentence")
    is_called_for: bool


class Step(BaseModel):
    number: int = Field(description="The step's number in the task")
    code: list[Quote] = Field(description="Where it is carried out. Empty if it is not")
    tests: list[Quote] = Field(description="Where a test checks it. Empty if none does")


class Recheck(BaseModel):
    id: str = Field(description='As in the task, such as "finding 1" or "flag 2"')
    reason: str = Field(description="What you saw in this round, in one sentence")
    is_fixed: bool


class Report(Tool[JudgeContext]):
    """Give your answers. This ends your work."""

    name: ClassVar[str] = "report"
    final: ClassVar[bool] = True
    strict: ClassVar[bool] = True
    critical_faults: list[Reported] = Field(description="Usually empty")
    answers: list[Answer]
    steps: list[Step] = Field([], description="One for each numbered step of the feature")
    changes: list[ChangeView] = Field([], description="One for each change to confirm, if any")
    earlier: list[Recheck] = Field([], description="One for each earlier finding and open flag")

    def use(self, context: JudgeContext) -> str:
        for line in context.lines:
            _keep_answer(context, line, [each for each in self.answers if each.key == line.key])
        if self.critical_faults:
            context.errors.pop(NO_LINE, None)
            _keep_findings(context, NO_LINE, self.critical_faults)
        mistakes = [
            *(f"{key or 'critical_faults'}: {error}" for key, error in context.errors.items()),
            *_keep_views(context, self.changes),
            *_keep_steps(context, self.steps),
            *_keep_follow_ups(context, self.earlier),
        ]
        if mistakes:
            advice = "\n".join(["Correct these, and send the whole report again.", *mistakes])
            context.send_back_once("mistakes", advice)
        context.left_unseen, context.left_unread = context.unseen(), context.unread()
        if context.left_unread:
            names = listed([file.path for file in context.left_unread], 100)
            advice = f"Read the whole diff of these, then report again: {names}"
            context.send_back_once("unread", advice)
        reasons = (f"{key}: {answer.reason}" for key, answer in context.answers.items())
        found = (f"{claim.finding.level}: {claim.finding}" for claim in context.claims)
        return "\n".join([*reasons, *found])


def _keep_answer(context: JudgeContext, line: Line, given: list[Answer]) -> None:
    context.errors.pop(line.key, None)
    if len(given) != 1:
        context.errors[line.key] = f"The judge gave this line {len(given)} answers, not one."
        return
    (answer,) = given
    context.answers[line.key] = LineAnswer(storable(answer.reason), answer.score)
    if line.kind is Kind.SCORED and answer.score is None:
        context.errors[line.key] = "The judge gave this line no score."
    _keep_findings(context, line.key, answer.findings)


def _keep_findings(context: JudgeContext, line_key: str, given: list[Reported]) -> None:
    claims = []
    for reported in given:
        is_note = Level(reported.level) is Level.NOTE
        if is_note and context.brief.earlier.was_judged:
            continue  # New nits in each round would keep a review from ever ending.
        try:
            claims.append(reported.claim(context, line_key))
        except Problem as problem:
            if not is_note:  # A note that does not hold is only left out.
                context.errors[line_key] = f"The judge's citation does not hold. {problem}"
    context.keep(claims)


def _keep_views(context: JudgeContext, views: list[ChangeView]) -> Iterator[str]:
    """Record each view in its change's group, as a fault if it objects. Yield the mistakes."""
    for view in views:
        if not 1 <= view.number <= len(context.brief.changes):
            yield f"changes: The task has no change {view.number} to confirm."
            continue
        change = context.brief.changes[view.number - 1]
        opening = "This is called for." if view.is_called_for else "This change was not asked for."
        finding = Finding(
            f"{opening} {storable(view.reason)}", change.path, change.line, change.side,
            digest=change.group, topic=JUDGE_VIEW, cause=change.group,
            level=Level.NOTE if view.is_called_for else Level.FAULT,
        )  # fmt: skip
        context.keep([Claim(NO_LINE, finding)])


def _keep_steps(context: JudgeContext, given: list[Step]) -> list[str]:
    """Record the citations that hold for each of the feature's steps, and return the mistakes."""
    by_number, mistakes, steps = {step.number: step for step in given}, [], []

    def checked(number: int, quotes: Sequence[Quote], as_test: bool) -> tuple[Citation, ...]:
        found = []
        for quote in quotes[:_CITATIONS_A_STEP]:
            try:
                found.append(citations.cited(context, quote, as_test))
            except Problem as problem:
                mistakes.append(f"step {number}: {problem}")
        return tuple(dict.fromkeys(found))

    for number, text in enumerate(context.brief.feature.steps if context.brief.feature else (), 1):
        if step := by_number.get(number):
            code, tests = checked(number, step.code, False), checked(number, step.tests, True)
            steps.append(StepEvidence(text, code, tests))
        else:
            steps.append(StepEvidence(text))
            mistakes.append(f"step {number}: It has no entry in steps.")
    context.steps = tuple(steps)
    return mistakes


def _keep_follow_ups(context: JudgeContext, given: list[Recheck]) -> list[str]:
    """Record what is fixed, and carry forward the findings that are not. Return the mistakes."""
    by_id = {" ".join(each.id.lower().split()): each for each in given}
    follow_ups, missing = [], []
    context.carried = []
    for number, claim in enumerate(context.earlier_claims, 1):
        if said := by_id.get(f"finding {number}"):
            is_fixed, reason = said.is_fixed, storable(said.reason)
        else:
            is_fixed, reason = False, "The judge did not say that it is fixed."
            missing.append(f"finding {number}")
        if is_fixed and claim.finding.reproduction:
            is_fixed, reason = False, "The judge took it for fixed, but its command still shows it."
        about = str(replace(claim.finding, line=None))  # That line was in an earlier round.
        follow_ups.append(FollowUp(about, is_fixed, reason))
        if not is_fixed:
            context.carried.append(replace(claim, finding=_placed_again(context, claim.finding)))
    for flag in context.brief.earlier.flags:
        if said := by_id.get(f"flag {flag.number}"):
            follow_ups.append(
                FollowUp(flag.text, said.is_fixed, storable(said.reason), flag.number)
            )
        else:
            missing.append(f"flag {flag.number}")
    context.follow_ups = tuple(follow_ups)
    return [f"earlier: Say whether {ident} is fixed." for ident in missing]


def _placed_again(context: JudgeContext, finding: Finding) -> Finding:
    """Return an earlier finding at the line where its quote is now.

    If the quote is gone, the code has changed, so a second look at a fault no longer counts.
    """
    with suppress(Problem):
        return citations.placed(context, finding)
    second_look = "" if finding.level is Level.FAULT else finding.second_look
    message = finding.message.removesuffix(_QUOTE_IS_OLD) + _QUOTE_IS_OLD
    return replace(finding, message=message, line=None, second_look=second_look)
