"""Runs the commands of an evaluation side by side, and caches their results."""

import math
import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from reviews import limits
from reviews.git.process import MissingContent
from reviews.values import ReportedTest, TestOutcome, stable_key
from reviews.workspace.app import NotStarted, Server, not_set_up, running_in
from reviews.workspace.browser import Browser, browsing
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.pool import WorkspacePool

# Part of every cache key. Raise it when results are read differently, to discard cached ones.
VERSION = 2
# Marks the key of a command that a model wrote.
_BY_AGENT = "agent "


class ResultCache(Protocol):
    """Keeps command results from one evaluation to the next."""

    def get(self, key: str, /) -> CommandResult | None: ...

    def put(self, key: str, run: CommandResult) -> None: ...


class MemoryCache(dict[str, CommandResult]):
    """A result cache that lasts as long as the process."""

    def put(self, key: str, run: CommandResult) -> None:
        self[key] = run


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


@dataclass(frozen=True)
class Request:
    """A command to run on a commit."""

    command: str
    commit: str
    # It is applied after set-up, so set-up installs what the commit itself asks for.
    overlay: Overlay = field(default_factory=dict)
    # Numbers repeated runs. Each is cached separately, and gets a workspace that nothing has used.
    nth: int = 1
    # Commits with the same tree share a result, unless this is set.
    reads_history: bool = False
    # Code that was broken on purpose may hang. It gets a few times as long as the real code took.
    is_broken: bool = False
    # A shorter limit than the project's. It is not part of the cache's key.
    seconds: float = math.inf
    # A model wrote the command. It can mount nothing, and its result is not stored.
    by_agent: bool = False


class _NoLongerWanted(BaseException):
    """Ends a command that was started ahead of need, when the evaluation is over."""


