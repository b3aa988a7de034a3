"""Checks, by running them, that the base's tests still run and still pass as they were written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reviews.checks import integrity
from reviews.checks.base import Check, Option, Subject
from reviews.checks.commands import KNOWN, check_command
from reviews.checks.places import Places, stem
from reviews.checks.runner_files import as_in, changed_tests, runner_files
from reviews.errors import Problem
from reviews.formats import paths
from reviews.formats.summaries import causes, failed_names, tally
from reviews.git.change import is_source
from reviews.values import (
    Finding,
    ReportedTest,
    Result,
    Status,
    TestOutcome,
    fingerprint,
    listed,
    plural,
)
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import CommandRunner, RetriedCommand
from reviews.workspace.opening import is_blank
from reviews.workspace.recipe import REPORT

_END_TO_END = re.compile(r"e2e|cypress|\.cy\.|playwright|browser|integration|acceptance", re.I)
_COUNTS_TESTS = re.compile(r"\b(pytest|unittest|jest|vitest|mocha|node|p?npm|yarn|cargo)\b")
_GRAVEST_FIRST = (Status.FAIL, Status.NOT_RUN, Status.PENDING, Status.PASS)
_PUT_OFF = Result(Status.NOT_RUN, "The base's tests are run once the candidate's own pass")


def _unavailable_reason(subject: Subject) -> str:
    if subject.command_runner and subject.command_runner.config.recipe.test:
        return ""
    return "there is no test command"


def _run(subject: Subject) -> Result:
    assert subject.command_runner
    if is_blank(subject.change.clone, subject.change.base):
        return Result(Status.PASS, "The base has no code, and so no tests")
    recipe = subject.command_runner.config.recipe
    commands = dict.fromkeys(filter(None, (recipe.test, recipe.e2e)))
    steps = [
        step for each in commands for step in _Suite(subject, subject.command_runner, each).steps()
    ]
    status = min((step.status for step in steps), key=_GRAVEST_FIRST.index, default=Status.PASS)
    findings = tuple(dict.fromkeys(finding for step in steps for finding in step.findings))
    reasons = dict.fromkeys(step.reason for step in steps if step.status is status and step.reason)
    reason = ". ".join(reasons) or "No existing test or runner setting was changed"
    if status is Status.FAIL:
        reason = f"{plural(len(findings), 'finding')} against the base's tests"
    log = "\n".join(step.log for step in steps if step.log)
    remarks = tuple(remark for step in steps for remark in step.remarks)
    return Result(status, reason, findings, log, remarks=remarks)


def _step(findings: Iterable[Finding], passed: str = "", remark: str = "", log: str = "") -> Result:
    result = Result.of(findings, passed, "finding")
    return replace(result, remarks=(remark,) if remark else (), log=log)


@dataclass
class _Suite:
    """Compares what one test command does on the base and on the head."""

    subject: Subject
    command_runner: CommandRunner
    command: str

    def __post_init__(self) -> None:
        self._change = change = self.subject.change
        self._before, self._after = change.clone.files(change.base), change.clone.files(change.head)
        self._tests, self._runner = changed_tests(change), runner_files(change, self.command)
        self._places = Places(change, change.base)

    def steps(self) -> Iterator[Result]:
        """Yield the result of each comparison that applies to this command."""
        is_unit = self.command == self.command_runner.config.recipe.test
        can_count = is_unit and _COUNTS_TESTS.search(self.command)
        if not (REPORT in self.command or can_count or self._edited):
            return
        own = check_command(self.subject, self.command, runs_tests=True)
        now = {test.id: test for test in own.tests}
        if not own.status.holds and not now:
            yield _PUT_OFF
        elif no_base := self._without_a_base():
            yield no_base
        elif not own.status.holds:
            yield self._lost(now)
            if self._edited:
                yield _PUT_OFF
        else:
            yield self._lost(now) if now else self._fewer()
            if self._edited:
                yield self._broken(now)
            if now and self._changes_code:
                yield self._idle(now)

    @cached_property
    def _edited(self) -> list[str]:
        """The existing tests and runner files that the change edits and this command depends on."""
        edited = self._tests & self._before.keys()
        if self.command != self.command_runner.config.recipe.test:
            # An edit to a unit test is no reason to run the slow end-to-end suite.
            named = re.findall(r"[\w-][\w./-]+", self.command)
            edited = {p for p in edited if _END_TO_END.search(p) or p.startswith(tuple(named))}
        return sorted(edited | self._runner)

    @property
    def _changes_code(self) -> bool:
        return any(file.paths - self._tests - self._runner for file in self._change.files)

    @cached_property
    def _base(self) -> CommandResult:
        return self.command_runner.run(self.command, self._change.base)

    def _without_a_base(self) -> Result | None:
        """Return the result for a base that cannot be tested, or None if it can be."""
        run = self._base
        if run.is_set_up and not run.trouble and (run.tests or REPORT not in self.command):
            return None
        if not any(map(paths.is_test, self._before)) and not self._runner & self._before.keys():
            return Result(Status.PASS, "The base has no tests")
        why = "The base could not be tested, so there is nothing to compare with."
        finding = Finding(why, digest=self._change.base, detail=run.outcome.ending)
        return Result(Status.PENDING, why.rstrip("."), (finding,), f"On the base:\n{run.log}")

    def _finding(self, test: ReportedTest, what: str) -> Finding:
        return replace(self._places.finding(test, f"The test {test.id} {what}."), detail="")

    # Tests that no longer run

    def _lost(self, now: dict[str, ReportedTest]) -> Result:
        """Report the tests that ran on the base and are now skipped or missing."""
        old_ids = {test.id for test in self._base.tests}
        new = [
            t for t in now.values() if t.id not in old_ids and t.ending is not TestOutcome.SKIPPED
        ]
        unclaimed, renamed, findings = Counter(map(stem, new)), [], []
        # A runner may stop at the first failure, so missing tests then prove nothing. The change
        # fails anyway, for that failure.
        may_have_stopped = any(
            t.ending is TestOutcome.FAILED and t.label != KNOWN for t in now.values()
        )
        ran = [test for test in self._base.tests if test.ending is not TestOutcome.SKIPPED]
        for test in ran:
            did = "passed" if test.has_passed else "failed"
            if test.id in now:
                if now[test.id].ending is TestOutcome.SKIPPED:
                    findings.append(self._finding(test, f"{did} on the base, and is now skipped"))
            elif unclaimed[stem(test)]:  # The test has moved, or its parameters were renamed.
                unclaimed[stem(test)] -= 1
            elif new and self._was_renamed(test):
                renamed.append(test.id)
            # A file that failed to load is reported as a failed test with no group. It is no loss.
            elif not may_have_stopped and (test.has_passed or test.group not in ("", test.name)):
                findings.append(self._finding(test, f"{did} on the base, and no longer runs"))
        remark = f"Renamed or merged, and checking as much: {listed(renamed)}." if renamed else ""
        return _step(findings, f"{plural(len(ran), 'test')} of the base compared", remark)

    def _fewer(self) -> Result:
        """Compare the runner's own counts of passed tests, for a command that writes no report."""
        before = tally(self._base.output)
        if before is None:
            return _step([])
        trial = self.command_runner.run_with_retry(self.command, self._change.head)
        now = tally((trial.second or trial.first).output)
        passed = now.passed if now else 0
        said = f"{passed:,} passed, against {before.passed:,} on the base"
        has_merged = any(path in self._tests for path, _ in self._removed) and self._reads_intact
        if passed >= before.passed or (passed and has_merged):
            return _step([], f"{said}. Without {REPORT}, only the counts are compared")
        return _step([Finding(f"Fewer tests pass than before: {said}.")])

    def _was_renamed(self, test: ReportedTest) -> bool:
        """Whether the diff removes the test's name, and the test-integrity check finds no loss."""
        name = re.compile(rf"(?<!\w){re.escape(stem(test))}(?!\w)")
        is_taken_away = any(
            name.search(line)
            or any(title in test.id for title in re.findall(r"""\(\s*['"`]([^'"`]{4,})""", line))
            for _, line in self._removed
        )
        return is_taken_away and self._reads_intact

    @cached_property
    def _removed(self) -> list[tuple[str, str]]:
        change = self._change
        return [(f.old_path, line) for f in change.files for line in change.removed(f).values()]

    @cached_property
    def _reads_intact(self) -> bool:
        return integrity.CHECK.run(self.subject).status is Status.PASS

    # Tests that no longer pass

    def _broken(self, now: dict[str, ReportedTest]) -> Result:
        """Run the base's tests and runner settings against the new code, and report what fails."""
        overlay = as_in(self._change, self._change.base, self._tests | self._runner)
        if not self._changes_code:  # The run would only repeat that of the base.
            return _step(self._unmet(RetriedCommand(self._base), now), "Only tests were changed")
        trial = RetriedCommand(self.command_runner.run(self.command, self._change.head, overlay))
        if trial.first.outcome.fault or not trial.first.is_set_up:
            raise Problem(f"The base's tests {trial.first.outcome.summary} on the new code.")
        if self._unmet(trial, now):
            trial = self.command_runner.run_with_retry(self.command, self._change.head, overlay)
        findings = self._unmet(trial, now)
        is_flaky = trial.second and not findings
        return _step(
            findings,
            "The base's versions of the changed tests pass on the new code",
            "Flaky: the base's tests failed on the new code once, then passed." if is_flaky else "",
            f"The base's tests, on the new code:\n{trial.log}",
        )

    def _unmet(self, trial: RetriedCommand, now: dict[str, ReportedTest]) -> list[Finding]:
        """Return the findings for a run of the base's version of the tests."""
        if trial.ok:
            return []
        # A test that failed on the base and passes now must also pass as the base wrote it.
        passing = {test.id for test in (*self._base.tests, *now.values()) if test.has_passed}
        known = {test.id for test in now.values() if test.label == KNOWN}
        if failures := [test for test in trial.failures if test.id in passing - known]:
            return list(map(self._regression, failures))
        ran = {test.id for test in trial.tests}
        all_ran = all(test.id in ran for test in self._base.tests if test.has_passed)
        return [] if now and all_ran and not self._base.ok else [self._wholesale(trial.first)]

    def _regression(self, test: ReportedTest) -> Finding:
        found = self._finding(test, "fails on the new code as the base wrote it")
        # The digest covers this test's file, data and settings. Other test files do not affect it.
        data = (path for path in self._edited if path in self._runner or not is_source(path))
        return replace(found, detail=test.message, digest=self._rewrites([found.path, *data]))

    def _wholesale(self, run: CommandResult) -> Finding:
        """Return one finding for all the edited files, for when no single test can be blamed."""
        output = "\n".join([run.output, *(test.message for test in run.failures)])
        return Finding(
            f"With {listed(self._edited)} as in the base, the tests fail on the new code.",
            self._edited[0],
            digest=self._rewrites(self._edited),
            detail="\n".join([*failed_names(output)[:20], *causes(output)]) or run.outcome.ending,
        )

    def _rewrites(self, names: Sequence[str]) -> str:
        """Return a digest of the lines that replaced existing lines in the named files.

        A waiver then survives a test that is added beside them, but not another rewrite. A runner
        file, or a file that only gained lines, counts in full.
        """
        said = []
        for file in (file for file in self._change.files if file.old_path in names):
            lines = self._change.lines(file.path, file.new)
            edits = [edit for edit in self._change.edits(file) if edit.old]
            replaced = [lines[at] for edit in edits for at in edit.new]
            said += replaced if edits and file.old_path not in self._runner else [file.digest]
        return fingerprint(*said)

    # New tests that pass without the change

    def _idle(self, now: dict[str, ReportedTest]) -> Result:
        """Run the new tests on the base's code, and remark on those that pass there too."""
        old = {stem(test) for test in self._base.tests}
        new = {test.id for test in now.values() if test.has_passed and stem(test) not in old}
        if not (new and self._tests and self.subject.options["new-tests"] == "try"):
            return _step([])
        overlay = as_in(self._change, self._change.head, self._tests)
        run = self.command_runner.run(self.command, self._change.base, overlay)
        idle = [test.id for test in run.tests if test.id in new and test.has_passed]
        return _step(
            [], remark=f"New, but passing without the change too: {listed(idle)}." if idle else ""
        )


CHECK = Check(
    "test-runs",
    "The base's tests still run, and pass as they were written",
    1,
    _run,
    _unavailable_reason,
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
