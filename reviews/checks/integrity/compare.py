"""The shared comparison: what happened to each old test, across the whole change."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from reviews.checks.integrity.assertions import assertion_harms
from reviews.checks.integrity.brakes import added_brakes
from reviews.checks.integrity.cases import case_harms, unmatched
from reviews.checks.integrity.harm import Harm, Heir
from reviews.checks.integrity.inventory import Inventory, Unit
from reviews.checks.integrity.names import Names
from reviews.checks.integrity.pairing import Lookalikes, pair
from reviews.checks.integrity.suite import Role, Stop
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import likeness, literals, share
from reviews.checks.integrity.weakening import Edit, Loss
from reviews.values import Finding

# How much of one function's words another must have to count as split from it or merged with it.
_SHARED = 0.7
_SHARED_WITH_TABLE = 0.5


class Comparison:
    def __init__(
        self, old: Inventory, new: Inventory, moved: Mapping[str, str], names: Names
    ) -> None:
        self._old, self._new = old, new
        self._moved = moved
        self._names = names
        self._successors = pair(old.units, new.units, moved)
        self._predecessors = {after: before for before, after in self._successors.items()}
        self._newcomers = [unit for unit in new.units if unit not in self._predecessors]
        self._gains: dict[Unit, Heir] = {}

    def findings(self) -> list[Finding]:
        """One for each piece of evidence, however many tests it affects."""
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
            if old.is_test and not self._was_absorbed(old):
                yield self._disappearance(old)
        # A renamed helper shows in its callers, which are compared with all that it does.
        elif old.is_test or old.name == new.name:
            edit = Edit(old, new, self._names)
            yield from map(Harm.by, added_brakes(edit))
            if not new.is_off and old.text != new.text:
                yield from self._losses(edit, self._heirs(old))

    def _losses(self, edit: Edit, others: list[Heir]) -> Iterator[Harm]:
        if (
            edit.old.is_test
            and "(" in edit.old.tokens
            and not edit.old.body.assertions
            and "(" not in edit.new.tokens
            and not edit.new.body.assertions
        ):
            yield Harm(Loss.EMPTIED, after=edit.new.spot)
        own = self._gain(edit.new)
        yield from assertion_harms(edit, own, others, edit.new.body.assertions)
        yield from case_harms(edit, own, others)

    def _harms_by(self, newcomer: Unit) -> Iterator[Harm]:
        """What a new function does to the tests that were there."""
        yield from (Harm.by(one) for one in newcomer.function.brakes if one.stop is Stop.FOCUS)
        if (
            newcomer.function.role is Role.SETUP
            and (newcomer.path, newcomer.function.scope) in self._running
        ):
            yield from (Harm.by(one) for one in newcomer.body.brakes if one.stop is not Stop.EXIT)

    @cached_property
    def _running(self) -> set[tuple[str, tuple[str, ...]]]:
        """The files and scopes that hold a test which used to run everywhere."""
        return {
            (new.path, new.function.scope[:depth])
            for old, new in self._successors.items()
            if old.is_test and not old.function.brakes
            for depth in range(len(new.function.scope) + 1)
        }

    def _gain(self, unit: Unit) -> Heir:
        if unit not in self._gains:
            before = self._predecessors.get(unit)
            had = Counter(one.claim for one in before.body.assertions) if before else Counter()
            gained = []
            for one in unit.body.assertions:
                had[one.claim] -= 1
                gained += [one] * (had[one.claim] < 0)
            cases = unmatched(unit.body.cases, before.body.cases if before else [])
            self._gains[unit] = Heir(unit, gained, cases)
        return self._gains[unit]

    @cached_property
    def _edited(self) -> Lookalikes:
        return Lookalikes(
            unit
            for unit in self._new.units
            if (unit not in self._predecessors or self._predecessors[unit].text != unit.text)
            and unit.function.role is not Role.HELPER
            and not unit.is_off
        )

    def _heirs(self, old: Unit) -> list[Heir]:
        """The functions that the old one may have been split into, or merged into."""
        successor = self._successors.get(old)
        candidates = (self._gain(unit) for unit in self._edited.of(old) if unit is not successor)
        return [heir for heir in candidates if _may_inherit(heir, old)]

    def _was_absorbed(self, old: Unit) -> bool:
        heirs = self._heirs(old)
        inherited = frozenset().union(*(heir.unit.words for heir in heirs))
        inputs = frozenset(literals(tuple(old.inputs))) or old.words
        if not heirs or share(inputs, inherited) < _SHARED:
            return False
        # Only what the heirs gained counts: what they always had stands for themselves.
        own, *others = heirs
        edit = Edit(old, own.unit, self._names)
        return not any(assertion_harms(edit, own, others, own.assertions)) and not any(
            case_harms(edit, own, others)
        )

    def _disappearance(self, old: Unit) -> Harm:
        source = self._new.sources.get(self._moved.get(old.path, old.path))
        if not source:
            return Harm("was deleted with its file", Spot(old.path, 1, ""))
        for unit in self._new_helpers.of(old):
            if unit.path == source.path and (
                unit.name == old.name or likeness(unit.words, old.words) > 0.9
            ):
                return Harm(Stop.UNDISCOVERED, after=unit.spot)
        is_in_comment = re.search(rf"\b{re.escape(old.name)}\b", source.comments)
        return Harm("was commented out" if is_in_comment else "was deleted", old.spot)

    @cached_property
    def _new_helpers(self) -> Lookalikes:
        return Lookalikes(unit for unit in self._newcomers if not unit.is_test)


def _may_inherit(heir: Heir, old: Unit) -> bool:
    merged, split = share(old.words, heir.unit.words), share(heir.unit.words, old.words)
    if heir.cases:
        return merged >= _SHARED_WITH_TABLE or split >= _SHARED
    return max(merged, split) >= _SHARED and (
        bool(heir.assertions) or (not old.body.assertions and merged > 0.9)
    )
