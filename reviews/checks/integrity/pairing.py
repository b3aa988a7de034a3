"""Finds what became of each old function, whatever it is now called and wherever it now is."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import groupby

from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.tokens import likeness
from reviews.checks.integrity.vocabulary import name_words

_ALIKE = 0.6
_IN_ITS_PLACE = 0.15
# Bounds on the search, which keep it linear in the size of the change.
_COMMON_WORD = 40
_CANDIDATES = 12


class Lookalikes:
    """Finds the functions that share a function's rarer words."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._holders: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            for word in unit.words | _name_words(unit):
                self._holders[word].append(unit)

    def of(self, unit: Unit) -> list[Unit]:
        """Return the most similar of the indexed functions, best first."""
        votes: dict[Unit, float] = defaultdict(float)
        for word in sorted(unit.words | _name_words(unit)):
            holders = self._holders.get(word, [])
            for holder in holders[:_COMMON_WORD]:
                votes[holder] += 1 / len(holders)
        return sorted(votes, key=lambda holder: -votes[holder])[:_CANDIDATES]


def _name_words(unit: Unit) -> frozenset[str]:
    return frozenset(name_words(unit.name)) - {"test", "should"}


def pair(old: list[Unit], new: list[Unit], moved: Mapping[str, str]) -> dict[Unit, Unit]:
    """Map each old function to its new version, if it has one.

    `moved` maps old paths to new ones.
    """

    def place(unit: Unit) -> Hashable:
        return moved.get(unit.path, unit.path), unit.function.scope, unit.name

    keys: list[Callable[[Unit], Hashable]] = [
        lambda unit: (place(unit), unit.text, unit.is_test),
        lambda unit: (unit.name, unit.text, unit.is_test),
        lambda unit: (place(unit), unit.function.parameters, unit.is_test),
        lambda unit: (place(unit), unit.is_test),
        lambda unit: (unit.tokens or unit, unit.is_test),
    ]
    pairs: dict[Unit, Unit] = {}
    everything = [*old, *new]
    for key in keys:
        pairs |= _by_key(old, new, key)
        taken = set(pairs.values())
        old, new = [u for u in old if u not in pairs], [u for u in new if u not in taken]
    return pairs | _by_likeness(old, new, _gaps(everything, pairs))


def _by_key(old: list[Unit], new: list[Unit], key: Callable[[Unit], Hashable]) -> dict[Unit, Unit]:
    if not old or not new:
        return {}
    waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
    for unit in new:
        waiting[key(unit)].append(unit)
    return {unit: same.popleft() for unit in old if (same := waiting.get(key(unit)))}


def _gaps(units: list[Unit], pairs: Mapping[Unit, Unit]) -> dict[Unit, Hashable]:
    """Map each function to the nearest paired test above it, or else to its file's path.

    An old and a new function with the same value are in the same gap between paired tests.
    """
    anchors = {**pairs, **{after: after for after in pairs.values()}}
    gaps: dict[Unit, Hashable] = {}
    for source, neighbours in groupby(units, lambda unit: unit.source):
        above: Hashable = source.path
        for unit in neighbours:
            above = anchors.get(unit, above) if unit.is_test else above
            gaps[unit] = above
    return gaps


def _by_likeness(
    old: list[Unit], new: list[Unit], gaps: Mapping[Unit, Hashable]
) -> dict[Unit, Unit]:
    lookalikes = Lookalikes(new if old else ())
    scored = [
        (_score(before, after, is_in_same_gap=gaps[before] == gaps[after]), before, after)
        for before in (old if new else ())
        for after in lookalikes.of(before)
        if before.is_test == after.is_test
    ]
    pairs: dict[Unit, Unit] = {}
    taken = set()
    for score, before, after in sorted(scored, key=lambda entry: -entry[0]):
        if score >= _ALIKE and before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)
    return pairs


def _score(before: Unit, after: Unit, is_in_same_gap: bool) -> float:
    names = likeness(_name_words(before), _name_words(after))
    score = 0.75 * likeness(before.words, after.words) + (0.45 if names == 1 else 0.3 * names)
    return score + _IN_ITS_PLACE if is_in_same_gap else score
