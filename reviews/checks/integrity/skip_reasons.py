"""Finds out whether a test is now skipped somewhere that it used to run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from reviews.checks.integrity.conditions import always_holds, implies
from reviews.checks.integrity.definitions import Definitions
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.losses import Edit
from reviews.checks.integrity.names import NameChanges
from reviews.checks.integrity.platforms import is_about_platforms_only, with_plain_platforms
from reviews.checks.integrity.suite import SkipKind, SkipReason
from reviews.checks.integrity.tokens import (
    Tokens,
    chain,
    is_string,
    joined,
    negated,
    unwrapped,
    words,
)
from reviews.checks.integrity.weakening import Weakening

# The conditions of these kinds are only labels, and not code that could be respelled.
_LABELLED = (SkipKind.TAGGED, SkipKind.UNDISCOVERED)


@dataclass(frozen=True)
class SkipComparison:
    """Compares the reasons why a test is skipped, following their names to the definitions."""

    old: Definitions
    new: Definitions
    # Says whether the project's configuration leaves out tests with a given tag.
    is_filtered_out: Callable[[str], bool]

    def weakenings(self, edit: Edit) -> Iterator[Weakening]:
        """Yield a weakening for each skip reason that applies where the test used to run."""
        before, after = edit.old.body.skip_reasons, edit.new.body.skip_reasons
        replaced = [reason for reason in before if reason.condition not in _conditions(after)]
        for reason in after:
            if _is_ordinary_exit(reason, edit) or _runs_anyway(reason, edit):
                continue
            if _was_already_skipped(reason, edit) and not self._now_always_holds(reason, edit):
                continue
            is_altered = any(old.kind is reason.kind for old in replaced)
            weakening = Weakening.from_skip_reason(reason, is_altered)
            if reason.kind is SkipKind.TAGGED and not self.is_filtered_out(reason.condition[0][1:]):
                continue
            if not _code_conditions([reason]) or not _code_conditions(before):
                yield weakening
                continue
            was, now = self._meanings(reason, edit)
            if always_holds(now) and not always_holds(was):
                yield weakening
            elif not implies(now, was):
                dropped = _code_conditions(replaced)
                is_undecided = bool(dropped) and not _is_surely_wider(was, now)
                shown = _either(dropped)
                yield replace(weakening, was=shown, now=reason.condition, is_undecided=is_undecided)

    def redefined(self, edit: Edit) -> Iterator[Weakening]:
        """Yield a weakening for each unchanged marker whose condition now means something else."""
        for reason in edit.new.function.skip_reasons:
            if _code_conditions([reason]):
                was = _meaning(self.old, reason.condition, edit.old.path)
                now = _meaning(self.new, reason.condition, edit.new.path)
                if not implies(now, was) and not always_holds(was) and now != ("false",):
                    is_sure = always_holds(now) or was == ("false",) or _is_surely_wider(was, now)
                    weakening = Weakening.from_skip_reason(reason, is_altered=True)
                    yield replace(weakening, was=was, now=now, is_undecided=not is_sure)

    def _now_always_holds(self, reason: SkipReason, edit: Edit) -> bool:
        """Whether a condition that reads much as before stands for one that is always true."""
        if not _code_conditions([reason]) or not _code_conditions(edit.old.body.skip_reasons):
            return False
        was, now = self._meanings(reason, edit)
        return always_holds(now) and not always_holds(was)

    def _meanings(self, reason: SkipReason, edit: Edit) -> tuple[Tokens, Tokens]:
        """Return where the test was skipped and where the reason applies, in one spelling."""
        known = _either(_code_conditions(edit.old.body.skip_reasons))
        was = _meaning(self.old, known, edit.old.path)
        return was, _meaning(self.new, reason.condition, edit.new.path)


def _meaning(definitions: Definitions, condition: Tokens, path: str) -> Tokens:
    """Return the condition with its names followed, and platforms in one spelling."""
    expanded = unwrapped(definitions.expanded(condition, path))
    # A project's own marker, such as `skip_on_windows`, stands for the condition inside it.
    marker = chain(expanded)[-1]
    if marker.name.lower() in ("skipif", "skipunless") and marker.positional:
        inner = marker.positional[0]
        expanded = negated(inner) if marker.name == "skipUnless" else inner
    return with_plain_platforms(expanded)


def _is_surely_wider(was: Tokens, now: Tokens) -> bool:
    """Whether a condition that does not imply the old one must leave more out."""
    is_plain = is_about_platforms_only(was) and is_about_platforms_only(now)
    return is_plain or implies(was, now) or implies(negated(was), now)


def _either(conditions: list[Tokens]) -> Tokens:
    return conditions[0] if len(conditions) == 1 else joined("||", conditions)


def _code_conditions(skip_reasons: list[SkipReason]) -> list[Tokens]:
    return _conditions([reason for reason in skip_reasons if reason.kind not in _LABELLED])


def _conditions(skip_reasons: list[SkipReason]) -> list[Tokens]:
    return [reason.condition for reason in skip_reasons if reason.condition]


def _is_ordinary_exit(reason: SkipReason, edit: Edit) -> bool:
    """Whether an early exit is harmless: after all the old code, in a helper or in a new table."""
    if reason.kind is not SkipKind.EXIT:
        return False
    if _is_only_extended(edit):
        return True
    if not reason.condition:
        return not edit.old.is_test and not edit.old.body.assertions
    return not edit.old.is_test or (bool(edit.new.body.cases) and not edit.old.body.cases)


def _is_only_extended(edit: Edit) -> bool:
    """Whether code was only appended, to a function that has assertions and none in a loop."""
    old = edit.old.tokens
    start = old[:-1] if old[:1] == ("{",) else old
    is_repeated = any(assertion.repeated for assertion in edit.old.body.assertions)
    is_straight = bool(edit.old.body.assertions) and not is_repeated and not edit.old.body.cases
    return is_straight and edit.new.tokens[: len(start)] == start and edit.new.tokens != old


def _runs_anyway(reason: SkipReason, edit: Edit) -> bool:
    """Whether a subclass, a suite or a same-named test under the opposite condition runs it."""
    if reason.kind is SkipKind.UNDISCOVERED:
        # A Python mixin runs wherever it is inherited, whatever its own file is called.
        is_in_file = reason.condition == ("default file names",) and edit.new.path.endswith(".py")
        holders = edit.new.function.scope[:1] if is_in_file else (reason.holder,)
        return any(map(edit.names.is_reused, holders))
    return bool(reason.condition) and any(
        other.condition and implies(reason.condition, negated(other.condition))
        for twin in edit.new.inventory.same_named(edit.new)
        for other in twin.function.skip_reasons
        if other.kind is reason.kind
    )


def _was_already_skipped(new: SkipReason, edit: Edit) -> bool:
    """Whether the test was already skipped wherever the new reason applies."""
    before = edit.old.body.skip_reasons
    if not new.condition:
        return any(old.kind is new.kind and not old.condition for old in before)
    known = _conditions(before)
    # `if ready: check()` may as well be written `if not ready: return`.
    dropped = sorted(_guards(edit.old) - _guards(edit.new))
    known += [negated(guard) for guard in dropped if guard and _guards_all(guard, new, edit)]
    if known and implies(new.condition, joined("||", known)):
        return True
    return any(_follows_the_product(new.condition, old, edit.names) for old in known)


def _guards(unit: Unit) -> set[Tokens]:
    return {guard.condition for assertion in unit.body.assertions for guard in assertion.guards}


def _guards_all(condition: Tokens, reason: SkipReason, edit: Edit) -> bool:
    """Whether the old guard covered everything that the skip reason now stops.

    A marker stops the whole test, so the guard must have been on every assertion. An early exit
    leaves the code above it running, and is always accepted.
    """
    return reason.kind is SkipKind.EXIT or all(
        any(guard.condition == condition for guard in assertion.guards)
        for assertion in edit.old.body.assertions
    )


def _follows_the_product(new: Tokens, old: Tokens, names: NameChanges) -> bool:
    """Whether a condition changed only to follow a rename or an addition in the product code."""
    removed, added = words(old) - words(new), words(new) - words(old)
    if added and not removed:
        # Exempting something that the same change introduces takes nothing away.
        return all(is_string(word) and names.is_introduced(word[1:]) for word in added)
    return len(removed) == len(added) == 1 and names.renames(*removed, *added)
