"""Compares both sides of a change and gives the result."""

from collections.abc import Iterator

from reviews.checks.integrity import coverage_limits, runner_detection, snapshots
from reviews.checks.integrity.compare import Comparison
from reviews.checks.integrity.definitions import Definitions, parse_file
from reviews.checks.integrity.inventory import Inventory, SourceFile, Unit
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.levels import graded
from reviews.checks.integrity.names import NameChanges
from reviews.checks.integrity.parsed_change import ParsedChange
from reviews.checks.integrity.removed_code import RemovedCode
from reviews.checks.integrity.runners.compare import ConfigComparison
from reviews.checks.integrity.runners.tags import TagFilters
from reviews.checks.integrity.skip_reasons import SkipComparison
from reviews.checks.integrity.suite import Role, SkipKind
from reviews.checks.integrity.wrappers import Wrappers
from reviews.git.change import Change
from reviews.text import plural
from reviews.values import Finding, Level, Result


def review(change: Change) -> Result:
    return _Review(change).result()


def findings_by_test(change: Change) -> dict[tuple[str, str], Finding]:
    """Map each affected test to its most serious finding.

    The key is the test's path on the base and its name as the source has it, without its class.
    """
    affected = sorted(_Review(change).affected(), key=lambda pair: pair[1].level is Level.FAULT)
    return {(test.path, test.name): finding for test, finding in affected if test.is_test}


class _Review:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._parsed = parsed = ParsedChange(change)
        self._old, self._new = Inventory(parsed.old), Inventory(parsed.new)
        self._config = ConfigComparison(change, parsed.old_settings, parsed.new_settings)
        self._in_tests = self._compare_tests()

    def result(self) -> Result:
        findings = [
            *(finding for finding, _ in self._in_tests),
            *self._config.findings(),
            *self._parsed.snapshots,
            *coverage_limits.findings(self._change),
            *runner_detection.findings(self._change),
            *self._parsed.unread,
        ]
        return Result.of(
            findings, _pass_reason(self._old), "sign of tests switched off or weakened"
        )

    def affected(self) -> Iterator[tuple[Unit, Finding]]:
        """Yield each function on the base with each finding that affects it."""
        for finding, units in self._in_tests:
            for unit in units:
                yield from ((test, finding) for test in self._reached_by(unit, finding))
        for finding, paths in self._config.files_left_out().items():
            yield from ((test, finding) for path in paths for test in self._units_in(path))
        for finding, entries in self._parsed.snapshots.items():
            for path in snapshots.owners(finding.path, self._change):
                tests = (
                    test
                    for test in self._units_in(path)
                    if snapshots.has_entry_for(entries, test.name)
                )
                yield from ((test, finding) for test in tests)

    def _compare_tests(self) -> list[tuple[Finding, list[Unit]]]:
        change, parsed = self._change, self._parsed
        moved = {file.old_path: file.path for file in change.files}
        before, after = (Definitions(change.clone, side) for side in (change.base, change.head))
        skips = SkipComparison(before, after, TagFilters(change).leave_out)
        edited = (file.path for file in change.files if file.old and file.new)
        try:
            wrappers = Wrappers(before, after, filter(language_of, edited))
            names = NameChanges(parsed.texts)
            comparison = Comparison(self._old, self._new, moved, names, skips, wrappers)
            sightings = comparison.weakenings()
            # A helper that now skips has a finding of its own already.
            turned = wrappers.turned.keys() - {unit.name for _, unit in sightings}
            users = {path for name in turned for path in after.files_naming(name)}
            for path in sorted(users - set(moved.values())):
                tests = (unit for unit in self._units_in(path) if unit.is_test)
                sightings += [
                    (each, test) for test in tests for each in wrappers.weakenings(test, test)
                ]
            return graded(sightings, RemovedCode(change), comparison.test_that_gained)
        except RecursionError:
            parsed.report_all_unread("a test in this change is nested too deeply")
            return []

    def _reached_by(self, unit: Unit, finding: Finding) -> list[Unit]:
        """Return the functions on the base that a finding in this function affects."""
        old, function = self._old.units, unit.function
        if function.role is Role.HELPER:
            return [test for test in old if unit in test.helpers()]
        is_new = unit.inventory is not self._old
        if is_new and unit.path not in self._new.sources:
            return [unit]
        old_paths = {file.path: file.old_path for file in self._change.files if is_new}
        neighbours = [test for test in old if test.path == old_paths.get(unit.path, unit.path)]
        if function.role is Role.SETUP:
            depth = len(function.scope)
            return [test for test in neighbours if test.function.scope[:depth] == function.scope]
        if SkipKind.FOCUS in finding.message:
            return neighbours
        return [test for test in old if test.name == unit.name] if is_new else [unit]

    def _units_in(self, path: str) -> list[Unit]:
        """Return the functions that a file has on the base, whether or not the file changed."""
        root = parse_file(path, self._change.clone.read(self._change.base, path) or b"")
        language = language_of(path)
        return Inventory([SourceFile(path, language, root)]).units if root and language else []


def _pass_reason(old: Inventory) -> str:
    tests = [unit for unit in old.units if unit.is_test]
    if not tests:
        return "No existing test was changed"
    files = plural(len({test.path for test in tests}), "changed file")
    return f"None of the {plural(len(tests), 'test')} in {files} is switched off or checks less"
