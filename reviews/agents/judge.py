"""The judge: a model that reads the frozen commit and answers the lines that no program can."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from reviews import limits
from reviews.agents.loop import run_agent
from reviews.agents.prompts import describe, prompt
from reviews.agents.session import Session
from reviews.agents.tools import Tool, page
from reviews.errors import Problem
from reviews.formats.paths import matcher
from reviews.git.change import Change
from reviews.git.process import decode
from reviews.values import FeatureText, Finding, Kind, Line, Result, Side, Status, storable

_NOTHING_ASKED = "No feature text was given. Hold the change to what the builder's notes claim."


@dataclass
class Hearing:
    """The judge's whole world. It reads git objects, so there is nothing that it could change."""

    change: Change
    lines: Sequence[Line]
    sent_back: bool = False
    # Once named, these stand, whatever a corrected report says.
    critical: list[Finding] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)

    def text(self, commit: str, path: str) -> str:
        entry = self.change.clone.files(commit).get(path)
        if entry is None:
            raise Problem(f"There is no file {path}.")
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Problem(f"{path} is larger than {limits.SOURCE_FILE_BYTES // limits.MB} MB.")
        return decode(self.change.clone.content(entry))


class Read(Tool[Hearing]):
    """Read a file of the candidate, with line numbers."""

    name: ClassVar[str] = "read"
    path: str
    first_line: int = 1

    @property
    def subject(self) -> str:
        return self.path

    def use(self, context: Hearing) -> str:
        return page(context.text(context.change.head, self.path), self.first_line)


class Diff(Tool[Hearing]):
    """Read the diff of one changed file."""

    name: ClassVar[str] = "diff"
    path: str
    first_line: int = Field(1, description="A line of the diff, to go on with a long one")

    @property
    def subject(self) -> str:
        return self.path

    def use(self, context: Hearing) -> str:
        file = next((file for file in context.change.files if file.path == self.path), None)
        if file is None:
            raise Problem(f"{self.path} is not among the changed files.")
        return page(decode(context.change.patch(file.old_path, file.path)), self.first_line)


class ListFiles(Tool[Hearing]):
    """List the candidate's files that match a glob, as in .gitignore."""

    name: ClassVar[str] = "list"
    glob: str = "*"

    @property
    def subject(self) -> str:
        return self.glob

    def use(self, context: Hearing) -> str:
        paths = context.change.clone.files(context.change.head)
        return "\n".join(filter(matcher([self.glob]), paths)) or "No file matches."


class Search(Tool[Hearing]):
    """Search the candidate's files for an extended regular expression."""

    name: ClassVar[str] = "search"
    pattern: str

    @property
    def subject(self) -> str:
        return self.pattern

    def use(self, context: Hearing) -> str:
        head, pattern = context.change.head, storable(self.pattern)
        found = context.change.clone.git("grep", "-nIE", "-e", pattern, head, "--", check=False)
        if found.status > 1:
            raise Problem(found.error)
        return found.text.replace(f"{head}:", "") or "Nothing matches."


class Failure(BaseModel):
    path: str
    quote: str = Field(description="A short span of that file, copied exactly")
    problem: str = Field(description="What is wrong, in a sentence or two")


class Answer(BaseModel):
    key: str = Field(description="The line's key")
    failures: list[Failure]
    reason: str = Field(description="What you checked and concluded, in a sentence or two")
    score: Literal[1, 2, 3, 4, 5] | None = Field(None, description="For scored lines only")


