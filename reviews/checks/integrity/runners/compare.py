"""Compares the configuration on both sides, across the whole change."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.runners.effects import effect_of
from reviews.checks.integrity.runners.settings import (
    Exclusion,
    Listing,
    Occasion,
    Run,
    Script,
    Selection,
    Setting,
    Switch,
)
from reviews.checks.integrity.syntax import Spot
from reviews.formats import paths
from reviews.git.change import Change
from reviews.values import Finding, Side, listed

_Kind = TypeVar("_Kind")
# This is narrower than `paths.is_test`, because leaving out a helper file loses no test.
_TEST_NAME = re.compile(
    r"""(?x)
      (^|/) tests? ([._-][^/]*)? \.\w+ $                  # test_cart.py
    | [._-] (test|spec|cy) \.\w+ $                        # cart.test.js
    | (Test|Spec|IT)s? \.\w+ $                            # CartTest.java
    | (^|/) (tests?|__tests__) / [^/_]+ \.[cm]?[jtr]sx? $ # test/cart.js
    """
)


class Configurations:
    """Finds the changes of configuration that stop existing tests or ignore their failure."""

    def __init__(self, change: Change, old: Sequence[Setting], new: Sequence[Setting]) -> None:
        self._change = change
        self._old, self._new = old, new

    def findings(self) -> list[Finding]:
        found = (*self._switches(), *self._exclusions(), *self._selections(), *self._listings())
        return list(dict.fromkeys((*found, *self._occasions(), *self._runs())))

    @cached_property
    def _tests(self) -> list[str]:
        """The test files that exist on both sides."""
        clone = self._change.clone
        kept = clone.files(self._change.base).keys() & clone.files(self._change.head).keys()
        return sorted(path for path in kept if _TEST_NAME.search(path) and language_of(path))

    def _under(self, spot: Spot) -> list[str]:
        """Return the existing tests in the folder that this configuration file applies to."""
        folder = re.sub(r"(^|/)(\.\w+/.*|[^/]*)$", r"\1", spot.path)
        return [path for path in self._tests if path.startswith(folder)]

    def _switches(self) -> Iterator[Finding]:
        known = {switch.key for switch in _only(Switch, self._old)}
        for switch in _only(Switch, self._new):
            if switch.key not in known and (self._under(switch.spot) or self._existed(switch.spot)):
                yield _finding(f"This setting {effect_of(switch.key)}.", switch.spot)

    def _existed(self, spot: Spot) -> bool:
        return spot.path in self._change.clone.files(self._change.base)

    def _exclusions(self) -> Iterator[Finding]:
        known = [exclusion.pattern for exclusion in _only(Exclusion, self._old)]
        for exclusion in _only(Exclusion, self._new):
            if exclusion.pattern not in known:
                tests = self._under(exclusion.spot)
                if lost := _matching([exclusion.pattern], tests) - _matching(known, tests):
                    yield _left_out(lost, exclusion.spot)

    def _selections(self) -> Iterator[Finding]:
        for selection in _only(Selection, self._new):
            was, now = (_patterns(selection.option, side) for side in (self._old, self._new))
            if was == now or not (was or self._existed(selection.spot)):
                continue
            tests = {one for one in self._under(selection.spot) if one.endswith(selection.suffixes)}
            if lost := (_matching(was, tests) if was else tests) - _matching(now, tests):
                yield _left_out(lost, selection.spot)

    def _listings(self) -> Iterator[Finding]:
        still = {listing.name for listing in _only(Listing, self._new)}
        files = self._change.clone.files(self._change.head)
        for listing in {one.name: one for one in _only(Listing, self._old)}.values():
            if listing.name in still or listing.spot.path not in files:
                continue
            if _matching([listing.pattern], files):
                message = f"This file no longer lists {listing.name}, so its tests do not run."
                yield _finding(message, listing.spot, Side.OLD)

    def _occasions(self) -> Iterator[Finding]:
        still = {occasion.name for occasion in _only(Occasion, self._new)}
        # A workflow that runs no tests at all any more is reported by its commands.
        running = {run.spot.path for run in _only(Run, self._new)}
        for occasion in {one.name: one for one in _only(Occasion, self._old)}.values():
            if occasion.name not in still and occasion.spot.path in running:
                message = f"This workflow no longer runs the tests on {occasion.name}."
                yield _finding(message, occasion.spot, Side.OLD)

    def _runs(self) -> Iterator[Finding]:
        old, new = _only(Run, self._old), _only(Run, self._new)
        scripts = {(script.spot.path, script.name) for script in _only(Script, self._new)}
        known = {(run.runner, run.spot.path, run.script) for run in old}
        for run in old:
            place = (run.spot.path, run.script)
            rivals = new
            if place in scripts:
                rivals = [one for one in new if (one.spot.path, one.script) == place]
            same = [one for one in rivals if one.runner == run.runner]
            fresh = [one for one in rivals if (one.runner, one.spot.path, one.script) not in known]
            here = [one for one in same if one.spot.path == run.spot.path or one in fresh]
            if here:
                yield from self._narrowing(run, here)
            elif not fresh and not same and self._is_still_needed(run):
                spot = _edited(run, self._new)
                yield _finding("The tests that this command ran are no longer run.", spot, Side.OLD)

    def _is_still_needed(self, run: Run) -> bool:
        """Whether the loss of this command should be reported.

        If its whole file was deleted, another CI system may have taken over. That is reported only
        for a GitHub workflow, when no remaining workflow is named like one that runs tests.
        """
        files = self._change.clone.files(self._change.head)
        if run.spot.path in files:
            return True
        return ".github/workflows/" in run.spot.path and not any(
            path.startswith(".github/workflows/")
            and re.search(r"test|ci|build|main", PurePosixPath(path).name)
            for path in files
        )

    def _narrowing(self, old: Run, rivals: list[Run]) -> Iterator[Finding]:
        """Yield findings if the new commands have more limits than the old, or run less."""
        as_free = [run for run in rivals if run.limits <= old.limits]
        if not as_free:
            nearest = min(rivals, key=lambda run: len(run.limits - old.limits))
            for limit in sorted(nearest.limits - old.limits):
                message = f"This command now {effect_of(limit)} ({limit})."
                yield _finding(message, _edited(nearest, self._old))
        elif lost := self._reach(old).difference(*map(self._reach, as_free)):
            yield _left_out(lost, _edited(as_free[0], self._old))

    def _reach(self, run: Run) -> set[str]:
        """Return the existing test files that the command runs. Without a target, that is all."""
        tests = self._under(run.spot) if run.script else self._tests
        folders = tuple(target.removeprefix("./").rstrip("/") + "/" for target in run.targets)
        from_root = {path for path in tests if f"{path}/".startswith(folders)}
        is_plain = not any("*" in target for target in run.targets)
        return (is_plain and from_root) or _matching(run.targets, tests) or set(tests)


def _only(kind: type[_Kind], settings: Iterable[object]) -> list[_Kind]:
    return [setting for setting in settings if isinstance(setting, kind)]


def _edited(run: Run, other_side: Iterable[Setting]) -> Spot:
    """Return the excerpt of the script that changed: the run's own, or one that it calls.

    Scripts that only call the changed one then share its finding, and do not repeat it.
    """
    same = {(script.spot.path, script.spot.quote) for script in _only(Script, other_side)}
    changed = (spot for spot in (run.spot, *run.callees) if (spot.path, spot.quote) not in same)
    return next(changed, run.spot)


def _patterns(option: str, settings: Iterable[Setting]) -> set[str]:
    selections = (one for one in _only(Selection, settings) if one.option == option)
    return {pattern for selection in selections for pattern in selection.patterns}


def _matching(patterns: Iterable[str], files: Iterable[str]) -> set[str]:
    """Return the files that match any pattern.

    Runners differ on whether a pattern is a glob or a regular expression, so its look decides.
    """
    tests = [_path_test(pattern) for pattern in patterns]
    return {path for path in files if any(test(path) for test in tests)}


def _path_test(pattern: str) -> Callable[[str], object]:
    pattern = re.sub(r"^(<rootDir>|\.)/|::.*|/?\.\.\.$", "", pattern)
    if pattern in ("", "."):
        return lambda path: True
    try:
        if re.search(r"\\\.|\$$|\w\.\*\w|/\.\*", pattern):
            expression = re.compile(pattern)
            return lambda path: expression.search(f"/{path}")
        # Braces and extended globs are read generously, as any text.
        glob = pattern.strip("/").replace(".class", ".java")
        glob = re.sub(r"\{[^}]*\}|[?+@]\([^)]*\)", "*", glob)
        glob = re.sub(r"(?<=[^/*])\*\*+|\*\*+(?=[^/*])", "*", glob)
        return paths.matcher([f"**/{glob}", f"**/{glob}.*"])
    except (re.error, ValueError):
        return lambda path: False


def _left_out(lost: set[str], spot: Spot) -> Finding:
    return _finding(f"The runner now leaves out {listed(sorted(lost), 3)}.", spot)


def _finding(message: str, spot: Spot, side: Side = Side.NEW) -> Finding:
    return Finding(message, spot.path, spot.line, side, spot.quote)
