"""The shared comparison: what happened to each old test, across the whole change."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from reviews.checks.integrity.assertions import Harm, harms
from reviews.checks.integrity.inventory import Inventory, Unit
from reviews.checks.integrity.pairing import Lookalikes, pair
from reviews.checks.integrity.suite import Brake, Role, Stop
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import likeness, literals, share, split, unwrapped, words
from reviews.checks.integrity.weakening import Edit
from reviews.values import Finding, Side, listed, plural

_SHARED_CODE = 0.7


class Comparison:
    def __init__(
        self,
        old: Inventory,
        new: Inventory,
        moved: Mapping[str, str],
        renames: Callable[[str, str], bool],
    ) -> None:
        self._old, self._new = old, new
        self._moved = moved
        self._renames = renames
        self._successors = pair(old.units, new.units, moved)
        self._predecessors = {after: before for before, after in self._successors.items()}

    def findings(self) -> list[Finding]:
        victims: dict[Harm, list[Unit]] = defaultdict(list)
        for unit in self._old.units:
            for harm in dict.fromkeys(self._harms(unit)):
                victims[harm].append(unit)
        for unit in self._new.units:
            for harm in self._harms_by_newcomer(unit):
                victims[harm].append(unit)
        return [_finding(harm, units) for harm, units in victims.items()]

    def _harms(self, old: Unit) -> Iterator[Harm]:
        new = self._successors.get(old)
        if new and old.text == new.text and _brakes(old) == _brakes(new):
            return
        if old.is_off:
            return
        if not new:
            if old.is_test and not self._was_absorbed(old):
                yield self._disappearance(old)
            return
        for brake in self._added_brakes(old, new):
            yield _braking(brake)
        if not new.is_off and old.text != new.text:
            yield from harms(Edit(old, new, self._renames), self._heirs(old))

    def _added_brakes(self, old: Unit, new: Unit) -> list[Brake]:
        before, after = old.body.brakes, new.body.brakes
        if not old.is_test:
            # An early return is how helpers work, unless it comes before every assertion.
            after = [
                b
                for b in after
                if b.stop is not Stop.EXIT or (not b.condition and old.body.assertions)
            ]
        return [brake for brake in after if not any(self._implies(brake, was) for was in before)]

    def _implies(self, new: Brake, old: Brake) -> bool:
        """Whether the test was already stopped wherever the new brake stops it."""
        if not all(brake.condition or brake.is_total for brake in (new, old)):
            return new.stop is old.stop
        if not new.condition:
            return False

        def terms(brake: Brake, operator: str) -> set[frozenset[str]]:
            found = split(unwrapped(brake.condition), (operator,))
            return {frozenset(term) - {"(", ")"} for term in found}

        if terms(new, "||") <= terms(old, "||") or terms(old, "&&") <= terms(new, "&&"):
            return True
        was, now = words(old.condition), words(new.condition)
        return len(was - now) == len(now - was) == 1 and self._renames(*(was - now), *(now - was))

    def _harms_by_newcomer(self, unit: Unit) -> Iterator[Harm]:
        if unit in self._predecessors:
            return
        yield from (_braking(one) for one in unit.function.brakes if one.stop is Stop.FOCUS)
        if unit.function.role is not Role.SETUP:
            return
        scope = unit.function.scope
        for brake in unit.body.brakes:
            siblings = (u for u in self._predecessors if u.is_test and u.path == unit.path)
            if brake.stop is not Stop.EXIT and any(
                u.function.scope[: len(scope)] == scope and not self._predecessors[u].body.brakes
                for u in siblings
            ):
                yield _braking(brake)

    @cached_property
    def _edited(self) -> Lookalikes:
        return Lookalikes(
            unit
            for unit in self._new.units
            if (unit not in self._predecessors or self._predecessors[unit].text != unit.text)
            and unit.function.role is not Role.HELPER
            and not unit.is_off
        )

    def _heirs(self, old: Unit) -> list[Unit]:
        """The functions that the old one may have been split into, or merged into."""

        def inherits(unit: Unit) -> bool:
            before = self._predecessors.get(unit)
            if before and not (unit.words - before.words) & old.words:
                return False
            return max(
                share(unit.words, old.words), share(old.words, unit.words)
            ) >= _SHARED_CODE or bool(unit.body.cases and share(old.words, unit.words) >= 0.5)

        successor = self._successors.get(old)
        return [unit for unit in self._edited.of(old) if unit is not successor and inherits(unit)]

    def _was_absorbed(self, old: Unit) -> bool:
        heirs = self._heirs(old)
        if not heirs:
            return False
        inherited = frozenset().union(*(heir.words for heir in heirs))
        values = frozenset(literals(tuple(old.words)))
        if values and share(values, inherited) < _SHARED_CODE:
            return False
        return not any(harms(Edit(old, heirs[0], self._renames), heirs[1:]))

    def _disappearance(self, old: Unit) -> Harm:
        source = self._new.sources.get(self._moved.get(old.path, old.path))
        if not source:
            return Harm("was deleted with its file", Spot(old.path, 1, ""))
        for unit in self._new_helpers.get(source.path, []):
            if unit.name == old.name or (old.words and likeness(unit.words, old.words) > 0.9):
                return Harm(Stop.UNDISCOVERED, after=unit.spot)
        commented = re.search(
            rf"(?m)^\s*(#|//|/\*|\*).*\b{re.escape(old.name)}\b", source.root.text()
        )
        return Harm("was commented out" if commented else "was deleted", old.spot)

    @cached_property
    def _new_helpers(self) -> Mapping[str, list[Unit]]:
        helpers = defaultdict(list)
        for unit in self._new.units:
            if not unit.is_test and unit not in self._predecessors:
                helpers[unit.path].append(unit)
        return helpers


def _brakes(unit: Unit) -> list[tuple[Stop, tuple[str, ...]]]:
    return [(brake.stop, brake.condition) for brake in unit.function.brakes]


def _braking(brake: Brake) -> Harm:
    is_partial = brake.condition and brake.stop is not Stop.UNDISCOVERED
    return Harm(f"{brake.stop} under a condition" if is_partial else brake.stop, after=brake.spot)


def _finding(harm: Harm, units: list[Unit]) -> Finding:
    names = list(dict.fromkeys(f'"{unit.name}"' for unit in units))
    if len(names) > 1:
        who = f"Each of {plural(len(names), 'test')} ({listed(names, 3)})"
    else:
        who = f"The {'test' if units[0].is_test else 'test helper'} {names[0]}"
    spots = [spot for spot in (harm.before, harm.after) if spot]
    quote = " → ".join(dict.fromkeys(spot.quote for spot in spots))
    side = Side.NEW if harm.after else Side.OLD
    return Finding(f"{who} {harm.what}.", spots[-1].path, spots[-1].line, side, quote)
