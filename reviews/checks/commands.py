"""Decides a rubric line by running a command, from its exit code and any report that it writes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviews.checks.base import CheckInput
from reviews.checks.locator import TestLocator
from reviews.formats.reports import is_named
from reviews.formats.summaries import failed_names, tally
from reviews.git.change import Change
from reviews.text import listed
from reviews.values import Covered, Finding, ReportedTest, Result, Status, TestOutcome
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import CommandRunner, Request, RetriedCommand
from reviews.workspace.opening import is_blank, setup_fault
from reviews.workspace.recipe import REPORT

KNOWN, FAILS_ON_BASE, NEW = "known failure", "fails on the base too", "new"
_STOPS_EARLY = re.compile(
    r"(?<!\S)(-[a-z]{0,3}x[a-z]{0,3}|--(exitfirst|maxfail|bail|fail-?fast))\b"
)
# How linters and compilers point at a line: path:12:3: text, or path(12,3): text.
_DIAGNOSTIC = re.compile(r"^(\S{1,300}?)[:(](\d+)(?:[:,]\d+)?\)?:? +(\S.*)$", re.MULTILINE)
_MAX_FINDINGS = 50
_FAILS_ON_BASE_REMARK = "It fails on the base too."


def no_test_command(subject: CheckInput) -> str:
    """Return why a check that runs the tests cannot be used, or an empty string if it can."""
    if subject.command_runner and subject.command_runner.config.recipe.test:
        return ""
    return "there is no test command"


def first_runs(subject: CheckInput, command: str, runs_tests: bool) -> list[Request]:
    """Return the run on the head and, if its report is to be compared, the one on the base."""
    change = subject.change
    runs = [Request(command, change.head, reads_history=not runs_tests)]
    if REPORT in command and not is_blank(change.clone, change.base):
        runs.append(Request(command, change.base))
    return runs


def check_command(subject: CheckInput, command: str, runs_tests: bool) -> Result:
    """Run the command on the head commit, and return the line's result.

    Failed tests may be rerun, and are compared with the base. A command that neither runs tests nor
    writes a report is not rerun, because its answer would not change.
    """
    assert subject.command_runner
    run = subject.command_runner.result(first_runs(subject, command, runs_tests)[0])
    result = result_if_not_run(subject, run) or _result_of(subject, run, runs_tests)
    return replace(result, coverage=of_changed_files(subject.change, run.coverage))


def of_changed_files(change: Change, coverage: dict[str, Covered]) -> dict[str, Covered]:
    return {file.path: coverage[file.path] for file in change.files if file.path in coverage}


def _result_of(subject: CheckInput, run: CommandResult, runs_tests: bool) -> Result:
    assert subject.command_runner
    command_runner, command = subject.command_runner, run.command
    if run.has_report and run.tests:
        return _by_report(subject, command_runner, run)
    if run.ok and REPORT in command:
        return _fail_without_tests(run, command_runner.run(command, subject.change.base))
    if runs_tests:
        return _by_exit_code(subject, command_runner, run)
    if run.ok:
        return Result(Status.PASS, "The command exited with 0", log=run.log)
    failed = _failed(run, _diagnostics(subject, run))
    before = command_runner.result(Request(command, subject.change.base, reads_history=True))
    if (
        before.is_set_up
        and not before.ok
        and not is_blank(subject.change.clone, subject.change.base)
    ):
        return replace(failed, remarks=(_FAILS_ON_BASE_REMARK,))
    return failed


def _by_exit_code(subject: CheckInput, command_runner: CommandRunner, run: CommandResult) -> Result:
    """Return the result of a test command that left no report to go by."""
    counts = tally(run.output)
    if run.ok and counts and counts.failed:  # A pipe, for example, can hide the exit code.
        reason = f"The command exited with 0, but its output says: {counts}"
        return Result(Status.FAIL, reason, (*_failed_test_findings(run), Finding(reason)), run.log)
    if run.ok:
        return Result(Status.PASS, str(counts or "The command exited with 0"), log=run.log)
    failed = _failed(run, _failed_test_findings(run))
    before = command_runner.run(run.command, subject.change.base)
    if before.is_set_up and not before.ok:
        hint = f" To excuse known failures, have it write a report to {REPORT}."
        remark = _FAILS_ON_BASE_REMARK + ("" if REPORT in run.command else hint)
        return replace(failed, remarks=(remark,))
    attempts = command_runner.run_with_retry(run.command, subject.change.head)
    if attempts.ok and REPORT not in run.command:
        remark = "Flaky: it failed once, and passed in a fresh checkout."
        return Result(Status.PASS, "Passed on a rerun (flaky)", log=attempts.log, remarks=(remark,))
    return replace(failed, log=attempts.log)


def result_if_not_run(subject: CheckInput, run: CommandResult) -> Result | None:
    """Return the result of a command that never got as far as passing or failing, or else None.

    The line fails if the change is to blame. Otherwise the result is an error.
    """
    assert subject.command_runner
    if (run.error or not run.is_set_up) and is_blank(subject.change.clone, subject.change.base):
        reason = run.error or setup_fault(run.outcome)
        return Result(Status.FAIL, reason, (Finding(reason),), run.log)
    if run.is_set_up:
        return Result(Status.ERROR, run.error, log=run.log) if run.error else None
    if not run.outcome.fault and subject.command_runner.sets_up(subject.change.base):
        reason = f"Set-up works without this change, but with it {run.outcome.summary}."
        return Result(Status.FAIL, reason, (Finding(reason, quote=run.outcome.ending),), run.log)
    return Result(Status.ERROR, setup_fault(run.outcome), log=run.log)


def _by_report(subject: CheckInput, command_runner: CommandRunner, run: CommandResult) -> Result:
    """Return the result of a command from its report, with each test labelled against the base."""
    before = {test.id: test for test in command_runner.run(run.command, subject.change.base).tests}

    def label(test: ReportedTest) -> str:
        if test.ending is TestOutcome.FAILED:
            if any(is_named(test, known) for known in subject.known_failures):
                return KNOWN
            if test.id in before and before[test.id].ending is TestOutcome.FAILED:
                return FAILS_ON_BASE
        return NEW if before and test.id not in before else ""

    is_expected = run.failures and all(
        label(test) in (KNOWN, FAILS_ON_BASE) for test in run.failures
    )
    attempts = (
        RetriedCommand(run)
        if is_expected
        else command_runner.run_with_retry(run.command, subject.change.head)
    )
    tests = tuple(replace(test, label=label(test)) for test in attempts.tests)
    locator = TestLocator(subject.change, subject.change.head)
    failing = [test for test in tests if test.ending is TestOutcome.FAILED and test.label != KNOWN]
    findings = [
        locator.finding(
            test,
            f"Failed: {test.id}" + (f" ({FAILS_ON_BASE})" if test.label == FAILS_ON_BASE else ""),
        )
        for test in failing[:_MAX_FINDINGS]
    ]
    reason, last = _summary(tests), attempts.second or run
    if findings and run.outcome.ok:
        reason = f"The command exited with 0, but its report says: {reason}"
    elif not findings and not any(test.has_passed for test in tests):
        findings.append(Finding("Every test was skipped or is a known failure."))
    elif not findings and last.failures and (flag := _STOPS_EARLY.search(run.command)):
        reason = (
            f"A known failure stops the run, because of {flag[0]}. Take that out of the command."
        )
        return Result(Status.ERROR, reason, log=attempts.log, tests=tests)
    elif not findings and not last.outcome.ok and not last.failures:
        message = f"No test failed, but the command {last.outcome.summary}."
        findings.append(Finding(message, quote=last.outcome.ending))
    status = Status.FAIL if findings else Status.PASS
    remarks = tuple(_remarks(attempts, tests))
    return Result(status, reason, tuple(findings), attempts.log, remarks=remarks, tests=tests)


def _summary(tests: tuple[ReportedTest, ...]) -> str:
    kinds = ["known to fail" if test.label == KNOWN else test.ending for test in tests]
    order = (*TestOutcome, "known to fail")
    return ", ".join(f"{kinds.count(kind):,} {kind}" for kind in order if kind in kinds)


def _remarks(attempts: RetriedCommand, tests: tuple[ReportedTest, ...]) -> Iterator[str]:
    if flaky := [test.id for test in tests if test.ending is TestOutcome.FLAKY]:
        yield f"Flaky, having failed in one run and passed in another: {listed(flaky)}."
    elif attempts.second and attempts.second.ok:
        yield "Flaky: the command failed once, and passed in a fresh checkout."
    new_tests = [test for test in tests if test.label == NEW]
    if skipped := [test.id for test in new_tests if test.ending is TestOutcome.SKIPPED]:
        yield f"New, but skipped: {listed(skipped)}."


def _fail_without_tests(run: CommandResult, before: CommandResult) -> Result:
    """Fail a command that exited with 0 but wrote no readable report, or ran no test."""
    why = run.unread.get(REPORT)
    what = f"there is no report to read at {REPORT}. {why}" if why else "it ran no test."
    reason = f"The command exited with 0, but {what}"
    is_misconfigured = bool(why) and before.ok and REPORT in before.unread
    return Result(Status.FAIL, reason, (Finding(reason),), run.log, blames_project=is_misconfigured)


def _failed(run: CommandResult, findings: list[Finding]) -> Result:
    detail = tally(run.output) or ("" if findings else run.last_line)
    reason = f"The command {run.outcome.summary}" + (f": {detail}" if detail else ".")
    return Result(Status.FAIL, reason, tuple(dict.fromkeys(findings))[:_MAX_FINDINGS], run.log)


def _failed_test_findings(run: CommandResult) -> list[Finding]:
    return [Finding(f"Failed: {name}") for name in failed_names(run.output)]


def _diagnostics(subject: CheckInput, run: CommandResult) -> list[Finding]:
    """Return a finding for each failed test and each `path:line: message` in the output."""
    locator = TestLocator(subject.change, subject.change.head)
    return _failed_test_findings(run) + [
        Finding(text[:300], path, int(line[:9]))
        for name, line, text in _DIAGNOSTIC.findall(run.output)
        if (path := locator.finder.find(name))
    ]
