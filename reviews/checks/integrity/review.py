"""Compares both sides of a change and gives the result."""

from reviews.checks.integrity.compare import Comparison
from reviews.checks.integrity.inventory import Inventory
from reviews.checks.integrity.names import Names
from reviews.checks.integrity.reading import Reading
from reviews.checks.integrity.runners.compare import Configurations
from reviews.checks.integrity.runners.tags import TagFilters
from reviews.git.change import Change
from reviews.values import Finding, Result, Status, plural


def review(change: Change) -> Result:
    reading = Reading(change)
    old = Inventory(reading.old)
    findings = [
        *_in_tests(change, reading, old),
        *Configurations(change, reading.old_settings, reading.new_settings).findings(),
        *reading.snapshots,
    ]
    if findings:
        reason = f"{plural(len(findings), 'sign')} of tests switched off or weakened"
        return Result(Status.FAIL, reason, (*findings, *reading.unread))
    if reading.unread:
        reason = f"{plural(len(reading.unread), 'changed test file')} could not be read"
        return Result(Status.PENDING, reason, tuple(reading.unread))
    return Result(Status.PASS, _compared(old))


def _in_tests(change: Change, reading: Reading, old: Inventory) -> list[Finding]:
    moved = {file.old_path: file.path for file in change.files}
    names, filters = Names(reading.texts), TagFilters(change)
    try:
        return Comparison(old, Inventory(reading.new), moved, names, filters.leave_out).findings()
    except RecursionError:
        reading.give_up("a test in this change is nested too deeply")
        return []


def _compared(old: Inventory) -> str:
    tests = [unit for unit in old.units if unit.is_test]
    if not tests:
        return "No existing test was changed"
    files = plural(len({test.path for test in tests}), "changed file")
    verbs = "runs and checks" if len(tests) == 1 else "run and check"
    return f"{plural(len(tests), 'test')} in {files} still {verbs} as much"
