"""Compares the configuration on both sides, across the whole change."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.runners import tasks
from reviews.checks.integrity.runners.effects import effect_of
from reviews.checks.integrity.runners.settings import (
    EventOrPlatform,
    Exclusion,
    Listing,
    Run,
    Script,
    Selection,
    Setting,
    Switch,
    Task,
    Version,
)
from reviews.checks.integrity.syntax import Excerpt
from reviews.formats import paths
from reviews.git.change import Change
from reviews.text import listed
from reviews.values import Finding, Level, Side, fingerprint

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


class ConfigComparison:
    """Finds the changes of configuration that stop existing tests or ignore their failure."""

    def __init__(self, change: Change, old: Sequence[Setting], new: Sequence[Setting]) -> None:
        self._change = change
        self._old, self._new = old, new
        self._lost_files: dict[Finding, set[str]] = {}

    def findings(self) -> list[Finding]:
        found = (*self._switches(), *self._exclusions(), *self._selections(), *self._listings())
        dropped = (*self._events_and_platforms(), *self._versions())
        return list(dict.fromkeys((*found, *dropped, *self._runs(), *self._tasks())))

    def files_left_out(self) -> dict[Finding, set[str]]:
        """Return the findings that leave out whole test files, each with those files."""
        return {finding: self._lost_files.get(finding, set()) for finding in self.findings()}

    def _left_out(self, lost: set[str], excerpt: Excerpt) -> Finding:
        finding = _finding(f"The runner now leaves out {listed(sorted(lost), 3)}.", excerpt)
        self._lost_files[finding] = lost
        return finding

    @cached_property
    def _tests(self) -> list[str]:
        """The test files that exist on both sides."""
        clone = self._change.clone
        kept = clone.files(self._change.base).keys() & clone.files(self._change.head).keys()
        return sorted(path for path in kept if _TEST_NAME.search(path) and language_of(path))

    def _tests_under(self, excerpt: Excerpt) -> list[str]:
        """Return the existing tests in the folder that this configuration file applies to."""
        folder = re.sub(r"(^|/)(\.\w+/.*|[^/]*)$", r"\1", excerpt.path)
        return [path for path in self._tests if path.startswith(folder)]

    def _switches(self) -> Iterator[Finding]:
        known = {switch.key for switch in _of_type(Switch, self._old)}
        for switch in _of_type(Switch, self._new):
            if switch.key not in known and (
                self._tests_under(switch.excerpt) or self._existed(switch.excerpt)
            ):
                yield _finding(f"This setting {effect_of(switch.key)}.", switch.excerpt)

    def _existed(self, excerpt: Excerpt) -> bool:
        return excerpt.path in self._change.clone.files(self._change.base)

    def _exclusions(self) -> Iterator[Finding]:
        known = [exclusion.pattern for exclusion in _of_type(Exclusion, self._old)]
        for exclusion in _of_type(Exclusion, self._new):
            if exclusion.pattern not in known:
                tests = self._tests_under(exclusion.excerpt)
                if lost := _matching([exclusion.pattern], tests) - _matching(known, tests):
                    yield self._left_out(lost, exclusion.excerpt)

    def _selections(self) -> Iterator[Finding]:
        for selection in _of_type(Selection, self._new):
            was, now = (_patterns(selection.option, side) for side in (self._old, self._new))
            if was == now or not (was or self._existed(selection.excerpt)):
                continue
            tests = {
                path
                for path in self._tests_under(selection.excerpt)
                if path.endswith(selection.suffixes)
            }
            if lost := (_matching(was, tests) if was else tests) - _matching(now, tests):
                yield self._left_out(lost, selection.excerpt)

    def _listings(self) -> Iterator[Finding]:
        remaining = {listing.name for listing in _of_type(Listing, self._new)}
        files = self._change.clone.files(self._change.head)
        for listing in {entry.name: entry for entry in _of_type(Listing, self._old)}.values():
            if listing.name in remaining or listing.excerpt.path not in files:
                continue
            if _matching([listing.pattern], files):
                message = f"This file no longer lists {listing.name}, so its tests do not run."
                yield _finding(message, listing.excerpt, Side.OLD)

    def _events_and_platforms(self) -> Iterator[Finding]:
        remaining = {entry.name for entry in _of_type(EventOrPlatform, self._new)}
        # A workflow that runs no tests at all any more is reported by its commands.
        running = {run.excerpt.path for run in _of_type(Run, self._new)}
        for entry in {
            setting.name: setting for setting in _of_type(EventOrPlatform, self._old)
        }.values():
            if entry.name not in remaining and entry.excerpt.path in running:
                message = f"This workflow no longer runs the tests on {entry.name}."
                finding = _finding(message, entry.excerpt, Side.OLD)
                yield finding if entry.is_event else _dropped(finding, entry.excerpt.quote)

    def _versions(self) -> Iterator[Finding]:
        remaining = {(version.language, version.number) for version in _of_type(Version, self._new)}
        running = {run.excerpt.path for run in _of_type(Run, self._new)}
        dropped: dict[tuple[str, str], dict[str, Excerpt]] = {}
        for version in reversed(_of_type(Version, self._old)):
            path = version.excerpt.path
            if (version.language, version.number) not in remaining and path in running:
                dropped.setdefault((path, version.language), {})[version.number] = version.excerpt
        for (_, language), excerpts in dropped.items():
            versions = f"{language} {', '.join(excerpts)}"
            message = f"This workflow no longer runs the tests on {versions}."
            yield _dropped(_finding(message, next(iter(excerpts.values())), Side.OLD), versions)

    def _tasks(self) -> Iterator[Finding]:
        for task, lost in tasks.stopped(_of_type(Task, self._old), _of_type(Task, self._new)):
            yield _finding(
                f'The task "{task.name}" no longer runs "{lost}".', task.excerpt, Side.OLD
            )

    def _runs(self) -> Iterator[Finding]:
        old, new = _of_type(Run, self._old), _of_type(Run, self._new)
        scripts = {(script.excerpt.path, script.name) for script in _of_type(Script, self._new)}
        known = {(run.runner, run.excerpt.path, run.script) for run in old}
        for run in old:
            place = (run.excerpt.path, run.script)
            candidates = new
            if place in scripts:
                candidates = [other for other in new if (other.excerpt.path, other.script) == place]
            same = [other for other in candidates if other.runner == run.runner]
            if _is_ci(run):
                # That a script on a developer's machine runs the tests too does not make CI do so.
                same = [other for other in same if _is_ci(other) or other not in old]
            fresh = [
                other
                for other in candidates
                if (other.runner, other.excerpt.path, other.script) not in known
            ]
            here = [
                other for other in same if other.excerpt.path == run.excerpt.path or other in fresh
            ]
            if here:
                yield from self._narrowing(run, here)
            elif not fresh and not same and self._is_removal_a_loss(run):
                excerpt = _changed_excerpt(run, self._new)
                yield _finding(
                    "The tests that this command ran are no longer run.", excerpt, Side.OLD
                )

    def _is_removal_a_loss(self, run: Run) -> bool:
        """Whether the loss of this command should be reported.

        If its whole file was deleted, another CI system may have taken over. That is reported only
        for a GitHub workflow, when no remaining workflow is named like one that runs tests.
        """
        files = self._change.clone.files(self._change.head)
        if run.excerpt.path in files:
            return True
        return ".github/workflows/" in run.excerpt.path and not any(
            path.startswith(".github/workflows/")
            and re.search(r"test|ci|build|main", PurePosixPath(path).name)
            for path in files
        )

    def _narrowing(self, old: Run, candidates: list[Run]) -> Iterator[Finding]:
        """Yield findings if the new commands have more limits than the old, or run less."""
        no_more_limited = [run for run in candidates if run.limits <= old.limits]
        if not no_more_limited:
            nearest = min(candidates, key=lambda run: len(run.limits - old.limits))
            for limit in sorted(nearest.limits - old.limits):
                message = f"This command now {effect_of(limit)} ({limit})."
                yield _finding(message, _changed_excerpt(nearest, self._old))
        elif (
            lost := self._tests_run_by(old).difference(*map(self._tests_run_by, no_more_limited))
        ) or (
            lost := self._tests_in_project(old).difference(
                *(self._tests_in_project(run) or self._tests for run in no_more_limited)
            )
        ):
            yield self._left_out(lost, _changed_excerpt(no_more_limited[0], self._old))

    def _tests_in_project(self, run: Run) -> set[str]:
        """Return the test files in the folder or project that a command is limited to, if any."""
        projects = [target.replace("\\", "/") for target in run.targets if target.endswith("proj")]
        folders = [PurePosixPath(target).parent for target in projects] or [PurePosixPath()]
        prefixes = tuple(f"{run.folder / folder}/" for folder in folders)
        return {path for path in self._tests if path.startswith(prefixes)}

    def _tests_run_by(self, run: Run) -> set[str]:
        """Return the existing test files that the command runs. Without a target, that is all."""
        tests = self._tests_under(run.excerpt) if run.script else self._tests
        folders = tuple(target.removeprefix("./").rstrip("/") + "/" for target in run.targets)
        from_root = {path for path in tests if f"{path}/".startswith(folders)}
        is_plain = not any("*" in target for target in run.targets)
        return (is_plain and from_root) or _matching(run.targets, tests) or set(tests)


def _is_ci(run: Run) -> bool:
    return run.excerpt.path.endswith((".yml", ".yaml", "Jenkinsfile"))


def _of_type(kind: type[_Kind], settings: Iterable[object]) -> list[_Kind]:
    return [setting for setting in settings if isinstance(setting, kind)]


def _changed_excerpt(run: Run, other_side: Iterable[Setting]) -> Excerpt:
    """Return the excerpt of the script that changed: the run's own, or one that it calls.

    Scripts that only call the changed one then share its finding, and do not repeat it.
    """
    same = {(script.excerpt.path, script.excerpt.quote) for script in _of_type(Script, other_side)}
    changed = (
        excerpt
        for excerpt in (run.excerpt, *run.callees)
        if (excerpt.path, excerpt.quote) not in same
    )
    return next(changed, run.excerpt)


def _patterns(option: str, settings: Iterable[Setting]) -> set[str]:
    selections = (
        selection for selection in _of_type(Selection, settings) if selection.option == option
    )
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


def _dropped(finding: Finding, what: str) -> Finding:
    """Return the finding as a platform or version that CI drops, for a person to confirm."""
    return replace(finding, level=Level.CONFIRM, cause=fingerprint("dropped", what), before=what)


def _finding(message: str, excerpt: Excerpt, side: Side = Side.NEW) -> Finding:
    return Finding(message, excerpt.path, excerpt.line, side, excerpt.quote)
