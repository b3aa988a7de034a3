"""Checks that the tests run the added lines, and that total coverage does not fall too far."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from reviews.checks.base import PERCENT, Check, CheckInput, Option
from reviews.checks.commands import of_changed_files, result_if_not_run
from reviews.formats import paths
from reviews.git.change import Change
from reviews.text import plural
from reviews.values import Covered, Finding, Result, Status
from reviews.workspace.recipe import COVERAGE

_is_never_measured = paths.matcher(["setup.py", "noxfile.py", "*.config.*", "*.d.ts", "docs/"])
_sets_coverage = paths.matcher([".coveragerc", ".nycrc*", ".c8rc*"])


def _command(subject: CheckInput) -> str:
    assert subject.command_runner
    return subject.command or subject.command_runner.config.recipe.test


def _unavailable_reason(subject: CheckInput) -> str:
    return "" if COVERAGE in _command(subject) else f"no command writes a report to {COVERAGE}"


def _run(subject: CheckInput) -> Result:
    assert subject.command_runner
    change, command = subject.change, _command(subject)
    run = subject.command_runner.run(command, change.head)
    if not_run := result_if_not_run(subject, run):
        return not_run
    if why := run.unread.get(COVERAGE):
        return Result(Status.ERROR, f"There is no coverage to read. {why}", log=run.log)

    needed, max_drop = (float(subject.options[name].rstrip(" %")) for name in ("changed", "drop"))
    now = _without_tests(run.coverage)
    before = _without_tests(subject.command_runner.run(command, change.base).coverage)
    changed = _changed(change, now)
    figures = {"changed": _percent(changed), "total": _percent(now)}
    count = sum(len(lines.hit) + len(lines.missed) for lines in changed.values())
    findings = list(_unmeasured(change, run.coverage))
    against = ", and the base gives no figure"
    if figures["changed"] < needed:
        findings += _gaps(change, changed)
    if before:
        figures["change"] = round(figures["total"] - _percent(before), 1)
        against = f" ({figures['change']:+g} against the base)"
        if -figures["change"] > max_drop:
            findings.append(
                Finding(f"Coverage fell from {_percent(before):g}% to {figures['total']:g}%.")
            )
    reason = (
        f"{figures['changed']:g}% of {plural(count, 'changed line')}, where {needed:g}% is needed. "
        f"{figures['total']:g}% in all{against}"
    )
    status = Status.FAIL if findings else Status.PASS
    return Result(
        status,
        reason,
        tuple(findings),
        run.log,
        figures=figures,
        coverage=of_changed_files(change, run.coverage),
    )


def _without_tests(coverage: dict[str, Covered]) -> dict[str, Covered]:
    """Return the coverage without test files, which run themselves and would inflate it."""
    return {path: lines for path, lines in coverage.items() if not paths.is_test(path)}


def _changed(change: Change, coverage: dict[str, Covered]) -> dict[str, Covered]:
    """Return the coverage of only the lines that the change adds."""
    changed = {}
    for file in change.files:
        if lines := coverage.get(file.path):
            added = change.added(file)
            changed[file.path] = Covered(
                tuple(number for number in lines.hit if number in added),
                tuple(number for number in lines.missed if number in added),
            )
    return changed


def _percent(coverage: dict[str, Covered]) -> float:
    """Return the percentage of lines covered, rounded down so that rounding never gives a pass."""
    hit = sum(len(lines.hit) for lines in coverage.values())
    missed = sum(len(lines.missed) for lines in coverage.values())
    return 1000 * hit // (hit + missed) / 10 if missed else 100


def _gaps(change: Change, changed: dict[str, Covered]) -> Iterator[Finding]:
    """Yield a finding for each stretch of added lines that no test runs."""
    for path, lines in changed.items():
        text, missed = change.lines(path, change.clone.files(change.head)[path]), set(lines.missed)
        for is_gap, stretch in groupby(sorted(lines.hit + lines.missed), key=missed.__contains__):
            if is_gap:
                numbers = list(stretch)
                quote = "\n".join(text[numbers[0] - 1 : numbers[-1]][:10])
                what = "this line" if len(numbers) == 1 else f"these {len(numbers)} lines"
                yield Finding(f"No test runs {what}.", path, numbers[0], quote=quote)


def _unmeasured(change: Change, coverage: dict[str, Covered]) -> Iterator[Finding]:
    """Yield a finding for changed coverage settings, and for changed code that the report lacks.

    Most tools report only the files that were loaded and that their settings include.
    """
    suffixes = {PurePosixPath(path).suffix for path in coverage}
    for file in change.files:
        is_code = PurePosixPath(file.path).suffix in suffixes and not _is_never_measured(file.path)
        is_absent = file.path not in coverage and not paths.is_test(file.path)
        if _sets_coverage(file.path):
            yield Finding("This decides what coverage counts.", file.path, digest=file.digest)
        elif is_code and is_absent and change.added(file):
            message = "The report does not have this file, so perhaps no test loads it."
            yield Finding(message, file.path, digest=file.digest)


CHECK = Check(
    "coverage",
    "The tests cover the changed lines",
    1,
    _run,
    _unavailable_reason,
    options=(
        Option("changed", "Least % of changed lines", "80", shape=PERCENT),
        Option("drop", "Most points lost in all", "1", shape=PERCENT),
    ),
    executes=True,
    command_help=f"Writes Cobertura XML or LCOV to {COVERAGE}. Default: the test command.",
)
