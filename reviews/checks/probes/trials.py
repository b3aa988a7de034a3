"""Runs the test command on an edited copy of a commit, and says whether the tests noticed."""

import math
import os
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
    # Whether the edits took effect only when they were made before set-up, as when that compiles.
    needs_set_up: bool = False


class Trials:
    def __init__(self, subject: CheckInput) -> None:
        assert subject.command_runner
        self.change, self.runner = subject.change, subject.command_runner
        self.command = self.runner.config.recipe.test

    def plain(self, commit: str) -> CommandResult:
        return self.runner.run(self.command, commit)

    def request(
        self,
        commit: str,
        edits: Iterable[Edit],
        before_set_up: bool = False,
        within: float = math.inf,
    ) -> Request:
        """Return a run with these edits, which may take `within` seconds at most."""
        clone = self.change.clone
        overlay = overlay_with(clone, edits)
        if before_set_up:
            tree = clone.with_entries(commit, {os.fsencode(k): v for k, v in overlay.items()})
            commit, overlay = clone.commit(tree, [commit], "Probe", timeless=True), {}
        return Request(self.command, commit, overlay, is_broken=True, seconds=within)

    def attempt(self, commit: str, sabotage: Sabotage) -> Trial:
        """Run the tests with the failures in. If they pass, set-up gets to see the failures too."""
        trial = self._attempt(commit, sabotage, before_set_up=False)
        if trial.is_green and self.runner.config.recipe.setup:
            return self._attempt(commit, sabotage, before_set_up=True)
        return trial

    def _attempt(self, commit: str, sabotage: Sabotage, before_set_up: bool) -> Trial:
        def run_with(disarmed: bool) -> CommandResult:
            return self.runner.result(self.request(commit, sabotage(disarmed), before_set_up))

        if self.is_green(run := run_with(False), commit):
            return Trial(run, is_green=True, shown=frozenset(), is_proof=False)
        printed = "\n".join([run.output, *(test.message for test in run.failures)])
        shown = frozenset(map(int, MESSAGE.findall(printed)))
        # A runner may hide its output. The same edit with nothing failing in it then has to pass.
        is_proof = run.is_set_up and (
            bool(shown) or (not run.error and self.is_green(run_with(True), commit))
        )
        return Trial(run, False, shown, is_proof, needs_set_up=before_set_up)

    def is_green(self, run: CommandResult, commit: str) -> bool:
        """Return whether a run is as good as the commit's own, which may have known failures."""
        if run.error or not run.is_set_up or (REPORT in self.command and not run.tests):
            return False
        if run.failures:
            known = {test.id for test in self.plain(commit).failures}
            return all(test.id in known for test in run.failures)
        counts = None if run.tests else tally(run.output)
        return run.ok and not (counts and counts.failed)
