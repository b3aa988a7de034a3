"""Decides which weakenings are faults and which are changes to confirm, and groups them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from reviews.checks.integrity import differences
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.losses import Loss
from reviews.checks.integrity.removed_code import Removed, RemovedCode
from reviews.checks.integrity.suite import SkipKind
from reviews.checks.integrity.syntax import as_text, contrasting_quotes
from reviews.checks.integrity.tokens import CONSTANTS, Tokens, is_string
from reviews.checks.integrity.weakening import Weakening
from reviews.values import Finding, Level, fingerprint

# Each weakening as it was seen in one function. Equal weakenings make one finding.
Sightings = Sequence[tuple[Weakening, Unit]]
# Returns the test that has gained a row with the values of these tokens, if any.
GainedRows = Callable[[Tokens], Unit | None]

_DELETIONS = (Loss.DELETED, Loss.DELETED_WITH_FILE, Loss.COMMENTED_OUT)


def graded(
    sightings: Sightings, removed: RemovedCode, gained: GainedRows
) -> list[tuple[Finding, list[Unit]]]:
    """Return one finding for each weakening, with the functions that it was seen in."""
    by_weakening: dict[Weakening, list[tuple[Weakening, Unit]]] = defaultdict(list)
    for weakening, unit in sightings:
        by_weakening[weakening].append((weakening, unit))
    gone = {weakening: _removed_with(seen, removed) for weakening, seen in by_weakening.items()}
    uses = Counter(code for codes in gone.values() for code in codes)
    skip_causes = _skip_causes(sightings)
    results = []
    for weakening, seen in by_weakening.items():
        units = [unit for _, unit in seen]
        finding = weakening.finding(units)
        if weakening.what in (Loss.EXPECTATION, Loss.CASE_CHANGED):
            finding = _changed_value(finding, weakening)
        elif all(each.is_undecided for each, _ in seen):
            before, after = contrasting_quotes(as_text(weakening.was), as_text(weakening.now))
            cause = fingerprint("condition", *weakening.was, "", *weakening.now)
            finding = replace(finding, level=Level.CONFIRM, cause=cause, before=before, after=after)
        elif weakening.what == Loss.CASE and (table := gained(weakening.was)):
            finding = _moved_row(finding, units[0], table)
        elif gone[weakening]:
            code = min(gone[weakening], key=lambda each: (each.part, -uses[each], each))
            finding = _removed_with_code(finding, code)
        else:
            finding = replace(finding, cause=skip_causes.get(_marker(weakening), ""))
        results.append((finding, units))
    return results


def _removed_with(seen: Sightings, removed: RemovedCode) -> set[Removed]:
    """Return the removed code that explains a loss. It is empty unless every test is explained."""
    what = seen[0][0].what
    if what in _DELETIONS:
        found = [removed.tested_by(unit) for _, unit in seen]
    elif what in (Loss.ASSERTION, Loss.CASE):
        found = [removed.used_in(weakening.was, unit) for weakening, unit in seen]
    else:
        return set()
    return set().union(*found) if all(found) else set()


def _removed_with_code(finding: Finding, code: Removed) -> Finding:
    return replace(
        finding,
        level=Level.CONFIRM,
        cause=fingerprint("removed", code.owner, code.name),
        before=finding.quote or finding.path,
        detail=f'The change also removes "{code.name}" from the product code.',
    )


def _moved_row(finding: Finding, old: Unit, new: Unit) -> Finding:
    """Return the finding for a row that went to another test, and so expects something else."""
    return replace(
        finding,
        level=Level.CONFIRM,
        cause=fingerprint("moved rows", old.name, new.name),
        before=f"{old.name}: {finding.quote}",
        after=f"{new.name}: {finding.quote}",
    )


def _changed_value(finding: Finding, weakening: Weakening) -> Finding:
    was, now = as_text(weakening.was), as_text(weakening.now)
    before, after = (side.quote if side else "" for side in (weakening.before, weakening.after))
    replaced = differences.replacements(was, now)
    # That `true` became `false` says too little to join the assertion to any other.
    if all(text in CONSTANTS for pair in replaced for text in pair):
        replaced = {(before, after)}
    # A text can be read by itself, but a number needs the assertion around it.
    elif any(map(is_string, weakening.was)) and weakening.now:
        before, after = contrasting_quotes(was, now)
    cause = differences.cause_of(replaced)
    return replace(finding, level=Level.CONFIRM, cause=cause, before=before, after=after)


def _marker(weakening: Weakening) -> tuple[str, str]:
    return weakening.what, weakening.after.quote if weakening.after else ""


def _skip_causes(sightings: Sightings) -> Mapping[tuple[str, str], str]:
    """Return a cause for each skip marker.

    It covers the tests that have the marker, so that a waiver does not stretch to further ones.
    """
    marked: dict[tuple[str, str], set[str]] = defaultdict(set)
    for weakening, unit in sightings:
        if weakening.what.startswith(tuple(SkipKind)):
            marked[_marker(weakening)].add(f"{unit.path} {unit.name}")
    return {marker: fingerprint(*marker, *sorted(tests)) for marker, tests in marked.items()}
