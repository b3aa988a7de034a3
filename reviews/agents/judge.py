"""The judge: a model that reads the frozen commit and answers the lines that no program can."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import indent
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from reviews import limits
from reviews.agents import browser_tools, reading
from reviews.agents.loop import run_agent
from reviews.agents.prompts import describe, prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.values import (
    JUDGE_VIEW,
    FeatureText,
    Finding,
    Kind,
    Level,
    Line,
    Result,
    Side,
    Status,
    ToolCall,
    clipped,
    listed,
    plural,
    storable,
)
from reviews.workspace.command_runner import CommandRunner

_CRITICAL = "Critical: "
_NOTHING_ASKED = "No feature text was given. Hold the change to what the builder's notes claim."


@dataclass(frozen=True)
class Brief:
    """What the judge is told about a change, besides the change itself."""

    feature: FeatureText | None = None
    spec: str = ""
    notes: str = ""
    trajectory: Sequence[ToolCall] = ()
    programs: Sequence[tuple[Line, Result]] = ()
    instructions: str = ""
    # Starts the app for the judge to use. None if the judge only reads.
    command_runner: CommandRunner | None = None
    # One finding for each change that a person has to confirm.
    changes: Sequence[Finding] = ()


@dataclass
class JudgeContext(reading.Reading):
    """Everything that the judge's tools can reach, and what it has reported so far."""

    lines: Sequence[Line]
    # Texts other than files that a failure may quote, by the name to cite, such as "(notes)".
    statements: dict[str, str]
    command_runner: CommandRunner | None = None
    changes: Sequence[Finding] = ()
    # The kinds of mistake for which the report was sent back. Each gets one chance of correction.
    sent_back: set[str] = field(default_factory=set)
    # Faults that the judge has reported once are kept, even if a corrected report leaves them out.
    critical: list[Finding] = field(default_factory=list)
    failures: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    views: dict[int, Finding] = field(default_factory=dict)
    miscited_critical: Result | None = None
    results: dict[str, Result] = field(default_factory=dict)

    @cached_property
    def app_session(self) -> browser_tools.AppSession:
        assert self.command_runner
        return browser_tools.AppSession(self.command_runner, self.change.head)

    def statement(self, name: str) -> str:
        is_app_output = name == "(app)" and self.command_runner
        return "\n".join(self.app_session.seen) if is_app_output else self.statements.get(name, "")

    def send_back_once(self, kind: str, advice: str) -> None:
        if kind not in self.sent_back:
            self.sent_back.add(kind)
            raise Problem(advice)


class Failure(BaseModel):
    path: str
    quote: str = Field(description="A short span of that file, copied exactly")
    problem: str = Field(description="What is wrong, in a sentence or two")


class Answer(BaseModel):
    key: str = Field(description="The line's key")
    failures: list[Failure]
    reason: str = Field(description="What you checked and concluded, in a sentence or two")
    score: Literal[1, 2, 3, 4, 5] | None = Field(None, description="For scored lines only")


class ChangeView(BaseModel):
    number: int = Field(description="The change's number in the task")
    reason: str = Field(description="What does or does not call for it, in one sentence")
    is_called_for: bool


class Report(Tool[JudgeContext]):
    """Give your answers. This ends your work."""

    name: ClassVar[str] = "report"
    final: ClassVar[bool] = True
    strict: ClassVar[bool] = True
    critical_faults: list[Failure] = Field(description="Usually empty")
    answers: list[Answer]
    changes: list[ChangeView] = Field([], description="One for each change to confirm, if any")

    def use(self, context: JudgeContext) -> str:
        results = {line.key: _line_result(context, line, self.answers) for line in context.lines}
        # A critical fault belongs to no line, so the first one carries it.
        first = context.lines[0].key
        if self.critical_faults:
            context.miscited_critical = None
        for fault in self.critical_faults:
            try:
                context.critical.append(_finding(context, fault, _CRITICAL))
            except Problem as problem:
                context.miscited_critical = _bad_citation(problem)
        results[first] = context.miscited_critical or results[first]
        faults = [f"{key}: {r.reason}" for key, r in results.items() if r.status is Status.ERROR]
        if faults:
            advice = "\n".join(["Correct these, and send the whole report again.", *faults])
            context.send_back_once("answers", advice)
        for view in self.changes:
            _keep_view(context, view)
        results = _hold_passes_if_unread(context, results)
        shared = [*context.critical, *context.views.values()]
        context.results = results | {first: _with_shared_findings(results[first], shared)}
        return "\n".join(f"{key}: {r.status}. {r.reason}" for key, r in context.results.items())


