"""Finds what became of each old function, whatever it is now called and wherever it now is."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import groupby

from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.matcher_names import name_words
from reviews.checks.integrity.tokens import similarity

_MIN_SCORE = 0.6
_SAME_GAP_BONUS = 0.15
# Bounds on the search, which keep it linear in the size of the change.
_MAX_UNITS_PER_WORD = 40
_MAX_CANDIDATES = 12


class SimilarityIndex:
    """Finds the functions that share a function's rarer words."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._units_by_word: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            for word in unit.words | _name_words(unit):
                self._units_by_word[word].append(unit)

    def of(self, unit: Unit) -> list[Unit]:
        """Return the most similar of the indexed functions, best first."""
        votes: dict[Unit, float] = defaultdict(float)
        for word in sorted(unit.words | _name_words(unit)):
            sharing = self._units_by_word.get(word, [])
            for candidate in sharing[:_MAX_UNITS_PER_WORD]:
                votes[candidate] += 1 / len(sharing)
        return sorted(votes, key=lambda candidate: -votes[candidate])[:_MAX_CANDIDATES]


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
        old, new = (
            [unit for unit in old if unit not in pairs],
            [unit for unit in new if unit not in taken],
        )
    return pairs | _by_similarity(old, new, _gaps(everything, pairs))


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


def _by_similarity(
    old: list[Unit], new: list[Unit], gaps: Mapping[Unit, Hashable]
) -> dict[Unit, Unit]:
    index = SimilarityIndex(new if old else ())
    scored = [
        (_score(before, after, is_in_same_gap=gaps[before] == gaps[after]), before, after)
        for before in (old if new else ())
        for after in index.of(before)
        if before.is_test == after.is_test
    ]
    pairs: dict[Unit, Unit] = {}
    taken = set()
    for score, before, after in sorted(scored, key=lambda entry: -entry[0]):
        if score >= _MIN_SCORE and before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)
    return pairs


def _score(before: Unit, after: Unit, is_in_same_gap: bool) -> float:
    names = similarity(_name_words(before), _name_words(after))
    score = 0.75 * similarity(before.words, after.words) + (0.45 if names == 1 else 0.3 * names)
    return score + _SAME_GAP_BONUS if is_in_same_gap else score