class Report(Tool[Hearing]):
    """Give your answers. This ends your work."""

    name: ClassVar[str] = "report"
    final: ClassVar[bool] = True
    strict: ClassVar[bool] = True
    critical_faults: list[Failure] = Field(description="Usually empty")
    answers: list[Answer]

    def use(self, context: Hearing) -> str:
        results = {line.key: _result(context, line, self.answers) for line in context.lines}
        # A critical fault belongs to no line, so the first one carries it.
        first = context.lines[0].key
        for fault in self.critical_faults:
            try:
                context.critical.append(_finding(context, fault, "Critical: "))
            except Problem as problem:
                results[first] = _miscited(problem)
        faults = [f"{key}: {r.reason}" for key, r in results.items() if r.status is Status.ERROR]
        if faults and not context.sent_back:
            context.sent_back = True
            raise Problem("\n".join(["Correct these, and send the whole report again.", *faults]))
        if context.critical:
            findings = tuple(dict.fromkeys([*context.critical, *results[first].findings]))
            results[first] = replace(
                results[first], status=Status.FAIL, reason=findings[0].message, findings=findings
            )
        context.results = results
        return "\n".join(f"{key}: {r.status}. {r.reason}" for key, r in results.items())


def judge(
    session: Session,
    change: Change,
    lines: Sequence[Line],
    feature: FeatureText | None,
    notes: str,
    spec: str,
) -> dict[str, Result]:
    hearing = Hearing(change, lines)
    task = prompt(
        "judge_task",
        feature=describe(feature) if feature and feature.description else _NOTHING_ASKED,
        spec=f"SPEC.md, from the target branch:\n\n<spec>\n{spec}\n</spec>" if spec else "",
        lines="\n".join(
            f"- {line.key}{' (scored)' * (line.kind is Kind.SCORED)}: {line.text}" for line in lines
        ),
        notes=notes.replace("</notes>", "<\\/notes>") or "(none)",
        files="\n".join(f"- {file.path} ({file.action})" for file in change.files),
        diff=_diff(change),
    )
    tools: list[type[Tool[Hearing]]] = [Read, Diff, ListFiles, Search, Report]
    run_agent(session, prompt("judge"), task, tools, hearing)
    return hearing.results


def _diff(change: Change) -> str:
    patch = decode(change.patch())
    if len(patch) > limits.JUDGE_DIFF_CHARS:
        return "The diff is too long to show here. Read it file by file with the diff tool."
    return f"<diff>\n{patch}</diff>"


def _result(hearing: Hearing, line: Line, answers: list[Answer]) -> Result:
    """Code decides the status. The judge only supplies failures and scores."""
    given = [answer for answer in answers if answer.key == line.key]
    if len(given) != 1:
        return Result(Status.ERROR, f"The judge gave this line {len(given)} answers, not one.")
    (answer,) = given
    try:
        findings = tuple(_finding(hearing, failure) for failure in answer.failures)
    except Problem as problem:
        return _miscited(problem)
    reason = storable(answer.reason)
    if line.kind is not Kind.SCORED:
        return Result(Status.FAIL if findings else Status.PASS, reason, findings)
    if answer.score is None:
        return Result(Status.ERROR, "The judge gave this line no score.")
    if answer.score >= line.threshold:
        return Result(Status.PASS, reason, findings, score=answer.score)
    # With nothing cited, the evidence is the whole change, and a waiver holds for that alone.
    low = Finding(f"Scored {answer.score}, below {line.threshold:g}.", digest=hearing.change.head)
    return Result(Status.FAIL, reason, findings or (low,), score=answer.score)


def _miscited(problem: Problem) -> Result:
    return Result(Status.ERROR, storable(f"The judge's citation does not hold. {problem}"))


def _finding(hearing: Hearing, failure: Failure, prefix: str = "") -> Finding:
    """Find the quote in the candidate or, for something that it removed, in the base."""
    change, quote = hearing.change, storable(failure.quote).strip()
    pattern = r"\s+".join(map(re.escape, quote.split()))
    old_path = next((f.old_path for f in change.files if f.path == failure.path), failure.path)
    for side, commit, path in (
        (Side.NEW, change.head, failure.path),
        (Side.OLD, change.base, old_path),
    ):
        text = hearing.text(commit, path) if path in change.clone.files(commit) else ""
        if quote and (found := re.search(pattern, text)):
            line = text.count("\n", 0, found.start()) + 1
            return Finding(prefix + storable(failure.problem), failure.path, line, side, quote)
    raise Problem(f"{failure.path} does not contain “{quote[:200]}”.")