def judge(
    session: Session, change: Change, lines: Sequence[Line], brief: Brief
) -> dict[str, Result]:
    """Have the judge answer these lines, and return each one's result by its key."""
    files = "\n".join(f"{file.path} ({file.action})" for file in change.files)
    statements = {"(notes)": brief.notes or "(none)", "(spec)": brief.spec, "(files)": files}
    if any(line.is_about_trajectory for line in lines):
        calls = (f"round {call.round}: {call}" for call in brief.trajectory)
        statements["(trajectory)"] = clipped("\n".join(calls), limits.JUDGE_DIFF_CHARS // 2)
    context = JudgeContext(change, lines, statements, brief.command_runner, brief.changes)
    tools: list[type[Tool[JudgeContext]]] = [
        *reading.TOOLS,
        *(browser_tools.tools() if brief.command_runner else ()),
        Report,
    ]
    system = prompt("judge", means=prompt("judge_uses" if brief.command_runner else "judge_reads"))
    if brief.instructions:
        system += f"\n\nThe people who run this project add:\n\n{brief.instructions}"
    run_agent(session, system, _task(context, brief), Toolbox(tools, context))
    pictures = tuple(context.app_session.pictures) if brief.command_runner else ()
    return {key: replace(result, pictures=pictures) for key, result in context.results.items()}


def belongs_to_no_line(finding: Finding) -> bool:
    """Return whether a finding is a critical fault or a view of a change to confirm."""
    return finding.topic.startswith(_CRITICAL) or finding.topic == JUDGE_VIEW


def _keep_view(context: JudgeContext, view: ChangeView) -> None:
    """Record a view as a finding in its change's group: a fault if it objects, or else a note."""
    if not 1 <= view.number <= len(context.changes):
        advice = f"The task has no change {view.number} to confirm. Send the whole report again."
        context.send_back_once("changes", advice)
        return
    change, earlier = context.changes[view.number - 1], context.views.get(view.number)
    if earlier and earlier.level is Level.FAULT:
        return
    opening = "This is called for." if view.is_called_for else "This change was not asked for."
    context.views[view.number] = Finding(
        f"{opening} {storable(view.reason)}", change.path, change.line, change.side,
        digest=change.group, topic=JUDGE_VIEW, cause=change.group,
        level=Level.NOTE if view.is_called_for else Level.FAULT,
    )  # fmt: skip


def _with_shared_findings(own: Result, shared: list[Finding]) -> Result:
    """Add to a line's result the findings that belong to no line. A fault among them fails it."""
    faults = [finding for finding in shared if finding.level is Level.FAULT]
    if not faults:
        return replace(own, findings=(*own.findings, *shared))
    unanswered = [Finding(own.reason)] if own.status is Status.ERROR else []
    findings = _distinct([*faults, *own.findings, *unanswered, *shared])
    return replace(own, status=Status.FAIL, reason=findings[0].message, findings=findings)


def _task(context: JudgeContext, brief: Brief) -> str:
    # The tags include the head commit's id, so that no text inside can close them early. A commit
    # cannot contain its own id, and nor can notes that were written before it.
    mark = context.change.head[:12]

    def material(heading: str, tag: str, text: str) -> str:
        return f"# {heading}\n\n<{tag}-{mark}>\n{text.rstrip()}\n</{tag}-{mark}>" if text else ""

    diff, feature = context.initial_diff(), brief.feature
    unseen = [file.path for file in context.change.files if not context.has_seen(file)]
    statements = context.statements
    sections = (
        material("SPEC.md, from the target branch", "spec", brief.spec),
        material("What the programs found", "programs", "\n".join(_program_results(brief))),
        material("Changes to confirm", "changes", "\n".join(_changes(brief))),
        material("The builder's notes", "notes", statements["(notes)"]),
        material("Its tool calls", "trajectory", statements.get("(trajectory)", "")),
        material(
            "The changed files", "files", clipped(statements["(files)"], limits.JUDGE_DIFF_CHARS)
        ),
        material("The diff", "diff", diff),
        material("Left out above, to read with the diff tool", "unseen", listed(unseen, 500)),
    )
    return prompt(
        "judge_task",
        feature=describe(feature) if feature and feature.description else _NOTHING_ASKED,
        lines="\n".join(f"- {line.key}{_line_suffix(line)}: {line.text}" for line in context.lines),
        material="\n\n".join(filter(None, sections)),
    )


def _line_suffix(line: Line) -> str:
    if line.is_about_trajectory:
        return " (about the tool calls)"
    return " (scored)" if line.kind is Kind.SCORED else ""


def _program_results(brief: Brief) -> Iterator[str]:
    for line, result in brief.programs:
        yield f"- {line.text}: {result.status}. {result.reason}"
        yield from (f"  - {remark}" for remark in result.remarks)
        if result.status is Status.WAIVED:
            yield from (f"  - A person accepted: {finding}" for finding in result.findings[:20])


def _changes(brief: Brief) -> Iterator[str]:
    for number, change in enumerate(brief.changes, 1):
        yield f"{number}. {change}"
        if change.is_about_behaviour:
            yield indent(f"Before: {change.before}\nAfter: {change.after}", "   ")


def _distinct(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple({finding.fingerprint: finding for finding in findings}.values())


def _hold_passes_if_unread(context: JudgeContext, results: dict[str, Result]) -> dict[str, Result]:
    """Turn passes into pending results if the judge left part of the diff unread.

    The judge first gets one chance to read the rest. Failures are kept either way.
    """
    unread = context.unread()
    if not unread or not any(result.status is Status.PASS for result in results.values()):
        return results
    names = listed([file.path for file in unread], 100)
    context.send_back_once("unread", f"Read the whole diff of these, then report again: {names}")
    message = "The judge did not read all of this file's diff."
    findings = tuple(
        Finding(message, file.path, digest=file.digest, level=Level.CONFIRM) for file in unread
    )
    reason = f"The judge found nothing wrong, but left {plural(len(unread), 'file')} unread."
    return {
        key: replace(result, status=Status.PENDING, reason=reason, findings=findings)
        if result.status is Status.PASS
        else result
        for key, result in results.items()
    }


def _line_result(context: JudgeContext, line: Line, answers: list[Answer]) -> Result:
    """Work out a line's status from the failures and the score that the judge gave it."""
    given = [answer for answer in answers if answer.key == line.key]
    if len(given) != 1:
        return Result(Status.ERROR, f"The judge gave this line {len(given)} answers, not one.")
    (answer,) = given
    miscited = None
    for failure in answer.failures:
        try:
            context.failures[line.key].append(_finding(context, failure))
        except Problem as problem:
            miscited = _bad_citation(problem)
    if miscited:
        return miscited
    findings = _distinct(context.failures[line.key])
    reason = storable(answer.reason)
    if line.kind is not Kind.SCORED:
        return Result(Status.FAIL if findings else Status.PASS, reason, findings)
    if answer.score is None:
        return Result(Status.ERROR, "The judge gave this line no score.")
    if answer.score >= line.threshold:
        notes = tuple(replace(finding, level=Level.NOTE) for finding in findings)
        return Result(Status.PASS, reason, notes, score=answer.score)
    # If nothing is cited, the finding is tied to this commit, so a waiver applies to it alone.
    low = Finding(f"Scored {answer.score}, below {line.threshold:g}.", digest=context.change.head)
    return Result(Status.FAIL, reason, findings or (low,), score=answer.score)


def _bad_citation(problem: Problem) -> Result:
    return Result(Status.ERROR, storable(f"The judge's citation does not hold. {problem}"))


def _finding(context: JudgeContext, failure: Failure, prefix: str = "") -> Finding:
    """Turn a reported failure into a finding, or raise a Problem if its quote is not found.

    The quote is looked for in the candidate and then, in case it was removed, in the base.
    """
    change, quote = context.change, storable(failure.quote).strip()
    pattern = r"\s+".join(map(re.escape, quote.split()))
    message, topic = prefix + storable(failure.problem), f"{prefix}judged"
    if quote and re.search(pattern, context.statement(failure.path)):
        return Finding(message, quote=quote, digest=context.change.head, topic=topic)
    old_path = next((f.old_path for f in change.files if f.path == failure.path), failure.path)
    for side, commit, path in (
        (Side.NEW, change.head, failure.path),
        (Side.OLD, change.base, old_path),
    ):
        text = context.text(commit, path) if path in change.clone.files(commit) else ""
        if quote and (found := re.search(pattern, text)):
            line = text.count("\n", 0, found.start()) + 1
            return Finding(message, failure.path, line, side, quote, topic=topic)
    raise Problem(f"{failure.path} does not contain “{quote[:200]}”.")