class CommandRunner(ExitStack):
    """Runs commands on worker threads. Call its methods from one thread only."""

    def __init__(
        self,
        config: WorkspaceConfig,
        result_cache: ResultCache | None = None,
        reuses_target: bool = True,
        afterwards: ExitStack | None = None,
    ) -> None:
        """Its workspaces are deleted when it closes, or else when `afterwards` does."""
        super().__init__()
        self.config = config
        self._result_cache = MemoryCache() if result_cache is None else result_cache
        self._runs: dict[str, CommandResult] = {}
        self._started: dict[str, Future[CommandResult]] = {}
        self._apps: dict[str, Server | NotStarted] = {}
        self._browsers: dict[str, Browser] = {}
        # The longest that each command has taken on code as it was committed.
        self._durations: dict[str, float] = {}
        self._is_closing = self._lacked_content = False
        self._pool = WorkspacePool(replace(config, checkpoint=self._checkpoint), reuses_target)
        self._threads = ThreadPoolExecutor(self.runs_at_once)
        (afterwards or self).callback(self._pool.close)
        self.callback(self._stop_all)

    @property
    def runs_at_once(self) -> int:
        if not self.config.recipe.keeps_commands_apart:
            return 1
        return min(os.cpu_count() or 1, limits.COMMANDS_AT_ONCE)

    def start(self, *requests: Request) -> None:
        """Begin these runs, as far as there is room. `result` then waits for one of them."""
        for request in requests:
            key = self._key(request)
            if key in self._runs or key in self._started:
                continue
            if not request.by_agent and (stored := self._result_cache.get(key)):
                self._runs[key] = stored
                if not (request.overlay or request.is_broken):
                    self._note_duration(stored)
            else:
                self._started[key] = self._threads.submit(self._execute, request)

    def result(self, request: Request) -> CommandResult:
        """Return a run's result, from the cache or by waiting for it."""
        self.start(request)
        key = self._key(request)
        if key in self._started:
            try:
                run = self._runs[key] = self._started.pop(key).result()
            except MissingContent:
                self._lacked_content = True
                raise
            if run.is_conclusive and not request.by_agent:
                self._result_cache.put(key, run)
        return self._runs[key]

    def run(self, command: str, commit: str, overlay: Overlay | None = None) -> CommandResult:
        return self.result(Request(command, commit, overlay or {}))

    def run_with_retry(
        self, command: str, commit: str, overlay: Overlay | None = None
    ) -> RetriedCommand:
        first = self.run(command, commit, overlay)
        if first.ok or first.error or not first.is_set_up:
            return RetriedCommand(first)
        return RetriedCommand(first, self.run_alone(Request(command, commit, overlay or {}, nth=2)))

    def run_alone(self, request: Request) -> CommandResult:
        """Run with nothing else beside it, so that no failure comes from sharing the machine."""
        self.cancel_waiting()
        wait(self._started.values())
        return self.result(request)

    def cancel_waiting(self) -> None:
        """Drop the runs that have not begun. Asking for the result of one starts it again."""
        self._started = {key: run for key, run in self._started.items() if not run.cancel()}

    @cached_property
    def cache_inputs(self) -> tuple[object, ...]:
        """The inputs that every result depends on, for use in cache keys."""
        return VERSION, self.config.recipe, *self.config.values_handed_in()

    @property
    def has_inconclusive_result(self) -> bool:
        own = (run for key, run in self._runs.items() if not key.startswith(_BY_AGENT))
        return self._lacked_content or not all(run.is_conclusive for run in own)

    def app(self, commit: str) -> Server:
        """Return the commit's app. It starts on first use, and runs until this runner closes."""
        if commit not in self._apps:
            try:
                workspace, set_up = self._pool.take(commit)
                if workspace is None:
                    raise not_set_up(set_up.outcome)
                self._apps[commit] = self.enter_context(running_in(workspace))
            except NotStarted as error:
                self._apps[commit] = error
        if isinstance(app := self._apps[commit], NotStarted):
            raise app
        return app

    def browser(self, commit: str) -> Browser:
        if commit not in self._browsers:
            self._browsers[commit] = self.enter_context(browsing(self.config, self.app(commit)))
        return self._browsers[commit]

    def masked(self, text: str) -> str:
        return self.config.secrets().masked(text)

    def sets_up(self, commit: str) -> bool:
        """Return whether the set-up command succeeds on a commit."""
        return self.run("true", commit).is_set_up

    def _key(self, request: Request) -> str:
        commit = request.commit
        subject = commit if request.reads_history else self.config.clone.tree(commit)
        overlay = sorted(request.overlay.items())
        key = stable_key(self.cache_inputs, request.command, subject, overlay, request.nth)
        return f"{_BY_AGENT}{key}" if request.by_agent else key

    def _execute(self, request: Request) -> CommandResult:
        borrowed = self._pool.borrow(
            request.commit, request.overlay, is_fresh=request.nth > 1, by_agent=request.by_agent
        )
        with borrowed as (workspace, set_up):
            if workspace is None:
                return CommandResult(self.config.recipe.setup, set_up.outcome, is_set_up=False)
            if request.by_agent:
                seconds = self._limit(request)
                outcome = workspace.run(request.command, by_agent=True, seconds=seconds)
                output = workspace.with_nominal_paths(outcome.output)
                return CommandResult(request.command, replace(outcome, output=output))
            since = workspace.checkout.stamps()
            run = CommandResult.make(
                workspace,
                request.command,
                seconds=self._limit(request),
                is_broken=request.is_broken,
            )
            if request.overlay or request.is_broken:
                return run
            self._note_duration(run)
            return replace(run, altered=set_up.altered | workspace.checkout.altered_files(since))

    def _note_duration(self, run: CommandResult) -> None:
        self._durations[run.command] = max(run.outcome.seconds, self._durations.get(run.command, 0))

    def _limit(self, request: Request) -> float:
        seconds = min(request.seconds, self.config.recipe.seconds)
        if request.is_broken and request.command in self._durations:
            usual = self._durations[request.command]
            seconds = min(seconds, usual * limits.BROKEN_RUN_FACTOR + limits.BROKEN_RUN_SECONDS)
        return math.ceil(seconds)

    def _checkpoint(self) -> None:
        if self._is_closing:
            raise _NoLongerWanted
        self.config.checkpoint()

    def _stop_all(self) -> None:
        self._is_closing = True
        self._threads.shutdown(cancel_futures=True)
