"""Checks, by running them, that the base's tests still run and still pass as they were written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from reviews.checks.base import Check, CheckInput, Option
from reviews.checks.commands import KNOWN, check_command, no_test_command
from reviews.checks.expectations import with_old_inline_tests
from reviews.checks.locator import source_name
from reviews.checks.old_test_causes import Causes
from reviews.checks.old_test_regressions import Regressions, grouped_by_file
from reviews.checks.runner_files import changed_tests, overlay_from, runner_files
from reviews.errors import Problem
from reviews.formats import paths
from reviews.formats.summaries import skip_count, tally
from reviews.text import listed, plural
from reviews.values import Finding, Level, ReportedTest, Result, Side, Status, TestOutcome
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import CommandRunner, Request, RetriedCommand
from reviews.workspace.opening import is_blank
from reviews.workspace.recipe import REPORT

_END_TO_END = re.compile(r"e2e|cypress|\.cy\.|playwright|browser|integration|acceptance", re.I)
_COUNTS_TESTS = re.compile(r"\b(pytest|unittest|jest|vitest|mocha|node|p?npm|yarn|cargo)\b")
_WORST_FIRST = (Status.FAIL, Status.NOT_RUN, Status.PENDING, Status.PASS)
_POSTPONED = Result(Status.NOT_RUN, "The base's tests are run once the candidate's own pass")


def _run(subject: CheckInput) -> Result:
    assert subject.command_runner
    if is_blank(subject.change.clone, subject.change.base):
        return Result(Status.PASS, "The base has no code, and so no tests")
    steps = [step for comparison in _comparisons(subject) for step in comparison.steps()]
    status = min((step.status for step in steps), key=_WORST_FIRST.index, default=Status.PASS)
    findings = tuple(dict.fromkeys(finding for step in steps for finding in step.findings))
    reasons = dict.fromkeys(step.reason for step in steps if step.status is status and step.reason)
    reason = ". ".join(reasons) or "No existing test or runner setting was changed"
    if findings and status is not Status.NOT_RUN:
        reason = Result.of(findings, reason, "finding against the base's tests").reason
    log = "\n".join(step.log for step in steps if step.log)
    remarks = tuple(remark for step in steps for remark in step.remarks)
    return Result(status, reason, findings, log, remarks=remarks)


def _comparisons(subject: CheckInput) -> list["_SuiteComparison"]:
    assert subject.command_runner
    recipe = subject.command_runner.config.recipe
    commands = dict.fromkeys(filter(None, (recipe.test, recipe.e2e)))
    return [_SuiteComparison(subject, subject.command_runner, command) for command in commands]


def _first_runs(subject: CheckInput) -> Iterator[Request]:
    if not is_blank(subject.change.clone, subject.change.base):
        for comparison in _comparisons(subject):
            yield from comparison.first_runs()


def _step(findings: Iterable[Finding], passed: str = "", remark: str = "", log: str = "") -> Result:
    result = Result.of(findings, passed, "finding")
    return replace(result, remarks=(remark,) if remark else (), log=log)


@dataclass
class _SuiteComparison:
    """Compares what one test command does on the base and on the head."""

    subject: CheckInput
    command_runner: CommandRunner
    command: str

    def __post_init__(self) -> None:
        self._change = change = self.subject.change
        self._before, self._after = change.clone.files(change.base), change.clone.files(change.head)
        self._test_files, self._runner_files = (
            changed_tests(change, self.subject.plan_path),
            runner_files(change, self.command),
        )
        self._causes = Causes(self.subject)
        self._is_unit = self.command == self.command_runner.config.recipe.test
        self._inline_tests = with_old_inline_tests(change) if self._is_unit else {}

    @property
    def _applies(self) -> bool:
        can_count = self._is_unit and _COUNTS_TESTS.search(self.command)
        return bool(REPORT in self.command or can_count or self._edited_files)

    def first_runs(self) -> Iterator[Request]:
        if self._applies:
            yield Request(self.command, self._change.base)
        if self._edited_files and self._changes_code:
            yield Request(self.command, self._change.head, self._original_tests)

    def steps(self) -> Iterator[Result]:
        """Yield the result of each comparison that applies to this command."""
        if not self._applies:
            return
        own = check_command(self.subject, self.command, runs_tests=True)
        now = {test.id: test for test in own.tests}
        if not own.status.holds and not now:
            yield _POSTPONED
        elif no_base := self._result_if_base_untestable():
            yield no_base
        elif not own.status.holds:
            yield self._check_lost_tests(now)
            if self._edited_files:
                yield _POSTPONED
        else:
            yield self._check_lost_tests(now) if now else self._check_pass_count()
            if self._edited_files:
                yield self._check_original_tests(now)
            if now and self._changes_code:
                yield self._check_new_tests(now)

    @cached_property
    def _edited_files(self) -> list[str]:
        """The existing tests and runner files that the change edits and this command depends on."""
        edited = self._test_files & self._before.keys()
        if not self._is_unit:
            # An edit to a unit test is no reason to run the slow end-to-end suite.
            named = re.findall(r"[\w-][\w./-]+", self.command)
            edited = {
                path for path in edited if _END_TO_END.search(path) or path.startswith(tuple(named))
            }
        return sorted(edited | self._runner_files | self._inline_tests.keys())

    @property
    def _original_tests(self) -> Overlay:
        """What puts the tests, their data and the runner's settings back as the base has them."""
        files = self._test_files | self._runner_files
        return {**overlay_from(self._change, self._change.base, files), **self._inline_tests}

    @property
    def _changes_code(self) -> bool:
        return any(
            file.paths - self._test_files - self._runner_files for file in self._change.files
        )

    @cached_property
    def _base_run(self) -> CommandResult:
        return self.command_runner.run(self.command, self._change.base)

    def _result_if_base_untestable(self) -> Result | None:
        """Return the result for a base that cannot be tested, or None if it can be."""
        run = self._base_run
        if run.is_set_up and not run.error and (run.tests or REPORT not in self.command):
            return None
        if (
            not any(map(paths.is_test, self._before))
            and not self._runner_files & self._before.keys()
        ):
            return Result(Status.PASS, "The base has no tests")
        why = "The base could not be tested, so there is nothing to compare with."
        finding = Finding(
            why, digest=self._change.base, detail=run.outcome.ending, level=Level.CONFIRM
        )
        return Result(Status.PENDING, why.rstrip("."), (finding,), f"On the base:\n{run.log}")

    # Tests that no longer run

    def _check_lost_tests(self, now: dict[str, ReportedTest]) -> Result:
        """Report the tests that ran on the base and are now skipped or missing."""
        old_ids = {test.id for test in self._base_run.tests}
        new = [
            test
            for test in now.values()
            if test.id not in old_ids and test.ending is not TestOutcome.SKIPPED
        ]
        unmatched_new, renamed, findings = Counter(map(source_name, new)), [], []
        # A runner may stop at the first failure, so missing tests then prove nothing. The change
        # fails anyway, for that failure.
        may_have_stopped = any(
            test.ending is TestOutcome.FAILED and test.label != KNOWN for test in now.values()
        )
        ran = [test for test in self._base_run.tests if test.ending is not TestOutcome.SKIPPED]
        is_undecided = False
        for test in ran:
            outcome = "passed" if test.has_passed else "failed"
            if test.id in now:
                if now[test.id].ending is TestOutcome.SKIPPED:
                    findings.append(
                        self._causes.finding(test, f"{outcome} on the base, and is now skipped")
                    )
            # The test has moved, or its parameters were renamed.
            elif unmatched_new[source_name(test)]:
                unmatched_new[source_name(test)] -= 1
            elif may_have_stopped:
                is_undecided = True
            elif new and self._causes.was_renamed(test):
                renamed.append(test.id)
            # A file that failed to load is reported as a failed test with no group. It is no loss.
            elif test.has_passed or test.group not in ("", test.name):
                findings.append(self._causes.lost(test, outcome, now.values()))
        if is_undecided and not findings:
            return _POSTPONED
        remark = f"Renamed or merged, and checking as much: {listed(renamed)}." if renamed else ""
        return _step(findings, f"{plural(len(ran), 'test')} of the base compared", remark)

    def _check_pass_count(self) -> Result:
        """Compare the runner's own counts of passed tests, for a command that writes no report."""
        before = tally(self._base_run.output)
        if before is None:
            return _step([])
        attempts = self.command_runner.run_with_retry(self.command, self._change.head)
        output = (attempts.second or attempts.first).output
        now = tally(output)
        passed = now.passed if now else 0
        summary = f"{passed:,} passed, against {before.passed:,} on the base"
        has_merged = (
            any(path in self._test_files for path, _ in self._causes.removed_lines)
            and self._causes.passes_integrity_check
            and skip_count(output) <= skip_count(self._base_run.output)
        )
        if passed >= before.passed or (passed and has_merged):
            return _step([], f"{summary}. Without {REPORT}, only the counts are compared")
        fewer = Finding(f"Fewer tests pass than before: {summary}.")
        integrity = self._causes.integrity_result
        removes_tests = any(each.side is Side.OLD for each in integrity.findings)
        is_explained = integrity.status is Status.FAIL or (passed and removes_tests)
        return _step([self._causes.with_likeliest_cause(fewer) if is_explained else fewer])

    # Tests that no longer pass

    def _check_original_tests(self, now: dict[str, ReportedTest]) -> Result:
        """Run the base's tests and runner settings against the new code, and report what fails."""
        overlay = self._original_tests
        if not self._changes_code:  # The run would only repeat that of the base.
            return _step(
                self._failure_findings(RetriedCommand(self._base_run), now),
                "Only tests were changed",
            )
        attempts = RetriedCommand(self.command_runner.run(self.command, self._change.head, overlay))
        if attempts.first.outcome.fault or not attempts.first.is_set_up:
            raise Problem(f"The base's tests {attempts.first.outcome.summary} on the new code.")
        if self._failure_findings(attempts, now):
            attempts = self.command_runner.run_with_retry(self.command, self._change.head, overlay)
        findings = self._failure_findings(attempts, now)
        is_flaky = attempts.second and not findings
        return _step(
            findings,
            "The base's versions of the changed tests pass on the new code",
            "Flaky: the base's tests failed on the new code once, then passed." if is_flaky else "",
            f"The base's tests, on the new code:\n{attempts.log}",
        )

    def _failure_findings(
        self, attempts: RetriedCommand, now: dict[str, ReportedTest]
    ) -> list[Finding]:
        """Return the findings for a run of the base's version of the tests."""
        if attempts.ok:
            return []
        # A test that failed on the base and passes now must also pass as the base wrote it.
        passing = {test.id for test in (*self._base_run.tests, *now.values()) if test.has_passed}
        known = {test.id for test in now.values() if test.label == KNOWN}
        if failures := [test for test in attempts.failures if test.id in passing - known]:
            return grouped_by_file(list(map(self._regressions.finding, failures)))
        ran = {test.id for test in attempts.tests}
        all_ran = all(test.id in ran for test in self._base_run.tests if test.has_passed)
        return (
            []
            if now and all_ran and not self._base_run.ok
            else [self._regressions.finding_for_all_files(attempts.first)]
        )

    @cached_property
    def _regressions(self) -> Regressions:
        return Regressions(
            self._change, self._causes, self._edited_files, self._runner_files, self._inline_tests
        )

    # New tests that pass without the change

    def _check_new_tests(self, now: dict[str, ReportedTest]) -> Result:
        """Run the new tests on the base's code, and remark on those that pass there too."""
        old = {source_name(test) for test in self._base_run.tests}
        new = {test.id for test in now.values() if test.has_passed and source_name(test) not in old}
        if not (new and self._test_files and self.subject.options["new-tests"] == "try"):
            return _step([])
        overlay = overlay_from(self._change, self._change.head, self._test_files)
        run = self.command_runner.run(self.command, self._change.base, overlay)
        already_passing = [test.id for test in run.tests if test.id in new and test.has_passed]
        return _step(
            [],
            remark=f"New, but passing without the change too: {listed(already_passing)}."
            if already_passing
            else "",
        )


CHECK = Check(
    "test-runs",
    "The base's tests still run, and pass as they were written",
    2,
    _run,
    no_test_command,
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
    first_runs=_first_runs,
)
