"""Takes a case through its lines: checks, then commands, then people and the judge."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from reviews import limits
from reviews.agents.session import NO_KEY, Session, has_key
from reviews.checks import CHECKS
from reviews.checks.base import Subject
from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.evaluator.commands import CommandRunner
from reviews.evaluator.report import Report
from reviews.git.change import Change
from reviews.git.process import decode
from reviews.values import Kind, Line, Result, Status, clipped, plural
from reviews.workspace.workspace import Site

logger = logging.getLogger(__name__)

# Raise it when commands or the judge could give another result for the same inputs.
VERSION = 1
_CHEAPEST_FIRST = (Kind.CHECK, Kind.COMMAND, Kind.TEST, Kind.E2E)
_NOT_REUSED = (Status.ERROR, Status.WAIVED)


@dataclass(frozen=True)
class Checked:
    line: Line
    result: Result
    # A hash of all that the result depends on, if a later evaluation may reuse it.
    inputs: str = ""


@dataclass
class Evaluator:
    case: Case
    site: Site
    session: Session
    # An earlier result for the same inputs, if there is one to trust.
    recall: Callable[[str], Result | None] = lambda inputs: None

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that get a result."""
        return [line for line in self.case.lines if not self._why_left_out(line)]

    @cached_property
    def not_checked(self) -> list[str]:
        reasons = ((line, self._why_left_out(line)) for line in self.case.lines)
        return [f"{line.key}: {why}" for line, why in reasons if why]

    def report(self, on_result: Callable[[Checked], None] = lambda checked: None) -> Report:
        results = {}
        for checked in self._check_all():
            results[checked.line.key] = checked.result
            on_result(checked)
        return Report([(line, results[line.key]) for line in self.lines], self.not_checked)

    def _check_all(self) -> Iterator[Checked]:
        programs_hold = True
        with CommandRunner(self.site, self.case.base, self.case.head) as runner:
            for line in (ln for kind in _CHEAPEST_FIRST for ln in self.lines if ln.kind is kind):
                self.site.checkpoint()
                checked = self._check(line, partial(self._run_program, line, runner))
                programs_hold &= checked.result.status.holds
                yield checked
        for line in self.lines:
            if line.kind is Kind.PERSON:
                yield Checked(line, _as_answered(self.case.answers.get(line.key)))
            elif line.kind.asks_judge and not programs_hold:
                reason = "The judge is asked once the programs pass."
                yield Checked(line, Result(Status.NOT_RUN, reason))
            elif line.kind.asks_judge:
                yield self._check(line, partial(self._ask_judge, line))

    def _check(self, line: Line, run: Callable[[], Result]) -> Checked:
        if obstacle := self._obstacle(line):
            return Checked(line, Result(Status.NOT_RUN, f"Not run: {obstacle}."))
        inputs = hashlib.sha256(repr(self._inputs(line)).encode()).hexdigest()
        result = self._after_waivers(line, self.recall(inputs) or _attempt(run))
        return Checked(line, result, "" if result.status in _NOT_REUSED else inputs)

    def _run_program(self, line: Line, runner: CommandRunner) -> Result:
        if line.kind is Kind.CHECK:
            return CHECKS[line.check].run(self._subject)
        return runner.run(self.case.recipe.command_for(line))

    def _ask_judge(self, line: Line) -> Result:
        return self._judgement[line.key]

    @cached_property
    def _judgement(self) -> dict[str, Result]:
        """One conversation answers all the judge's lines, or fails for all of them."""
        from reviews.agents.judge import judge  # Brings in pydantic, which --static can spare.

        lines, case = [line for line in self.lines if line.kind.asks_judge], self.case
        try:
            return judge(
                self.session, self._subject.change, lines, case.feature, case.notes, self._spec
            )
        except Exception as error:
            return dict.fromkeys((line.key for line in lines), _as_error(error))

    def _after_waivers(self, line: Line, result: Result) -> Result:
        if not line.kind.waivable or result.status not in (Status.FAIL, Status.PENDING):
            return result
        waived = self.case.waived.get(line.key, ())
        left = [finding for finding in result.findings if finding.fingerprint not in waived]
        if result.findings and not left:
            reason = f"{plural(len(result.findings), 'finding')} waived by a person"
            return replace(result, status=Status.WAIVED, reason=reason)
        # What is still wrong comes first, and so becomes what to fix first.
        ordered = sorted(result.findings, key=lambda finding: finding.fingerprint in waived)
        return replace(result, findings=tuple(ordered))

    def _why_left_out(self, line: Line) -> str:
        if not line.enabled:
            return "it is switched off in the rubric"
        if self.case.static and (line.kind.runs_command or line.kind.asks_judge):
            return "a static evaluation runs nothing and asks no model"
        return self._obstacle(line) if line.default else ""

    def _obstacle(self, line: Line) -> str:
        if line.kind is Kind.CHECK:
            return CHECKS[line.check].obstacle(self._subject)
        if line.kind.runs_command and not self.case.recipe.command_for(line):
            return f"there is no {'test' if line.kind is Kind.TEST else 'end-to-end'} command"
        if line.kind.asks_judge and not has_key():
            return f"there is no model to judge it ({NO_KEY})"
        return ""

    def _inputs(self, line: Line) -> tuple[object, ...]:
        case = self.case
        if line.kind is Kind.CHECK:
            return (line.check, CHECKS[line.check].version, case.base, case.head, case.feature)
        if line.kind.runs_command:
            return (VERSION, case.recipe.command_for(line), case.recipe, case.base, case.head)
        asked = [other for other in self.lines if other.kind.asks_judge]
        subject = (case.base, case.head, case.feature, case.notes, self._spec)
        return (VERSION, line.key, asked, case.judge_model, subject)

    @cached_property
    def _subject(self) -> Subject:
        return Subject(Change(self.site.clone, self.case.base, self.case.head), self.case.feature)

    @cached_property
    def _spec(self) -> str:
        spec = self.site.clone.read(self.site.target or self.case.base, "SPEC.md") or b""
        return clipped(decode(spec), limits.JUDGE_DIFF_CHARS)


def _as_answered(answer: bool | None) -> Result:
    if answer is None:
        return Result(Status.PENDING, "Waits for a person to check it.")
    if answer:
        return Result(Status.PASS, "A person confirmed it.")
    return Result(Status.FAIL, "A person found that it does not hold.")


def _attempt(run: Callable[[], Result]) -> Result:
    started = time.monotonic()
    try:
        result = run()
    except Exception as error:
        result = _as_error(error)
    return replace(result, seconds=time.monotonic() - started)


def _as_error(error: Exception) -> Result:
    """No answer is not a pass, whatever the cause."""
    if isinstance(error, Problem):
        return Result(Status.ERROR, str(error))
    logger.error("A rubric line crashed", exc_info=error)
    return Result(Status.ERROR, f"The harness crashed while checking it: {error!r}")
