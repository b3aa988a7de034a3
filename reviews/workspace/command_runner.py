"""Runs the commands of an evaluation, and caches their results, since suites take minutes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from reviews.sandbox.process import Outcome
from reviews.values import ReportedTest, TestOutcome, stable_key
from reviews.workspace.app import NotStarted, Server, running
from reviews.workspace.browser import Browser, browsing
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult
from reviews.workspace.opening import open_workspace
from reviews.workspace.workspace import Workspace, WorkspaceConfig

# Part of every cache key. Raise it when results are read differently, to discard cached ones.
VERSION = 1


class ResultCache(Protocol):
    """Keeps command results from one evaluation to the next."""

    def get(self, key: str) -> CommandResult | None: ...

    def put(self, key: str, run: CommandResult) -> None: ...


@dataclass(frozen=True)
class RetriedCommand:
    """A command's first run and, if that failed, its second."""

    first: CommandResult
    second: CommandResult | None = None

    @property
    def ok(self) -> bool:
        return self.first.ok or bool(self.second and self.second.ok)

    @property
    def tests(self) -> list[ReportedTest]:
        """The tests of both runs. A test counts as failed only if it passed in neither."""
        again = {test.id: test for test in self.second.tests} if self.second else {}
        merged = [_merge_attempts(test, again.pop(test.id, test)) for test in self.first.tests]
        return merged + list(again.values())  # The first run may have stopped at its failure.

    @property
    def failures(self) -> list[ReportedTest]:
        return [test for test in self.tests if test.ending is TestOutcome.FAILED]

    @property
    def log(self) -> str:
        if self.second is None:
            return self.first.log
        return f"{self.first.log}\nOnce more, in a fresh checkout:\n{self.second.log}"


def _merge_attempts(one: ReportedTest, other: ReportedTest) -> ReportedTest:
    failed = next((test for test in (one, other) if test.ending is TestOutcome.FAILED), None)
    if failed and (one.has_passed or other.has_passed):
        return replace(failed, ending=TestOutcome.FLAKY)
    return failed or one


class CommandRunner(ExitStack):
    def __init__(self, config: WorkspaceConfig, result_cache: ResultCache | None = None) -> None:
        super().__init__()
        self.config, self._result_cache = config, result_cache
        self._runs: dict[str, CommandResult] = {}
        self._apps: dict[str, Server | NotStarted] = {}
        self._browsers: dict[str, Browser] = {}
        self._shared: dict[str, tuple[Workspace, Outcome]] = {}

    def run(
        self,
        command: str,
        commit: str,
        overlay: Overlay | None = None,
        nth: int = 1,
        reads_history: bool = False,
    ) -> CommandResult:
        """Run a command on a commit, or return the cached result.

        The overlay is applied after set-up, so set-up installs what the commit itself asks for.
        `nth` numbers repeated runs, each of which is cached separately. Commits with the same tree
        share a result, unless `reads_history` is set.
        """
        subject = commit if reads_history else self.config.clone.tree(commit)
        overlay_files = sorted((overlay or {}).items())
        inputs = (self.setting, command, subject, overlay_files, nth)
        key = stable_key(*inputs)
        if key not in self._runs:
            stored = self._result_cache.get(key) if self._result_cache else None
            run = self._runs[key] = stored or self._execute(command, commit, overlay or {}, nth)
            if self._result_cache and not stored and run.is_conclusive:
                self._result_cache.put(key, run)
        return self._runs[key]

    @cached_property
    def setting(self) -> tuple[object, ...]:
        """The inputs that every result depends on, for use in cache keys.

        They include the content of copied files and the values of the worker's variables, which the
        recipe only names.
        """
        copied = [(name, source.read_bytes()) for name, source in self.config.files_to_copy()]
        return VERSION, self.config.recipe, copied, self.config.recipe.worker_variables()

    @property
    def has_met_trouble(self) -> bool:
        """Whether any result so far was inconclusive."""
        return not all(run.is_conclusive for run in self._runs.values())

    def run_with_retry(
        self, command: str, commit: str, overlay: Overlay | None = None
    ) -> RetriedCommand:
        first = self.run(command, commit, overlay)
        if first.ok or first.error or not first.is_set_up:
            return RetriedCommand(first)
        return RetriedCommand(first, self.run(command, commit, overlay, nth=2))

    def app(self, commit: str) -> Server:
        """Return the commit's app. It starts on first use, and runs until this runner closes."""
        if commit not in self._apps:
            try:
                self._apps[commit] = self.enter_context(running(self.config, commit))
            except NotStarted as error:
                self._apps[commit] = error
        if isinstance(app := self._apps[commit], NotStarted):
            raise app
        return app

    def browser(self, commit: str) -> Browser:
        if commit not in self._browsers:
            self._browsers[commit] = self.enter_context(browsing(self.config, self.app(commit)))
        return self._browsers[commit]

    def sets_up(self, commit: str) -> bool:
        """Whether the set-up command succeeds on a commit."""
        with self._workspace(commit, fresh=False) as (_, setup):
            return setup.ok

    def _execute(self, command: str, commit: str, overlay: Overlay, nth: int) -> CommandResult:
        # A rerun gets a fresh workspace, so that it cannot pass on what the first run left.
        with self._workspace(commit, fresh=bool(overlay) or nth > 1) as (workspace, setup):
            if not setup.ok:
                return CommandResult(self.config.recipe.setup, setup, is_set_up=False)
            if overlay:
                workspace.checkout.apply_overlay(overlay)
            return CommandResult.make(workspace, command)

    @contextmanager
    def _workspace(self, commit: str, fresh: bool) -> Iterator[tuple[Workspace, Outcome]]:
        if fresh:
            with open_workspace(self.config, commit) as workspace:
                yield workspace, workspace.set_up()
            return
        if not self._can_reuse_workspace(commit):
            workspace = self.enter_context(open_workspace(self.config, commit))
            self._shared[commit] = workspace, workspace.set_up()
        yield self._shared[commit]

    def _can_reuse_workspace(self, commit: str) -> bool:
        """Commands share a workspace until one of them changes the commit's files."""
        if commit not in self._shared:
            return False
        workspace, setup = self._shared[commit]
        return not setup.ok or workspace.checkout.snapshot() == self.config.clone.tree(commit)
