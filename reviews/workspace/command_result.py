"""What one command did on one tree."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from reviews.errors import Problem
from reviews.formats.coverage import Covered, parse_coverage
from reviews.formats.reports import parse_reports
from reviews.sandbox.base import NOMINAL
from reviews.sandbox.process import Outcome
from reviews.values import ReportedTest, TestOutcome
from reviews.workspace.recipe import COVERAGE, REPORT
from reviews.workspace.workspace import Workspace

_CANNOT_RUN = (126, 127)
_CRASHES = {
    128 + s: s.name for s in (signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV, signal.SIGBUS)
}
_MISSING_MODULE = re.compile(r"\S*python[\d.]*: No module named \S+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# In a folder of reports, runners also leave logs, pages and attachments.
_SUFFIXES = {REPORT: (".xml", ".trx"), COVERAGE: (".xml", ".info", ".lcov")}


@dataclass(frozen=True)
class CommandResult:
    command: str
    outcome: Outcome
    # If not, `command` and `outcome` are those of the set-up.
    is_set_up: bool = True
    tests: tuple[ReportedTest, ...] = ()
    coverage: dict[str, Covered] = field(default_factory=dict)
    # Why there is nothing to read where the command has a placeholder, by placeholder.
    unread: dict[str, str] = field(default_factory=dict)

    @classmethod
    def make(
        cls, workspace: Workspace, command: str, listener: Callable[[str], None] = lambda text: None
    ) -> "CommandResult":
        run = cls(command, workspace.run(command, listener=listener))
        for placeholder in (name for name in _SUFFIXES if name in command):
            try:
                run = _read(run, workspace, placeholder)
            except Problem as problem:
                run.unread[placeholder] = str(problem)
        return run

    @property
    def has_report(self) -> bool:
        return self.is_set_up and REPORT in self.command and REPORT not in self.unread

    @property
    def is_conclusive(self) -> bool:
        """A run that fails before any test may have met an outage, and is worth making again."""
        never_began = REPORT in self.command and not self.tests and not self.ok
        return self.is_set_up and not self.trouble and not never_began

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
        return f"$ {self.command}\n{self.output.rstrip()}\n[{self.outcome.summary}]\n"

    @property
    def trouble(self) -> str:
        """Why it gave no answer, which is neither a pass nor a failure."""
        code = self.outcome.exit_code
        if self.outcome.fault:
            return f"The command {self.outcome.fault}."
        if code in _CANNOT_RUN or (code and _MISSING_MODULE.fullmatch(self.last_line)):
            return f"A program is missing or cannot be run: {self.last_line}"
        return f"The command crashed ({_CRASHES[code]})." if code in _CRASHES else ""


def _read(run: CommandResult, workspace: Workspace, placeholder: str) -> CommandResult:
    documents = [
        content
        for path, content in workspace.written(placeholder).items()
        if path.parent == Path() or path.suffix.lower() in _SUFFIXES[placeholder]
    ]
    if not any(documents):
        raise Problem("Nothing was written there.")
    if placeholder == COVERAGE:
        paths = workspace.config.clone.files(workspace.checkout.commit)
        return replace(run, coverage=parse_coverage(documents, paths))

    def plain(text: str) -> str:
        """The same in every workspace, so that tests can be matched by name."""
        text = workspace.nominal(text).replace(f"{NOMINAL.work}/", "")
        return workspace.masked(_COLOUR.sub("", text))

    tests = (
        replace(
            t,
            group=plain(t.group),
            name=plain(t.name),
            message=plain(t.message),
            file=plain(t.file),
        )
        for t in parse_reports(documents)
    )
    return replace(run, tests=tuple(tests))
