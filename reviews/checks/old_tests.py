"""Test integrity by running: what passed on the base still runs, and passes as it was written."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews.checks import integrity
from reviews.checks.base import Check, Option, Subject
from reviews.checks.commands import check_command, failed_names
from reviews.checks.places import Places, stem
from reviews.checks.runner_files import as_in, changed_tests, runner_files
from reviews.errors import Problem
from reviews.formats.reports import is_named
from reviews.values import Ending, Finding, ReportedTest, Result, Status, listed, plural
from reviews.workspace.bench import Bench
from reviews.workspace.recipe import REPORT
from reviews.workspace.run import Run

_NOUN = "finding against the base's tests"
_END_TO_END = re.compile(r"e2e|cypress|\.cy\.|playwright|browser|integration|acceptance", re.I)


def _obstacle(subject: Subject) -> str:
    return "" if subject.bench and subject.bench.site.recipe.test else "there is no test command"


def _run(subject: Subject) -> Result:
    assert subject.bench
    recipe = subject.bench.site.recipe
    commands = dict.fromkeys(filter(None, (recipe.test, recipe.e2e)))
    suites = [_Suite(subject, subject.bench, command) for command in commands]
    findings = [finding for suite in suites for finding in suite.examine()]
    said = ". ".join(dict.fromkeys(words for suite in suites for words in suite.confirmed))
    result = Result.of(findings, said or "No existing test or runner setting was changed", _NOUN)
    if not findings and any(suite.is_put_off for suite in suites):
        result = Result(Status.NOT_RUN, "The base's tests are run once the candidate's own pass.")
    return replace(
        result,
        log="\n".join(suite.log for suite in suites if suite.log),
        remarks=tuple(remark for suite in suites for remark in suite.remarks),
    )


@dataclass
class _Suite:
    """One test command, on both sides of the change."""

    subject: Subject
    bench: Bench
    command: str
    confirmed: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    log: str = ""
    is_put_off: bool = False

    def __post_init__(self) -> None:
        self._change = self.subject.change
        self._tests = changed_tests(self._change)
        self._runner = runner_files(self._change, [self.command])

    def examine(self) -> Iterator[Finding]:
        if REPORT not in self.command and not self._edits_existing:
            return
        own = check_command(self.subject, self.command, runs_tests=True)
        if own.tests:
            yield from self._lost({test.id: test for test in own.tests})
        if not own.status.holds:
            self.is_put_off = self._edits_existing or not own.tests
            return
        if self._edits_existing and self._changes_code:
            yield from self._broken()
        elif self._edits_existing:
            self.confirmed.append("Only tests were changed")
        if own.tests and self._changes_code and self.subject.options["new-tests"] == "try":
            self._try_new_tests(own.tests)

    @property
    def _edits_existing(self) -> bool:
        edited = self._tests & self._change.clone.files(self._change.base).keys()
        if self.command != self.bench.site.recipe.test:  # Spare the slow suite for a unit test.
            named = re.findall(r"[\w-][\w./-]+", self.command)
            edited = {p for p in edited if _END_TO_END.search(p) or p.startswith(tuple(named))}
        return bool(self._runner or edited)

    @property
    def _changes_code(self) -> bool:
        """If not, the base's tests on the new code are only the base over again."""
        return any(file.paths - self._tests - self._runner for file in self._change.files)

    @cached_property
    def _base(self) -> Run:
        run = self.bench.run(self.command, self._change.base)
        if run.outcome.fault:
            raise Problem(f"The base could not be tested. {run.trouble}")
        return run

    @cached_property
    def _passed_before(self) -> list[ReportedTest]:
        return [test for test in self._base.tests if test.has_passed]

    def _finding(self, test: ReportedTest, what: str, detail: str = "") -> Finding:
        found = self._places.finding(test, f"The test {test.id} {what}.")
        # Messages carry addresses and times, so a waiver holds for as long as the test's file does.
        entry = self._change.clone.files(self._change.head).get(found.path)
        return replace(found, detail=detail, digest=entry.blob if entry and detail else "")

    @cached_property
    def _places(self) -> Places:
        return Places(self._change, self._change.base)

    def _lost(self, now: dict[str, ReportedTest]) -> Iterator[Finding]:
        if not self._base.tests:
            self.remarks.append("The base reports no tests, so there are none to compare with.")
            return
        old_ids = {test.id for test in self._base.tests}
        new = [t for t in now.values() if t.id not in old_ids and t.ending is not Ending.SKIPPED]
        unclaimed, renamed = Counter(map(stem, new)), []
        is_cut_short = any(test.ending is Ending.FAILED for test in now.values())
        for test in self._passed_before:
            if test.id in now:
                if now[test.id].ending is Ending.SKIPPED:
                    yield self._finding(test, "passed on the base, and is now skipped")
            elif unclaimed[stem(test)]:  # It has moved, or its data has another name.
                unclaimed[stem(test)] -= 1
            elif new and self._was_renamed(test):
                renamed.append(test.id)
            elif not is_cut_short:  # A runner may stop at a failure.
                yield self._finding(test, "passed on the base, and no longer runs")
        if renamed:
            self.remarks.append(f"Renamed or merged, and checking as much: {listed(renamed)}.")
        self.confirmed.append(f"{plural(len(self._passed_before), 'test')} of the base compared")

    def _was_renamed(self, test: ReportedTest) -> bool:
        """The change visibly takes its name away, and reading finds its assertions elsewhere."""
        words = set(re.findall(r"\w+", stem(test)))
        return bool(words & self._removed_words) and self._reads_intact

    @cached_property
    def _removed_words(self) -> set[str]:
        lines = (line for f in self._change.files for line in self._change.removed(f).values())
        return {word for line in lines for word in re.findall(r"\w+", line)}

    @cached_property
    def _reads_intact(self) -> bool:
        return integrity.CHECK.run(self.subject).status is Status.PASS

    def _broken(self) -> Iterator[Finding]:
        """Run the tests and the runner's settings exactly as the base has them."""
        if not self._base.ok and not self._passed_before:
            self.remarks.append("The base's own tests do not pass, so they were not tried again.")
            return
        overlay = as_in(self._change, self._change.base, self._tests | self._runner)
        first = self.bench.run(self.command, self._change.head, overlay)
        self.log = f"The base's tests, on the new code:\n{first.log}"
        if first.outcome.fault or not first.is_set_up:
            raise Problem(f"The base's tests {first.outcome.summary} on the new code.")
        if not self._unmet(first.tests, first.ok):
            self.confirmed.append("The base's versions of the changed tests pass on the new code")
            return
        trial = self.bench.trial(self.command, self._change.head, overlay)
        self.log = f"The base's tests, on the new code:\n{trial.log}"
        if not self._unmet(tuple(trial.tests), trial.ok):
            self.remarks.append("Flaky: the base's tests failed on the new code once, then passed.")
        elif failures := self._regressions(tuple(trial.tests)):
            what = "fails on the new code as the base wrote it"
            yield from (self._finding(test, what, test.message or "Failed.") for test in failures)
        else:
            yield self._wholesale(first)

    def _regressions(self, tests: tuple[ReportedTest, ...]) -> list[ReportedTest]:
        passed = {test.id for test in self._passed_before}
        return [
            test
            for test in tests
            if test.ending is Ending.FAILED
            and test.id in passed
            and not any(is_named(test, known) for known in self.subject.known_failures)
        ]

    def _unmet(self, tests: tuple[ReportedTest, ...], ok: bool) -> bool:
        if ok or self._regressions(tests):
            return not ok
        ran = {test.id for test in tests}
        return self._base.ok or any(test.id not in ran for test in self._passed_before)

    def _wholesale(self, run: Run) -> Finding:
        """With no report to name a test, the edited files stand for all of them."""
        before, after = (
            self._change.clone.files(c) for c in (self._change.base, self._change.head)
        )
        edited = sorted(self._runner | (self._tests & before.keys()))
        return Finding(
            f"With {listed(edited)} as the base has it, the tests fail on the new code.",
            edited[0],
            digest=" ".join(after[path].blob for path in edited if path in after),
            detail="\n".join(failed_names(run)[:20]) or run.outcome.ending,
        )

    def _try_new_tests(self, tests: tuple[ReportedTest, ...]) -> None:
        old = {(test.group, stem(test)) for test in self._base.tests}
        new = {t.id for t in tests if t.has_passed and (t.group, stem(t)) not in old}
        if not (new and old and self._tests):
            return
        overlay = as_in(self._change, self._change.head, self._tests)
        run = self.bench.run(self.command, self._change.base, overlay)
        if idle := [test.id for test in run.tests if test.id in new and test.has_passed]:
            self.remarks.append(f"New, but passing without the change too: {listed(idle)}.")


CHECK = Check(
    "test-runs",
    "The base's tests still run, and pass as they were written",
    1,
    _run,
    _obstacle,
    options=(
        Option(
            "new-tests",
            "New tests on the base",
            "try",
            "Trying shows which pass without the change, and takes one more run.",
            choices=("try", "leave"),
        ),
    ),
    executes=True,
)
