"""Command lines: run in one clean workspace, and read for what went wrong."""

import re
import signal
from contextlib import ExitStack
from functools import cached_property

from reviews.errors import Problem
from reviews.sandbox.process import Outcome
from reviews.values import Finding, Result, Status
from reviews.workspace.opening import open_workspace, sets_up, setup_fault
from reviews.workspace.workspace import Site, Workspace

_CANNOT_RUN = (126, 127)
_CRASHES = {
    128 + s: s.name for s in (signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV, signal.SIGBUS)
}
_MISSING_MODULE = re.compile(r"\S*python[\d.]*: No module named \S+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# How the common runners name a failed test, and count the rest. They only word the reason:
# the exit code decides.
_FAILED_TEST = re.compile(
    r"^ *(?:(?:FAILED|FAIL|ERROR):? (?!\()|--- FAIL: |not ok \d+ (?:- )?|[✖✘●] (?!failing))(.+)$"
    r"|^test (\S+) \.\.\. FAILED$",
    re.MULTILINE,
)
_COUNT = re.compile(r"Ran \d+ tests?|(?:\d+ (?:tests? )?(?:failed|pass(?:ed|ing)|skipped)(?:, )?)+")
_FAILURES_LISTED = 20


class CommandRunner(ExitStack):
    """Makes its workspace when the first command needs it."""

    def __init__(self, site: Site, base: str, head: str) -> None:
        super().__init__()
        self._site, self._base, self._head = site, base, head

    def run(self, command: str) -> Result:
        ready = self._ready
        return _result(command, ready.run(command)) if isinstance(ready, Workspace) else ready

    @cached_property
    def _ready(self) -> Workspace | Result:
        """The workspace, or else the result that every command gets."""
        try:
            workspace = self.enter_context(open_workspace(self._site, self._head))
            outcome = workspace.set_up()
            return workspace if outcome.ok else self._blame(outcome)
        except Problem as problem:
            return Result(Status.ERROR, str(problem))

    def _blame(self, setup: Outcome) -> Result:
        log = _log(self._site.recipe.setup, setup)
        if not setup.fault and self._base != self._head and sets_up(self._site, self._base):
            reason = f"Set-up works without this change, but with it {setup.summary}."
            return Result(Status.FAIL, reason, (Finding(reason, quote=setup.ending),), log)
        return Result(Status.ERROR, setup_fault(setup), log=log)


def _result(command: str, outcome: Outcome) -> Result:
    log, output = _log(command, outcome), _COLOUR.sub("", outcome.output)
    last = output.strip().rpartition("\n")[2].strip()[:300]
    count = next(reversed(_COUNT.findall(output)), "").rstrip(", ")
    if outcome.ok:
        return Result(Status.PASS, count or "The command exited with 0", log=log)
    if outcome.fault:
        return Result(Status.ERROR, f"The command {outcome.fault}.", log=log)
    if outcome.exit_code in _CANNOT_RUN or _MISSING_MODULE.fullmatch(last):
        return Result(Status.ERROR, f"A program is missing or cannot be run: {last}", log=log)
    if outcome.exit_code in _CRASHES:
        return Result(
            Status.ERROR, f"The command crashed ({_CRASHES[outcome.exit_code]}).", log=log
        )
    names = dict.fromkeys("".join(groups).strip()[:300] for groups in _FAILED_TEST.findall(output))
    findings = tuple(Finding(f"Failed: {name}") for name in list(names)[:_FAILURES_LISTED])
    detail = count if findings else last
    reason = f"The command {outcome.summary}" + (f": {detail}" if detail else ".")
    return Result(Status.FAIL, reason, findings, log)


def _log(command: str, outcome: Outcome) -> str:
    return f"$ {command}\n{_COLOUR.sub('', outcome.output).rstrip()}\n[{outcome.summary}]\n"
