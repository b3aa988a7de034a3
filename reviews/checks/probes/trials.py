"""Runs the test command on an edited copy of a commit, and says whether the tests noticed."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reviews.checks.base import CheckInput
from reviews.checks.probes.failures import MESSAGE
from reviews.checks.probes.sources import Edit, overlay_with
from reviews.formats.summaries import tally
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import Request
from reviews.workspace.recipe import REPORT

# Given whether the failures are to be disarmed, it returns the edits that put them in.
Sabotage = Callable[[bool], Iterable[Edit]]


@dataclass(frozen=True)
class Trial:
    """What the tests did with failures put into the code."""

    run: CommandResult
    # Whether the test line would have passed.
    is_green: bool
    # The numbers of the failures whose messages were printed.
    shown: frozenset[int]
    # Whether the failures are what made it red. An edit that does not compile proves nothing.
    is_proof: bool


class Trials:
    def __init__(self, subject: CheckInput) -> None:
        assert subject.command_runner
        self.change, self.runner = subject.change, subject.command_runner
        self.command = self.runner.config.recipe.test

    def plain(self, commit: str) -> CommandResult:
        return self.runner.run(self.command, commit)

    def request(self, commit: str, edits: Iterable[Edit], within: float = math.inf) -> Request:
        """Return a run with these edits, which may take `within` seconds at most."""
        overlay = overlay_with(self.change.clone, edits)
        return Request(self.command, commit, overlay, is_broken=True, seconds=within)

    def attempt(self, commit: str, sabotage: Sabotage) -> Trial:
        run = self.runner.result(self.request(commit, sabotage(False)))
        if self.is_green(run, commit):
            return Trial(run, is_green=True, shown=frozenset(), is_proof=False)
        printed = "\n".join([run.output, *(test.message for test in run.failures)])
        shown = frozenset(map(int, MESSAGE.findall(printed)))
        # A runner may hide its output. The same edit with nothing failing in it then has to pass.
        is_proof = bool(shown) or (
            not run.error
            and self.is_green(self.runner.result(self.request(commit, sabotage(True))), commit)
        )
        return Trial(run, is_green=False, shown=shown, is_proof=is_proof)

    def is_green(self, run: CommandResult, commit: str) -> bool:
        """Return whether a run is as good as the commit's own, which may have known failures."""
        if run.error or not run.is_set_up or (REPORT in self.command and not run.tests):
            return False
        if run.failures:
            known = {test.id for test in self.plain(commit).failures}
            return all(test.id in known for test in run.failures)
        counts = None if run.tests else tally(run.output)
        return run.ok and not (counts and counts.failed)
