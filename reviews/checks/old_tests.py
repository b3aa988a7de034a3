"""Checks, by running them, that the base's tests still run and still pass as they were written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from textwrap import dedent

from reviews.checks import integrity
from reviews.checks.base import Check, CheckInput, Option
from reviews.checks.commands import KNOWN, check_command, no_test_command
from reviews.checks.expectations import with_old_inline_tests
from reviews.checks.locator import TestLocator, source_name
from reviews.checks.runner_files import changed_tests, overlay_from, runner_files
from reviews.errors import Problem
from reviews.formats import paths
from reviews.formats.summaries import causes, failed_names, skip_count, tally
from reviews.git.change import is_source
from reviews.values import (
    Finding,
    Level,
    ReportedTest,
    Result,
    Side,
    Status,
    TestOutcome,
    clipped,
    fingerprint,
    listed,
    plural,
)
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import CommandRunner, Request, RetriedCommand
from reviews.workspace.opening import is_blank
from reviews.workspace.recipe import REPORT

_END_TO_END = re.compile(r"e2e|cypress|\.cy\.|playwright|browser|integration|acceptance", re.I)
_COUNTS_TESTS = re.compile(r"\b(pytest|unittest|jest|vitest|mocha|node|p?npm|yarn|cargo)\b")
_TEST_FILE_NAME = re.compile(r"(^|/)test_\w*\.py$|([._](test|spec)|Tests?)\.\w+$")
_EXCERPT_LINES, _EXCERPT_CHARS = 4, 400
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
        self._locator = TestLocator(change, change.base)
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

    def _finding(self, test: ReportedTest, what: str, level: Level = Level.FAULT) -> Finding:
        """Return a finding on a test. If reading has found the cause, it joins that group."""
        found = replace(self._locator.finding(test, f"The test {test.id} {what}."), detail="")
        name = source_name(test)
        for (path, known), cause in self._found_by_reading.items():
            if found.path in ("", path) and (known == name or test.name.endswith(f" {known}")):
                return _joined(found, cause)
        return replace(found, level=level)

    @cached_property
    def _found_by_reading(self) -> dict[tuple[str, str], Finding]:
        from reviews.checks.integrity.review import findings_by_test  # This loads a parser.

        return findings_by_test(self._change)

    def _with_likeliest_cause(self, finding: Finding) -> Finding:
        """Put a finding on no one test in the group of the worst that reading has found."""
        causes = [each for each in self._integrity.findings if each.level is not Level.NOTE]
        if not causes:
            return finding
        worst = min(causes, key=lambda cause: cause.level is not Level.FAULT)
        return _joined(finding, worst)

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
                        self._finding(test, f"{outcome} on the base, and is now skipped")
                    )
            # The test has moved, or its parameters were renamed.
            elif unmatched_new[source_name(test)]:
                unmatched_new[source_name(test)] -= 1
            elif may_have_stopped:
                is_undecided = True
            elif new and self._was_renamed(test):
                renamed.append(test.id)
            # A file that failed to load is reported as a failed test with no group. It is no loss.
            elif test.has_passed or test.group not in ("", test.name):
                findings.append(self._lost(test, outcome, now.values()))
        if is_undecided and not findings:
            return _POSTPONED
        remark = f"Renamed or merged, and checking as much: {listed(renamed)}." if renamed else ""
        return _step(findings, f"{plural(len(ran), 'test')} of the base compared", remark)

    def _lost(self, test: ReportedTest, outcome: str, now: Iterable[ReportedTest]) -> Finding:
        """Return the finding for a test that is missing.

        It is a change to confirm if the test was a doctest of a function that is gone too, or if
        it still runs with other parameters, which may come from the product code.
        """
        name, what = source_name(test), f"{outcome} on the base, and no longer runs"
        owner = re.compile(rf"\s*(async def|def|class) {re.escape(name.rpartition('.')[2])}\b")
        went_with_code = any(
            owner.match(line) for path, line in self._removed_lines if not paths.is_test(path)
        )
        has_other_cases = name != test.name and any(
            each.has_passed and (each.group, source_name(each)) == (test.group, name)
            for each in now
        )
        if not (went_with_code or has_other_cases):
            return self._finding(test, what)
        found = self._finding(test, what, Level.CONFIRM)
        if found.cause:
            return found
        cause = fingerprint("lost", test.group, name)
        return replace(found, cause=cause, before=f"{test.name} runs.", after="It does not.")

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
            any(path in self._test_files for path, _ in self._removed_lines)
            and self._passes_integrity_check
            and skip_count(output) <= skip_count(self._base_run.output)
        )
        if passed >= before.passed or (passed and has_merged):
            return _step([], f"{summary}. Without {REPORT}, only the counts are compared")
        fewer = Finding(f"Fewer tests pass than before: {summary}.")
        removes_tests = any(each.side is Side.OLD for each in self._integrity.findings)
        is_explained = self._integrity.status is Status.FAIL or (passed and removes_tests)
        return _step([self._with_likeliest_cause(fewer) if is_explained else fewer])

    def _was_renamed(self, test: ReportedTest) -> bool:
        """Whether the diff removes the test's name, and the test-integrity check finds no loss."""
        name = re.compile(rf"(?<!\w){re.escape(source_name(test))}(?!\w)")
        is_name_removed = any(
            name.search(line)
            or any(title in test.id for title in re.findall(r"""\(\s*['"`]([^'"`]{4,})""", line))
            for _, line in self._removed_lines
        )
        return is_name_removed and self._passes_integrity_check

    @cached_property
    def _removed_lines(self) -> list[tuple[str, str]]:
        change = self._change
        return [
            (file.old_path, line) for file in change.files for line in change.removed(file).values()
        ]

    @cached_property
    def _integrity(self) -> Result:
        return integrity.CHECK.run(self.subject)

    @property
    def _passes_integrity_check(self) -> bool:
        """Whether reading finds no test that is gone or checks less."""
        findings = self._integrity.findings
        return not any(
            each.level is Level.FAULT or each.message.startswith("Not read") for each in findings
        )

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
            return _grouped_by_file(list(map(self._regression, failures)))
        ran = {test.id for test in attempts.tests}
        all_ran = all(test.id in ran for test in self._base_run.tests if test.has_passed)
        return (
            []
            if now and all_ran and not self._base_run.ok
            else [self._finding_for_all_files(attempts.first)]
        )

    def _regression(self, test: ReportedTest) -> Finding:
        files, what = self._edited_files, "fails on the new code as the base wrote it"
        # The digest covers this test's file, helpers, data and settings. If its own file was
        # edited, the files of other tests do not affect it.
        if (own := self._locator.path(test)) in files:
            files = [own, *(path for path in files if not self._holds_only_tests(path))]
        elif own:
            what = f"passes only with the edits to {listed(files)}"
        found = self._finding(test, what, Level.CONFIRM)
        before, after = (found.before, found.after) if found.cause else self._first_rewrite(files)
        digest = self._rewrite_digest(files)
        return replace(found, detail=test.message, digest=digest, before=before, after=after)

    def _holds_only_tests(self, path: str) -> bool:
        is_named_so = is_source(path) and bool(_TEST_FILE_NAME.search(path))
        return is_named_so and path not in self._runner_files

    def _finding_for_all_files(self, run: CommandResult) -> Finding:
        """Return one finding for all the edited files, for when no single test can be blamed."""
        output = "\n".join([run.output, *(test.message for test in run.failures)])
        before, after = self._first_rewrite(self._edited_files)
        finding = Finding(
            f"With {listed(self._edited_files)} as in the base, the tests fail on the new code.",
            self._edited_files[0],
            digest=self._rewrite_digest(self._edited_files),
            detail="\n".join([*failed_names(output)[:20], *causes(output)]) or run.outcome.ending,
            level=Level.CONFIRM,
            before=before,
            after=after,
        )
        return self._with_likeliest_cause(finding)

    def _first_rewrite(self, names: Sequence[str]) -> tuple[str, str]:
        """Return the first lines that were replaced in these files, or else added: old and new."""
        change = self._change
        for file in (file for file in change.files if file.old_path in names and file.old):
            # For a file that is code too, compare with the version that has its old tests.
            old = self._inline_tests.get(file.path) or file.old
            was, now = change.lines(file.path, old), change.lines(file.path, file.new)
            for kind, start, end, first, last in SequenceMatcher(None, was, now).get_opcodes():
                if kind in ("replace", "delete"):
                    return _excerpt(was[start:end]), _excerpt(now[first:last])
        only_added = (change.added(file) for file in change.files if file.path in names)
        return "", _excerpt([line for line in next(only_added, {}).values() if line.strip()])

    def _rewrite_digest(self, names: Sequence[str]) -> str:
        """Return a digest of the lines that replaced existing lines in the named files.

        A waiver then survives a test that is added beside them, but not another rewrite. A runner
        file, or a file that only gained lines, counts in full.
        """
        parts = []
        for file in (file for file in self._change.files if file.old_path in names):
            lines = self._change.lines(file.path, file.new)
            edits = [edit for edit in self._change.edits(file) if edit.old]
            replaced = [lines[index] for edit in edits for index in edit.new]
            parts += (
                replaced if edits and file.old_path not in self._runner_files else [file.digest]
            )
        return fingerprint(*parts)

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


def _joined(finding: Finding, cause: Finding) -> Finding:
    """Put a finding in the group of its cause, whose before and after are the more exact."""
    return replace(
        finding, level=cause.level, cause=cause.group, before=cause.before, after=cause.after
    )


def _excerpt(lines: Sequence[str]) -> str:
    return clipped(dedent("\n".join(lines[:_EXCERPT_LINES])), _EXCERPT_CHARS)


def _grouped_by_file(findings: list[Finding]) -> list[Finding]:
    """Give each finding without a cause that of its file's others, or else that of its edits."""
    causes = {each.path: each for each in findings if each.cause and each.level is Level.CONFIRM}

    def with_cause(finding: Finding) -> Finding:
        if finding.path in causes:
            return _joined(finding, causes[finding.path])
        return replace(finding, cause=fingerprint(finding.digest))

    return [each if each.cause else with_cause(each) for each in findings]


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
