"""The second probe: makes the changed functions fail, to see whether the tests reach them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews import limits
from reviews.checks.integrity.syntax import tokens_of
from reviews.checks.probes.failures import Failure
from reviews.checks.probes.sources import Edit, Function, Source, changed_product_code
from reviews.checks.probes.trials import Sabotage, Trials
from reviews.git.change import FileChange
from reviews.text import listed, plural
from reviews.values import Finding, Level, Result, fingerprint
from reviews.workspace.command_runner import Request

_NOTES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Target:
    """A changed function or, where a file's change is outside all functions, the file."""

    new: Function | Source
    # What the base has in its place, or None if it is new.
    old: Function | Source | None
    # It is a file whose changed functions are probed first. If one is reached, so is the file.
    is_last_resort: bool = False

    @property
    def path(self) -> str:
        return self.new.source.path if isinstance(self.new, Function) else self.new.path

    @property
    def name(self) -> str:
        return self.new.name if isinstance(self.new, Function) else self.new.path

    def finding(self, message: str, level: Level) -> Finding:
        if isinstance(self.new, Source):
            return Finding(message, self.new.path, digest=fingerprint(self.new.text), level=level)
        path, line = self.new.source.path, self.new.lines[0]
        return Finding(message, path, line, digest=fingerprint(self.new.node.text()), level=level)


@dataclass
class _Search:
    """What some runs of the tests have shown of the targets. Any that is in neither is unknown."""

    reached: list[Target] = field(default_factory=list)
    unreached: list[Target] = field(default_factory=list)
    why_unknown: str = ""
    log: str = ""


