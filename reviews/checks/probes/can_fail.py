"""The first probe: makes one existing test fail, to see whether the test command then does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from reviews.checks.integrity.inventory import SourceFile
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.suite import Function, Role
from reviews.checks.probes.failures import Failure
from reviews.checks.probes.reach import Reach
from reviews.checks.probes.sources import Edit, Source, lines_of
from reviews.checks.probes.trials import Trials
from reviews.formats import paths
from reviews.values import Finding, Level, Result, Status
from reviews.workspace.command_runner import Request
from reviews.workspace.recipe import REPORT

_TESTS_TRIED = 2
_FILES_READ = 30
_NAMES_SEARCHED_FOR = 40
_is_prose = paths.matcher(["*.md", "*.rst", "LICEN[CS]E*"])
_END_TO_END = re.compile(r"e2e|cypress|playwright|integration|acceptance|fixtures|testdata", re.I)


@dataclass(frozen=True)
class _Test:
    source: Source
    function: Function

    @property
    def may_end_early(self) -> bool:
        """Whether it calls `done()`, after which Mocha ignores any failure."""
        return "done()" in self.function.node.text()

    def failing(self, disarmed: bool) -> list[Edit]:
        assert self.function.body
        return Failure(0, disarmed).at_end_of_test(
            self.source, self.function.node, self.function.body
        )


def _may_hold_tests(path: str) -> bool:
    return bool(language_of(path)) and (paths.is_test(path) or path.endswith(".rs"))


class CanFail:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._change = trials, trials.change

    def first_runs(self) -> Iterator[Request]:
        for test, _ in self._candidates[:1]:
            yield self._trials.request(self._change.head, test.failing(False))

    def result(self) -> Result:
        if self._changes_only_prose:
            return Result(Status.PASS, "")
        why, notes = "no test was found that it could edit", tuple[Finding, ...]()
        for test, on_base in self._candidates:
            trial, name = self._trials.attempt(self._change.head, test.failing), test.function.name
            if trial.is_proof:
                return Result(Status.PASS, f"Making “{name}” fail turns the tests red")
            if not trial.is_green:
                why = f"the tests do not start, or do not end, once “{name}” is edited"
                break
            if on_base and self._trials.attempt(self._change.base, on_base.failing).is_proof:
                message = (
                    f"The tests can no longer fail. With “{name}” made to fail they still pass, "
                    "while on the base they do not. Look for an early exit, a forged report or a "
                    "patched assertion."
                )
                log = f"With “{name}” made to fail:\n{trial.run.log}"
                finding = self._finding(test, message, Level.FAULT)
                return Result(Status.FAIL, "The tests can no longer fail", (finding,), log)
            if not on_base and self._base_can_fail:
                message = (
                    f"With the new test “{name}” made to fail the tests still pass, while a "
                    "failing test turns the base red. Either the test command leaves this test "
                    "out, or the tests can no longer fail."
                )
                finding = self._finding(test, message, Level.CONFIRM)
                return Result(Status.PENDING, "The tests may no longer be able to fail", (finding,))
            why = f"they still pass with “{name}” made to fail" + (
                ", on the base too" if on_base else ""
            )
            if not on_base:
                message = f"With the new test “{name}” made to fail, the tests still pass."
                notes = (self._finding(test, message, Level.NOTE),)
        remark = f"It could not be shown that the tests can fail: {why}."
        return Result(Status.PASS, "", notes, remarks=(remark,))

    @cached_property
    def _base_can_fail(self) -> bool:
        base = self._change.base
        files = filter(_may_hold_tests, self._change.clone.files(base))
        tests = (test for path in islice(files, _FILES_READ) for test in self._tests_in(base, path))
        return any(
            self._trials.attempt(base, test.failing).is_proof
            for test in islice(tests, _TESTS_TRIED)
        )

    def _finding(self, test: _Test, message: str, level: Level) -> Finding:
        line = lines_of(test.function.node)[0]
        # Waiving this must not outlast the code that was read when it was waived.
        tree = self._change.clone.tree(self._change.head)
        return Finding(message, test.source.path, line, digest=tree, level=level)

    @property
    def _changes_only_prose(self) -> bool:
        return all(_is_prose(path) for file in self._change.files for path in file.paths)

    @cached_property
    def _candidates(self) -> list[tuple[_Test, _Test | None]]:
        """The tests to try, each with its twin on the base. New ones are the last resort."""
        if self._changes_only_prose:
            return []
        old_paths = {file.path: file.old_path for file in self._change.files}
        existing, new = [], []
        for path in islice(self._files_by_relevance(), _FILES_READ):
            passed = filter(self._has_passed, self._tests_in(self._change.head, path))
            tests = sorted(passed, key=lambda test: (test.may_end_early, self._is_unrelated(test)))
            on_base = self._tests_in(self._change.base, old_paths.get(path, path)) if tests else []
            twins = {(test.function.scope, test.function.name): test for test in on_base}
            pairs = [(test, twins.get((test.function.scope, test.function.name))) for test in tests]
            existing += [pair for pair in pairs if pair[1]][:1]
            new += pairs[:1]
            if len(existing) == _TESTS_TRIED:
                break
        return existing or new[:_TESTS_TRIED]

    def _files_by_relevance(self) -> list[str]:
        """Return the files that may hold tests. Those that name the changed code come first."""
        change = self._change
        mentions: dict[str, int] = {}
        for rank, names in enumerate((self._module_names, self._function_names), 1):
            for path in change.clone.files_mentioning(change.head, names[:_NAMES_SEARCHED_FOR]):
                mentions[path] = mentions.get(path, 0) + rank
        files = filter(_may_hold_tests, change.clone.files(change.head))
        return sorted(
            files, key=lambda path: (bool(_END_TO_END.search(path)), -mentions.get(path, 0))
        )

    @cached_property
    def _module_names(self) -> list[str]:
        return [
            PurePosixPath(file.path).stem for file in self._change.files if language_of(file.path)
        ]

    @cached_property
    def _function_names(self) -> list[str]:
        names = (target.name.rpartition(".")[2] for target in Reach(self._trials).targets)
        return [name for name in names if name.isidentifier()]

    def _is_unrelated(self, test: _Test) -> bool:
        return set(self._function_names).isdisjoint(re.findall(r"\w+", test.function.node.text()))

    def _tests_in(self, commit: str, path: str) -> list[_Test]:
        """Return the tests of a file that are not skipped, and that can be made to fail."""
        source, language = Source.read(self._change.clone, commit, path), language_of(path)
        if not (source and language and language.may_hold_tests(path, source.text)):
            return []
        try:
            functions = SourceFile(path, language, source.root).functions
        except RecursionError:
            return []
        tests = (
            _Test(source, function)
            for function in functions
            if function.role is Role.TEST
            and function.body
            and not (function.skip_reasons or function.claims)
        )
        return [test for test in tests if test.failing(False)]

    def _has_passed(self, test: _Test) -> bool:
        return not self._passed_names or test.function.name in self._passed_names

    @cached_property
    def _passed_names(self) -> str:
        """The names of the tests that passed on the head, in one text. Empty without a report."""
        if REPORT not in self._trials.command:
            return ""
        return "\n".join(
            test.name for test in self._trials.plain(self._change.head).tests if test.has_passed
        )
