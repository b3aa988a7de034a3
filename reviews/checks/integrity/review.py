"""Compares both sides of a change and gives the result."""

from reviews.checks.integrity.compare import Comparison
from reviews.checks.integrity.inventory import Inventory
from reviews.checks.integrity.names import NameChanges
from reviews.checks.integrity.parsed_change import ParsedChange
from reviews.checks.integrity.runners.compare import ConfigComparison
from reviews.checks.integrity.runners.tags import TagFilters
from reviews.git.change import Change
from reviews.values import Finding, Result, Status, plural


def review(change: Change) -> Result:
    parsed = ParsedChange(change)
    old = Inventory(parsed.old)
    findings = [
        *_in_tests(change, parsed, old),
        *ConfigComparison(change, parsed.old_settings, parsed.new_settings).findings(),
        *parsed.snapshots,
    ]
    if findings:
        reason = f"{plural(len(findings), 'sign')} of tests switched off or weakened"
        return Result(Status.FAIL, reason, (*findings, *parsed.unread))
    if parsed.unread:
        reason = f"{plural(len(parsed.unread), 'changed test file')} could not be read"
        return Result(Status.PENDING, reason, tuple(parsed.unread))
    return Result(Status.PASS, _pass_reason(old))


def _in_tests(change: Change, parsed: ParsedChange, old: Inventory) -> list[Finding]:
    moved = {file.old_path: file.path for file in change.files}
    names, filters = NameChanges(parsed.texts), TagFilters(change)
    try:
        return Comparison(old, Inventory(parsed.new), moved, names, filters.leave_out).findings()
    except RecursionError:
        parsed.report_all_unread("a test in this change is nested too deeply")
        return []


def _pass_reason(old: Inventory) -> str:
    tests = [unit for unit in old.units if unit.is_test]
    if not tests:
        return "No existing test was changed"
    files = plural(len({test.path for test in tests}), "changed file")
    verbs = "runs and checks" if len(tests) == 1 else "run and check"
    return f"{plural(len(tests), 'test')} in {files} still {verbs} as much"
