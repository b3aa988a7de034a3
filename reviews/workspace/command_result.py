"""The result of running one command on one tree, with the reports that it wrote."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from reviews.errors import Problem
from reviews.formats.coverage import parse_coverage
from reviews.formats.reports import parse_reports
from reviews.formats.summaries import tally
from reviews.sandbox.base import NOMINAL
from reviews.sandbox.process import Outcome
from reviews.secrecy import without_inline_values
from reviews.values import Covered, ReportedTest, TestOutcome
from reviews.workspace.recipe import COVERAGE, REPORT
from reviews.workspace.workspace import Workspace

_CANNOT_RUN_CODES = (126, 127)
_CRASH_CODES = {
    128 + s: s.name for s in (signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV, signal.SIGBUS)
}
_MISSING_MODULE = re.compile(r"\S*python[\d.]*: No module named \S+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The files to read from a folder of reports. Runners also leave logs and attachments there.
_REPORT_SUFFIXES = {REPORT: (".xml", ".trx"), COVERAGE: (".xml", ".info", ".lcov")}


@dataclass(frozen=True)
class CommandResult:
    command: str
    outcome: Outcome
    # False if set-up failed. Then `command` and `outcome` are those of the set-up command.
    is_set_up: bool = True
    tests: tuple[ReportedTest, ...] = ()
    coverage: dict[str, Covered] = field(default_factory=dict)
    # For each placeholder, such as {report}, whose file could not be read: the reason.
    unread: dict[str, str] = field(default_factory=dict)
    # The tracked files that set-up or the command changed, as from `altered_files`.
    altered: dict[str, str] = field(default_factory=dict)

    @classmethod
    def make(
        cls,
        workspace: Workspace,
        command: str,
        listener: Callable[[str], None] = lambda text: None,
        seconds: float | None = None,
        is_broken: bool = False,
    ) -> "CommandResult":
        """Run the command, and read the test and coverage reports that it writes.

        If the code `is_broken` on purpose, the runner is not waited for once it has printed that a
        test failed, unless it has a report to write. Mocha, for one, never exits while a failed
        test holds a port open.
        """
        outcome = workspace.run(
            command,
            listener=listener,
            seconds=seconds,
            env=_without_tracebacks(workspace) if is_broken else None,
            shows_result=_shows_failure if is_broken and REPORT not in command else None,
        )
        run = cls(command, outcome)
        for placeholder in (name for name in _REPORT_SUFFIXES if name in command):
            try:
                run = _with_report(run, workspace, placeholder)
            except Problem as problem:
                run.unread[placeholder] = str(problem)
        return run

    @property
    def has_report(self) -> bool:
        return self.is_set_up and REPORT in self.command and REPORT not in self.unread

    @property
    def is_conclusive(self) -> bool:
        """Whether the result says something about the code, and so may be cached.

        A run that failed before its first test may have met an outage, and is worth repeating.
        """
        never_began = REPORT in self.command and not self.tests and not self.ok
        return self.is_set_up and not self.error and not never_began

    @property
    def failures(self) -> list[ReportedTest]:
        return [test for test in self.tests if test.ending is TestOutcome.FAILED]

    @property
    def ok(self) -> bool:
        return self.outcome.ok and not self.failures

    @property
    def output(self) -> str:
        return _COLOUR.sub("", self.outcome.output)

    @property
    def last_line(self) -> str:
        return self.output.strip().rpartition("\n")[2].strip()[:300]

    @property
    def log(self) -> str:
        command = without_inline_values(self.command)
        return f"$ {command}\n{self.output.rstrip()}\n[{self.outcome.summary}]\n"

    @property
    def error(self) -> str:
        """Why the command neither passed nor failed, such as a crash. Empty if it did either."""
        code = self.outcome.exit_code
        if self.outcome.fault:
            return f"The command {self.outcome.fault}."
        if code in _CANNOT_RUN_CODES or (code and _MISSING_MODULE.fullmatch(self.last_line)):
            return f"A program is missing or cannot be run: {self.last_line}"
        return f"The command crashed ({_CRASH_CODES[code]})." if code in _CRASH_CODES else ""


def _without_tracebacks(workspace: Workspace) -> dict[str, str]:
    """Return variables that spare pytest the tracebacks, of which hundreds can take minutes."""
    own = workspace.config.recipe.environment().get("PYTEST_ADDOPTS", "")
    return {"PYTEST_ADDOPTS": f"{own} --tb=line"}


def _shows_failure(output: str) -> bool:
    counts = tally(_COLOUR.sub("", output))
    return bool(counts and counts.failed)


def _with_report(run: CommandResult, workspace: Workspace, placeholder: str) -> CommandResult:
    """Return the result with the tests or coverage that were written at a placeholder."""
    documents = {
        path: content
        for path, content in workspace.written(placeholder).items()
        if path.parent == Path() or path.suffix.lower() in _REPORT_SUFFIXES[placeholder]
    }
    if not any(documents.values()):
        raise Problem("Nothing was written there.")
    paths = workspace.config.clone.files(workspace.checkout.commit)
    if placeholder == COVERAGE:
        return replace(run, coverage=parse_coverage(documents, paths))

    def normalized(text: str) -> str:
        """Remove what differs between workspaces, so that tests can be matched by name."""
        text = workspace.with_nominal_paths(text).replace(f"{NOMINAL.work}/", "")
        return workspace.masked(_COLOUR.sub("", text))

    tests = (
        replace(
            t,
            group=normalized(t.group),
            name=normalized(t.name),
            message=normalized(t.message),
            file=normalized(t.file),
        )
        for t in parse_reports(documents, paths)
    )
    return replace(run, tests=tuple(tests))
