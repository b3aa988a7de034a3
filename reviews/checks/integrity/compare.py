"""Works out what happened to each old test, across the whole change and in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property

from reviews.checks.integrity.assertions import assertion_harms
from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.brakes import brake_harms
from reviews.checks.integrity.cases import case_harms, unmatched
from reviews.checks.integrity.harm import Harm, Heir
from reviews.checks.integrity.inventory import Inventory, Unit
from reviews.checks.integrity.names import Names
from reviews.checks.integrity.pairing import Lookalikes, pair
from reviews.checks.integrity.suite import Role, Stop
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import is_string, likeness, literals, share
from reviews.checks.integrity.weakening import Edit, Loss
from reviews.values import Finding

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
        names: Names,
        is_filtered_out: Callable[[str], bool],
    ) -> None:
        """`moved` maps old paths to new ones. `is_filtered_out` is asked about a test's tags."""
        self._is_filtered_out = is_filtered_out
        self._old, self._new = old, new
        self._moved = moved
        self._names = names
        self._successors = pair(old.units, new.units, moved)
        self._predecessors = {after: before for before, after in self._successors.items()}
        self._newcomers = [unit for unit in new.units if unit not in self._predecessors]
        self._gains: dict[Unit, Heir] = {}

    def findings(self) -> list[Finding]:
        """Return one finding for each weakening, however many tests it affects."""
        victims: dict[Harm, list[Unit]] = defaultdict(list)
        for units, harms in ((self._old.units, self._harms), (self._newcomers, self._harms_by)):
            for unit in units:
                for harm in harms(unit):
                    victims[harm].append(unit)
        return [harm.finding(units) for harm, units in victims.items()]

    def _harms(self, old: Unit) -> Iterator[Harm]:
        new = self._successors.get(old)
        if (new and old.reads_as(new)) or old.is_off:
            return
        if not new:
            if old.is_test and not self._was_duplicate(old) and not self._was_absorbed(old):
                yield self._disappearance(old)
        # A renamed helper is not compared here. Its callers are, and they include its assertions.
        elif old.is_test or old.name == new.name:
            edit = Edit(old, new, self._names)
            yield from brake_harms(edit, self._is_filtered_out)
            if new.is_off or old.text == new.text or self._shows_in_callers(edit):
                return
            # Looking for other tests that took over is costly, and matters only after a loss.
            if any(self._losses(edit, [])):
                yield from self._losses(edit, self._heirs(old))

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
        edited = (new for old, new in self._successors.items() if old.text != new.text)
        return {use.name for test in edited if test.is_test for use in test.own.uses}

    def _losses(self, edit: Edit, others: list[Heir]) -> Iterator[Harm]:
        was_smoke_test = edit.old.is_test and not edit.old.body.assertions
        if was_smoke_test and not edit.old.is_idle and edit.new.is_idle:
            yield Harm(Loss.EMPTIED, after=edit.new.spot)
        own = self._gain(edit.new)
        yield from assertion_harms(edit, own, others, edit.new.body.assertions)
        yield from case_harms(edit, own, others)

    def _harms_by(self, newcomer: Unit) -> Iterator[Harm]:
        """Yield the ways in which a new function weakens the existing tests."""
        function = newcomer.function
        yield from (Harm.by(one) for one in function.brakes if one.stop is Stop.FOCUS)
        place = newcomer.path, function.scope
        if function.role is Role.SETUP and place in self._running:
            yield from (Harm.by(one) for one in newcomer.body.brakes if one.stop is not Stop.EXIT)
        if function.overrides and newcomer.is_test and place in self._classes:
            marks = [one for one in newcomer.body.brakes if one.spot.line >= newcomer.spot.line]
            yield from map(Harm.by, marks)
            if newcomer.is_idle and not marks:
                yield Harm(Loss.OVERRIDDEN, after=newcomer.spot)

    @cached_property
    def _classes(self) -> set[tuple[str, tuple[str, ...]]]:
        """The file and scope of each class that existed before, and so may inherit tests."""
        return {(new.path, new.function.scope) for new in self._successors.values()}

    @cached_property
    def _running(self) -> set[tuple[str, tuple[str, ...]]]:
        """The files and scopes that hold a test which used to run everywhere."""
        return {
            (new.path, new.function.scope[:depth])
            for old, new in self._successors.items()
            if old.is_test and all(one.stop is Stop.TAGGED for one in old.function.brakes)
            for depth in range(len(new.function.scope) + 1)
        }

    def _gain(self, unit: Unit) -> Heir:
        """Return a new-side function with the assertions and cases that it did not have before."""
        if unit not in self._gains:
            before = self._predecessors.get(unit)
            had = Counter(one.claim for one in before.body.assertions) if before else Counter()
            gained = []
            for one in unit.body.assertions:
                had[one.claim] -= 1
                if had[one.claim] < 0:
                    gained.append(one)
            cases = unmatched(unit.body.cases, before.body.cases if before else [])
            self._gains[unit] = Heir(unit, gained, cases)
        return self._gains[unit]

    @cached_property
    def _edited(self) -> Lookalikes:
        """An index of the tests and set-up functions that are new or edited, and switched on."""
        return Lookalikes(
            unit
            for unit in self._new.units
            if (unit not in self._predecessors or self._predecessors[unit].text != unit.text)
            and unit.function.role is not Role.HELPER
            and not unit.is_off
        )

    def _heirs(self, old: Unit) -> list[Heir]:
        """Return the other functions that the old one may have been split or merged into."""
        successor = self._successors.get(old)
        candidates = (self._gain(unit) for unit in self._edited.of(old) if unit is not successor)
        return [heir for heir in candidates if _may_inherit(heir, old)]

    def _was_duplicate(self, old: Unit) -> bool:
        return not old.is_idle and _substance(old) in self._survivors

    @cached_property
    def _survivors(self) -> set[Hashable]:
        pairs = self._successors.items()
        return {_substance(old) for old, new in pairs if old.is_test and old.reads_as(new)}

    def _was_absorbed(self, old: Unit) -> bool:
        """Whether other tests now check everything that a removed test did."""
        heirs = self._heirs(old)
        inherited = frozenset().union(*(heir.unit.words for heir in heirs))
        inputs = frozenset(literals(tuple(old.inputs))) or old.words
        if not heirs or share(inputs, inherited) < _SHARED:
            return False
        own, *others = heirs
        edit = Edit(old, own.unit, self._names)
        # A successor's earlier assertions count only if it takes all the removed test's steps.
        takes_same_steps = old.inputs.keys() <= own.unit.words
        offered = own.unit.body.assertions if takes_same_steps else own.assertions
        losses = assertion_harms(edit, own, others, offered)
        return not any(losses) and not any(case_harms(edit, own, others))

    def _disappearance(self, old: Unit) -> Harm:
        source = self._new.sources.get(self._moved.get(old.path, old.path))
        if not source:
            return Harm("was deleted with its file", Spot(old.path, 1, ""))
        for unit in self._new_helpers.of(old):
            is_the_same = unit.name == old.name or likeness(unit.words, old.words) > 0.9
            if unit.path == source.path and is_the_same:
                return Harm(Stop.UNDISCOVERED, after=unit.spot)
        is_in_comment = re.search(rf"\b{re.escape(old.name)}\b", source.comments)
        return Harm("was commented out" if is_in_comment else "was deleted", old.spot)

    @cached_property
    def _new_helpers(self) -> Lookalikes:
        return Lookalikes(unit for unit in self._newcomers if not unit.is_test)


def _substance(test: Unit) -> Hashable:
    """Return a key that is equal for tests that differ only in name.

    It includes the file and scope, because elsewhere the same code would run with another set-up.
    """
    function = test.function
    brakes = tuple((brake.stop, brake.condition) for brake in function.brakes)
    return test.path, function.scope, function.parameters, brakes, test.text


def _may_inherit(heir: Heir, old: Unit) -> bool:
    merged, split = share(old.words, heir.unit.words), share(heir.unit.words, old.words)
    if heir.cases:
        return merged >= _SHARED_WITH_TABLE or split >= _SHARED
    takes_over = bool(heir.assertions) or (not old.body.assertions and merged > 0.9)
    is_quoted = not _messages(old.body.assertions).isdisjoint(_messages(heir.assertions))
    return is_quoted or (max(merged, split) >= _SHARED and takes_over)


def _messages(assertions: list[Assertion]) -> set[Hashable]:
    """Return each asserted call with the text that it must give.

    Such a pair is distinctive enough to recognise an assertion in any test.
    """
    return {
        (claim.origin, claim.expected)
        for claim in (one.claim for one in assertions)
        if "(" in claim.origin and any(map(is_string, claim.expected))
    }
