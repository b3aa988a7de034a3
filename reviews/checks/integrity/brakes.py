"""Finds out whether a test is now skipped somewhere that it used to run."""

from collections.abc import Callable, Iterator

from reviews.checks.integrity.conditions import implies
from reviews.checks.integrity.harm import Harm
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.names import Names
from reviews.checks.integrity.suite import Brake, Stop
from reviews.checks.integrity.tokens import Tokens, is_string, joined, negated, words
from reviews.checks.integrity.weakening import Edit


def brake_harms(edit: Edit, is_filtered_out: Callable[[str], bool]) -> Iterator[Harm]:
    """Yield a weakening for each skip reason that applies where the test used to run.

    `is_filtered_out` says whether the project's configuration leaves out tests with a given tag.
    """
    before, after = edit.old.body.brakes, edit.new.body.brakes
    replaced = {brake.stop for brake in before if brake.condition not in _conditions(after)}
    for brake in after:
        if _was_stopped(brake, edit) or _is_ordinary_exit(brake, edit) or _runs_anyway(brake, edit):
            continue
        if brake.stop is not Stop.TAGGED or is_filtered_out(brake.condition[0][1:]):
            yield Harm.by(brake, is_altered=brake.stop in replaced)


def _conditions(brakes: list[Brake]) -> list[Tokens]:
    return [brake.condition for brake in brakes if brake.condition]


def _is_ordinary_exit(brake: Brake, edit: Edit) -> bool:
    """Whether an early exit is harmless: after all the old code, in a helper or in a new table."""
    if brake.stop is not Stop.EXIT:
        return False
    if _is_only_extended(edit):
        return True
    if not brake.condition:
        return not edit.old.is_test and not edit.old.body.assertions
    return not edit.old.is_test or (bool(edit.new.body.cases) and not edit.old.body.cases)


def _is_only_extended(edit: Edit) -> bool:
    """Whether code was only appended, to a function that has assertions and none in a loop."""
    old = edit.old.tokens
    start = old[:-1] if old[:1] == ("{",) else old
    is_repeated = any(one.repeated for one in edit.old.body.assertions)
    is_straight = bool(edit.old.body.assertions) and not is_repeated and not edit.old.body.cases
    return is_straight and edit.new.tokens[: len(start)] == start and edit.new.tokens != old


def _runs_anyway(brake: Brake, edit: Edit) -> bool:
    """Whether a subclass, a suite or a same-named test under the opposite condition runs it."""
    if brake.stop is Stop.UNDISCOVERED:
        return bool(brake.holder) and edit.names.is_reused(brake.holder)
    return bool(brake.condition) and any(
        other.condition and implies(brake.condition, negated(other.condition))
        for namesake in edit.new.inventory.namesakes(edit.new)
        for other in namesake.function.brakes
        if other.stop is brake.stop
    )


def _was_stopped(new: Brake, edit: Edit) -> bool:
    """Whether the test was already skipped wherever the new reason applies."""
    before = edit.old.body.brakes
    if not new.condition:
        return any(old.stop is new.stop and not old.condition for old in before)
    known = _conditions(before)
    # `if ready: check()` may as well be written `if not ready: return`.
    dropped = sorted(_guards(edit.old) - _guards(edit.new))
    known += [negated(guard) for guard in dropped if guard and _guards_all(guard, new, edit)]
    if known and implies(new.condition, joined("||", known)):
        return True
    return any(_follows_the_product(new.condition, old, edit.names) for old in known)


def _guards(unit: Unit) -> set[Tokens]:
    return {guard.condition for one in unit.body.assertions for guard in one.guards}


def _guards_all(condition: Tokens, brake: Brake, edit: Edit) -> bool:
    """Whether the old guard covered everything that the skip reason now stops.

    A marker stops the whole test, so the guard must have been on every assertion. An early exit
    leaves the code above it running, and is always accepted.
    """
    return brake.stop is Stop.EXIT or all(
        any(guard.condition == condition for guard in one.guards)
        for one in edit.old.body.assertions
    )


def _follows_the_product(new: Tokens, old: Tokens, names: Names) -> bool:
    """Whether a condition changed only to follow a rename or an addition in the product code."""
    went, came = words(old) - words(new), words(new) - words(old)
    if came and not went:
        # Exempting something that the same change introduces takes nothing away.
        return all(is_string(word) and names.is_brought_in(word[1:]) for word in came)
    return len(went) == len(came) == 1 and names.renames(*went, *came)