class Reach:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._change = trials, trials.change

    @cached_property
    def targets(self) -> list[Target]:
        return [each for each in self._numbered if not each.is_last_resort]

    @cached_property
    def _numbered(self) -> list[Target]:
        """The changed code that can be made to fail. What the base has too comes first."""
        found = (
            target
            for file, source in changed_product_code(self._change)
            for target in self._targets_in(file, source)
        )
        return sorted(
            (each for each in found if _failing(each.new, Failure(0))),
            key=lambda each: not each.old,
        )

    def first_runs(self) -> Iterator[Request]:
        if probed := self.targets[: limits.PROBED_FUNCTIONS]:
            yield self._trials.request(
                self._change.head, self._sabotage(probed, on_base=False)(False)
            )

    def edits_need_set_up(self) -> bool:
        """Return whether the tests run what set-up has made of the code, and not the code."""
        probed = self.targets[: limits.PROBED_FUNCTIONS]
        if not (probed and self._trials.runner.config.recipe.setup):
            return False
        sabotage = self._sabotage(probed, on_base=False)
        return self._trials.attempt(self._change.head, sabotage).needs_set_up

    def result(self) -> Result:
        now = self._search(self.targets[: limits.PROBED_FUNCTIONS], on_base=False)
        before = self._search([each for each in now.unreached if each.old], on_base=True)
        before.reached += self._files_no_longer_loaded(now, before)
        findings = [*self._no_longer_reached(before.reached)]
        never = [each for each in now.unreached if each not in before.reached]
        findings += (
            each.finding(f"No test reaches {each.name}.", Level.NOTE)
            for each in never[:_NOTES_SHOWN]
        )
        passed = (
            f"The tests reach {listed([each.name for each in now.reached], 4)}"
            if now.reached
            else ""
        )
        result = Result.of(findings, passed, "finding")
        unknown = [
            each.name
            for each in self.targets
            if each.old and each not in (*now.reached, *now.unreached)
        ]
        why = now.why_unknown or f"only {plural(limits.PROBED_FUNCTIONS, 'function')} are probed"
        remarks = (
            (f"It is not known whether the tests reach {listed(unknown)}: {why}.",)
            if unknown
            else ()
        )
        log = now.log if before.reached else ""
        return Result(result.status, result.reason, result.findings, log, remarks=remarks)

    def _files_no_longer_loaded(self, now: _Search, before: _Search) -> list[Target]:
        """Probe each file none of whose changed functions was ever reached. It may be shadowed."""
        silent = {each.path for each in now.unreached}
        silent -= {each.path for each in (*now.reached, *before.reached)}
        files = [each for each in self._numbered if each.is_last_resort and each.path in silent]
        return self._search(self._search(files, on_base=False).unreached, on_base=True).reached

    def _no_longer_reached(self, targets: list[Target]) -> Iterator[Finding]:
        cause = fingerprint("unreached", *(each.finding("", Level.NOTE).digest for each in targets))
        names = listed([each.name for each in targets], 4)
        for target in targets:
            message = (
                f"The tests no longer reach {target.name}. With it made to fail they still pass, "
                "while on the base they do not."
            )
            yield replace(
                target.finding(message, Level.CONFIRM),
                cause=cause,
                before=f"The tests run {names}.",
                after="No test does.",
            )

    def _search(self, targets: list[Target], on_base: bool) -> _Search:
        """Make all the targets fail at once, and again without those that showed, and so on.

        One failure can hide another, so only a green run proves that the rest are not reached.
        """
        search, left = _Search(), targets
        commit = self._change.base if on_base else self._change.head
        durations: list[float] = []
        # New code can only give a note, which is not worth another run.
        while left and (not search.reached or any(each.old for each in left)):
            if len(durations) >= limits.PROBE_RUNS and sum(durations) > limits.PROBE_RUNS_SECONDS:
                search.why_unknown = f"{len(durations)} runs were not enough to tell"
                break
            trial = self._trials.attempt(commit, self._sabotage(left, on_base))
            durations.append(trial.run.outcome.seconds)
            if trial.is_green:
                search.unreached, search.log = (
                    left,
                    f"With the changed code made to fail:\n{trial.run.log}",
                )
                return search
            if not trial.is_proof:
                search.why_unknown = "the tests do not start, or do not end, once it is edited"
                return search
            shown = [each for each in left if self._numbered.index(each) in trial.shown]
            if not shown and len(left) > 1:
                return self._one_by_one(search, left, on_base)
            search.reached += shown or left
            left = [each for each in left if each not in search.reached]
        return search

    def _one_by_one(self, search: _Search, targets: list[Target], on_base: bool) -> _Search:
        """Go on with a run for each target, since the output does not say which one failed."""
        for target in [each for each in targets if each.old][: limits.PROBE_RUNS]:
            alone = self._search([target], on_base)
            search.reached += alone.reached
            search.unreached += alone.unreached
            search.log = alone.log or search.log
        search.why_unknown = "the test command does not show which failure it met"
        return search

    def _sabotage(self, targets: list[Target], on_base: bool) -> Sabotage:
        def edits(disarmed: bool) -> Iterable[Edit]:
            for target in targets:
                if code := target.old if on_base else target.new:
                    yield from _failing(code, Failure(self._numbered.index(target), disarmed))

        return edits

    def _targets_in(self, file: FileChange, source: Source) -> list[Target]:
        old = Source.read(self._change.clone, self._change.base, file.old_path)
        # For lines that were only removed, the line above stands for the place.
        lines = (
            at + 1 for edit in self._change.edits(file) for at in edit.new or [edit.new.start - 1]
        )
        changed = {
            function.identity: function for function in map(source.function_at, lines) if function
        }
        twins = {function.identity: function for function in old.functions} if old else {}
        targets = [
            Target(function, twin)
            for function in changed.values()
            if not (twin := twins.get(function.identity))
            or tokens_of(twin.node) != tokens_of(function.node)
        ]
        # A file that existed has to show that it is still loaded, and no copy of it in its place.
        targets = [each for each in targets if _failing(each.new, Failure(0))]
        if old and tokens_of(old.root) != tokens_of(source.root):
            targets.append(Target(source, old, is_last_resort=bool(targets)))
        return targets


def _failing(code: Function | Source, failure: Failure) -> list[Edit]:
    return (
        failure.at_start_of(code) if isinstance(code, Function) else failure.at_end_of_module(code)
    )
