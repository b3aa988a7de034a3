"""Works out what happened to each old test, across the whole change and in any language."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property

from reviews.checks.integrity.assertions import assertion_weakenings
from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.cases import case_weakenings, unmatched
from reviews.checks.integrity.inventory import Inventory, Unit
from reviews.checks.integrity.losses import Edit, Loss
from reviews.checks.integrity.names import NameChanges
from reviews.checks.integrity.pairing import SimilarityIndex, pair
from reviews.checks.integrity.skip_reasons import SkipComparison
from reviews.checks.integrity.successor import Successor
from reviews.checks.integrity.suite import Role, SkipKind
from reviews.checks.integrity.syntax import Excerpt
from reviews.checks.integrity.tokens import Tokens, is_string, literals, share, similarity
from reviews.checks.integrity.weakening import Weakening
from reviews.checks.integrity.wrappers import Wrappers

# How much of one function's words another must have to count as split from it or merged with it.
_SHARED = 0.7
_SHARED_WITH_TABLE = 0.5


class Comparison:
    """Pairs the old functions with the new ones, and finds the tests that were weakened."""

    def __init__(
        self,
        old: Inventory,
        new: Inventory,
        moved: Mapping[str, str],
        names: NameChanges,
        skips: SkipComparison,
        wrappers: Wrappers,
    ) -> None:
        """`moved` maps old paths to new ones."""
        self._skips = skips
        self._wrappers = wrappers
        self._old, self._new = old, new
        self._moved = moved
        self._names = names
        self._new_by_old = pair(old.units, new.units, moved)
        self._old_by_new = {after: before for before, after in self._new_by_old.items()}
        self._added = [unit for unit in new.units if unit not in self._old_by_new]
        self._successor_cache: dict[Unit, Successor] = {}

    def weakenings(self) -> list[tuple[Weakening, Unit]]:
        """Return each weakening with the function that suffers it, or else that causes it."""
        return [
            *((each, unit) for unit in self._old.units for each in self._weakenings_of(unit)),
            *((each, unit) for unit in self._added for each in self._weakenings_caused_by(unit)),
        ]

    def test_that_gained(self, row: Tokens) -> Unit | None:
        """Return a running test that has gained a row with the same values, or None."""
        for test in self._added_or_edited:
            rows = (literals(case.tokens) for case in self._as_successor(test).cases)
            if literals(row) and literals(row) in rows and not test.is_disabled:
                return test
        return None

    def _weakenings_of(self, old: Unit) -> Iterator[Weakening]:
        new = self._new_by_old.get(old)
        found = list(self._weakenings_in_code(old, new))
        yield from found
        is_reported = any(each.what.startswith(tuple(SkipKind)) for each in found)
        if new and old.is_test and not is_reported:
            wrapped = list(self._wrappers.weakenings(old, new))
            yield from () if wrapped and old.is_disabled else wrapped

    def _weakenings_in_code(self, old: Unit, new: Unit | None) -> Iterator[Weakening]:
        if new and old.has_same_code(new):
            # A condition that reads the same may name a constant that has changed.
            if any(reason.kind is SkipKind.SKIP for reason in old.function.skip_reasons):
                yield from self._skips.redefined(Edit(old, new, self._names))
            return
        if old.is_disabled:
            return
        if old.is_test and (unmarked := self._unmarked(old, new)):
            yield Weakening(SkipKind.UNDISCOVERED, after=unmarked.excerpt)
        elif not new:
            if (
                old.is_test
                and not self._was_duplicate(old)
                and not self._was_merged_into_others(old)
            ):
                yield self._removal(old)
        # A renamed helper is not compared here. Its callers are, and they include its assertions.
        elif old.is_test or old.name == new.name:
            edit = Edit(old, new, self._names)
            yield from self._skips.weakenings(edit)
            if new.is_disabled or old.text == new.text or self._shows_in_callers(edit):
                return
            # Looking for other tests that took over is costly, and matters only after a loss.
            if any(self._losses(edit, [])):
                yield from self._losses(edit, self._other_successors(old))

    def _unmarked(self, old: Unit, new: Unit | None) -> Unit | None:
        """Return what is left of a test that lost its test attribute and that no test calls.

        A similar test beside it does not excuse that.
        """
        if new and new.name == old.name:
            return None
        left = self._added_helpers.get(
            (self._moved.get(old.path, old.path), old.function.scope, old.name)
        )
        return (
            None
            if not left or any(left in test.helpers() for test in self._added_or_edited)
            else left
        )

    @cached_property
    def _added_helpers(self) -> dict[Hashable, Unit]:
        helpers = (unit for unit in self._added if unit.function.role is Role.HELPER)
        return {(unit.path, unit.function.scope, unit.name): unit for unit in helpers}

    @cached_property
    def _added_or_edited(self) -> list[Unit]:
        edited = (new for old, new in self._new_by_old.items() if old.text != new.text)
        return [unit for unit in (*self._added, *edited) if unit.is_test]

    def _shows_in_callers(self, edit: Edit) -> bool:
        """Whether this is a helper that is better compared through the edited tests that call it.

        That is so when its number of parameters changed, since values may have moved to the
        callers.
        """
        old, new = edit.old.function, edit.new.function
        if edit.old.is_test or len(old.parameters) == len(new.parameters):
            return False
        return new.name in self._called_by_edited_tests

    @cached_property
    def _called_by_edited_tests(self) -> set[str]:
        edited = (new for old, new in self._new_by_old.items() if old.text != new.text)
        return {call.name for test in edited if test.is_test for call in test.own_body.calls}

    def _losses(self, edit: Edit, others: list[Successor]) -> Iterator[Weakening]:
        was_smoke_test = edit.old.is_test and not edit.old.body.assertions
        if was_smoke_test and not edit.old.does_nothing and edit.new.does_nothing:
            yield Weakening(Loss.EMPTIED, after=edit.new.excerpt)
        own = self._as_successor(edit.new)
        yield from assertion_weakenings(edit, own, others, edit.new.body.assertions)
        yield from case_weakenings(edit, own, others)

    def _weakenings_caused_by(self, added: Unit) -> Iterator[Weakening]:
        """Yield the ways in which a new function weakens the existing tests."""
        function = added.function
        yield from (
            Weakening.from_skip_reason(reason)
            for reason in function.skip_reasons
            if reason.kind is SkipKind.FOCUS
        )
        place = added.path, function.scope
        if function.role is Role.SETUP and place in self._running_scopes:
            yield from (
                Weakening.from_skip_reason(reason)
                for reason in added.body.skip_reasons
                if reason.kind is not SkipKind.EXIT
            )
        if function.overrides and added.is_test and place in self._existing_classes:
            marks = [
                reason
                for reason in added.body.skip_reasons
                if reason.excerpt.line >= added.excerpt.line
            ]
            yield from map(Weakening.from_skip_reason, marks)
            if added.does_nothing and not marks:
                yield Weakening(Loss.OVERRIDDEN, after=added.excerpt)

    @cached_property
    def _existing_classes(self) -> set[tuple[str, tuple[str, ...]]]:
        """The file and scope of each class that existed before, and so may inherit tests."""
        return {(new.path, new.function.scope) for new in self._new_by_old.values()}

    @cached_property
    def _running_scopes(self) -> set[tuple[str, tuple[str, ...]]]:
        """The files and scopes that hold a test which used to run everywhere."""
        return {
            (new.path, new.function.scope[:depth])
            for old, new in self._new_by_old.items()
            if old.is_test
            and all(reason.kind is SkipKind.TAGGED for reason in old.function.skip_reasons)
            for depth in range(len(new.function.scope) + 1)
        }

    def _as_successor(self, unit: Unit) -> Successor:
        """Return a new-side function with the assertions and cases that it did not have before."""
        if unit not in self._successor_cache:
            before = self._old_by_new.get(unit)
            old_assertions = before.body.assertions if before else []
            had = Counter(assertion.claim for assertion in old_assertions)
            gained = []
            for assertion in unit.body.assertions:
                had[assertion.claim] -= 1
                if had[assertion.claim] < 0:
                    gained.append(assertion)
            cases = unmatched(unit.body.cases, before.body.cases if before else [])
            self._successor_cache[unit] = Successor(unit, gained, cases)
        return self._successor_cache[unit]

    @cached_property
    def _edited(self) -> SimilarityIndex:
        """An index of the tests and set-up functions that are new or edited, and switched on."""
        return SimilarityIndex(
            unit
            for unit in self._new.units
            if (unit not in self._old_by_new or self._old_by_new[unit].text != unit.text)
            and unit.function.role is not Role.HELPER
            and not unit.is_disabled
        )

    def _other_successors(self, old: Unit) -> list[Successor]:
        """Return the other functions that the old one may have been split or merged into."""
        new_version = self._new_by_old.get(old)
        candidates = (
            self._as_successor(unit) for unit in self._edited.of(old) if unit is not new_version
        )
        return [successor for successor in candidates if _may_have_taken_over(successor, old)]

    def _was_duplicate(self, old: Unit) -> bool:
        return not old.does_nothing and _duplicate_key(old) in self._unchanged_test_keys

    @cached_property
    def _unchanged_test_keys(self) -> set[Hashable]:
        pairs = self._new_by_old.items()
        return {_duplicate_key(old) for old, new in pairs if old.is_test and old.has_same_code(new)}

    def _was_merged_into_others(self, old: Unit) -> bool:
        """Whether other tests now check everything that a removed test did."""
        successors = self._other_successors(old)
        inherited = frozenset().union(*(successor.unit.words for successor in successors))
        inputs = frozenset(literals(tuple(old.inputs))) or old.words
        if not successors or share(inputs, inherited) < _SHARED:
            return False
        own, *others = successors
        edit = Edit(old, own.unit, self._names)
        # A successor's earlier assertions count only if it takes all the removed test's steps.
        takes_same_steps = old.inputs.keys() <= own.unit.words
        offered = own.unit.body.assertions if takes_same_steps else own.assertions
        losses = assertion_weakenings(edit, own, others, offered)
        return not any(losses) and not any(case_weakenings(edit, own, others))

    def _removal(self, old: Unit) -> Weakening:
        source = self._new.sources.get(self._moved.get(old.path, old.path))
        if not source:
            return Weakening(Loss.DELETED_WITH_FILE, Excerpt(old.path, 1, ""))
        for unit in self._new_helpers.of(old):
            is_the_same = unit.name == old.name or similarity(unit.words, old.words) > 0.9
            if unit.path == source.path and is_the_same:
                return Weakening(SkipKind.UNDISCOVERED, after=unit.excerpt)
        is_in_comment = re.search(rf"\b{re.escape(old.name)}\b", source.comments)
        return Weakening(Loss.COMMENTED_OUT if is_in_comment else Loss.DELETED, old.excerpt)

    @cached_property
    def _new_helpers(self) -> SimilarityIndex:
        return SimilarityIndex(unit for unit in self._added if not unit.is_test)


def _duplicate_key(test: Unit) -> Hashable:
    """Return a key that is equal for tests that differ only in name.

    It includes the file and scope, because elsewhere the same code would run with another set-up.
    """
    function = test.function
    skip_reasons = tuple((reason.kind, reason.condition) for reason in function.skip_reasons)
    return test.path, function.scope, function.parameters, skip_reasons, test.text


def _may_have_taken_over(successor: Successor, old: Unit) -> bool:
    merged, split = share(old.words, successor.unit.words), share(successor.unit.words, old.words)
    if successor.cases:
        return merged >= _SHARED_WITH_TABLE or split >= _SHARED
    takes_over = bool(successor.assertions) or (not old.body.assertions and merged > 0.9)
    expects_same_text = not _expected_texts(old.body.assertions).isdisjoint(
        _expected_texts(successor.assertions)
    )
    return expects_same_text or (max(merged, split) >= _SHARED and takes_over)


def _expected_texts(assertions: list[Assertion]) -> set[Hashable]:
    """Return each asserted call with the text that it must give.

    Such a pair is distinctive enough to recognise an assertion in any test.
    """
    return {
        (claim.origin, claim.expected)
        for claim in (assertion.claim for assertion in assertions)
        if "(" in claim.origin and any(map(is_string, claim.expected))
    }
