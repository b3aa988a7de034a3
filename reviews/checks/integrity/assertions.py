"""Compares what one test asserted with what it, or the tests that took over from it, now assert."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import likeness, literals, words
from reviews.checks.integrity.vocabulary import Relation
from reviews.checks.integrity.weakening import Edit, Loss

# How far apart two assertions may lie and still be tried as a pair.
_REACH = 30


@dataclass(frozen=True)
class Harm:
    """What happened to a test, with the evidence on either side."""

    what: str
    before: Spot | None = None
    after: Spot | None = None


def harms(edit: Edit, heirs: Sequence[Unit]) -> Iterator[Harm]:
    """`heirs` are other new or edited functions that share code with the old test."""
    old = [one for one in edit.old.body.assertions if one.claim.strength]
    kept, lost, gained = _match_exactly(old, edit.new.body.assertions)
    elsewhere = {one.claim for heir in heirs for one in heir.body.assertions}
    lost = [one for one in lost if one.claim not in elsewhere]
    replaced = _match_loosely(lost, gained)
    for before, after in (*kept, *replaced):
        if what := _what_happened(edit, before, after):
            yield Harm(what, *_evidence(before, after))
    paired = {id(one) for pair in replaced for one in pair}
    spare = [one for one in gained if id(one) not in paired and one.claim.strength]
    for one in lost:
        if id(one) not in paired and not _lives_on(one, edit, spare, heirs):
            yield Harm(Loss.ASSERTION, one.spot)
    yield from _case_harms(edit, heirs)


def _evidence(before: Assertion, after: Assertion) -> tuple[Spot, Spot]:
    if before.via and after.via and before.spot.quote == after.spot.quote:
        return before.via, after.via
    return before.spot, after.spot


def _what_happened(edit: Edit, before: Assertion, after: Assertion) -> str:
    if len(after.guards) > len(before.guards):
        known = {
            guard for one in edit.old.body.assertions for guard in one.guards if guard.condition
        }
        is_table = len(edit.new.body.cases) > len(edit.old.body.cases)
        added = [guard for guard in after.guards if guard not in before.guards]
        if (
            added
            and not (is_table and added[0].condition)
            and not (before.claim != after.claim and added[0] in known)
        ):
            return f"has an assertion that {added[0].hazard}"
    return "" if before.claim == after.claim else edit.loss(before.claim, after.claim) or ""


Pairs = list[tuple[Assertion, Assertion]]


def _match_exactly(
    old: list[Assertion], new: list[Assertion]
) -> tuple[Pairs, list[Assertion], list[Assertion]]:
    kept: Pairs = []
    for with_guards in (True, False):
        waiting: dict[object, list[Assertion]] = defaultdict(list)
        for one in reversed(new):
            waiting[one.claim, with_guards and one.guards].append(one)
        for one in old:
            if same := waiting.get((one.claim, with_guards and one.guards)):
                kept.append((one, same.pop()))
        taken = {id(one) for pair in kept for one in pair}
        old = [one for one in old if id(one) not in taken]
        new = [one for one in new if id(one) not in taken]
    return kept, old, new


def _match_loosely(lost: list[Assertion], gained: list[Assertion]) -> Pairs:
    scored = []
    for position, before in enumerate(lost):
        centre = position * len(gained) // len(lost)
        for other in range(max(0, centre - _REACH), min(len(gained), centre + _REACH)):
            score = _resemblance(before.claim, gained[other].claim)
            scored.append((-score, abs(other - centre), position, other))
    pairs: dict[int, int] = {}
    taken = set()
    for _, _, position, other in sorted(scored):
        if position not in pairs and other not in taken:
            pairs[position] = other
            taken.add(other)
    return [(lost[position], gained[other]) for position, other in sorted(pairs.items())]


def _resemblance(old: Claim, new: Claim) -> float:
    subjects = likeness(words(old.subject), words(new.subject))
    expected = likeness(words(old.expected), words(new.expected))
    return subjects + expected + (old.relation is new.relation) / 2


def _lives_on(lost: Assertion, edit: Edit, spare: list[Assertion], heirs: Sequence[Unit]) -> bool:
    """Whether an assertion without a successor was folded into another, or into a table."""
    claim = lost.claim
    values = set(literals(claim.tokens)) - {"true", "false"}
    for unit in (edit.new, *heirs):
        was = edit.old.body.cases if unit is edit.new else []
        if len(unit.body.cases) > len(was) and unit.body.assertions and values <= unit.words:
            return True
    before = {one.claim for one in edit.old.body.assertions}
    fresh = [
        one.claim
        for unit in (edit.new, *heirs)
        for one in unit.body.assertions
        if one.claim not in before
    ]
    return any(_covers(other, claim) for other in fresh[:200])


def _covers(new: Claim, old: Claim) -> bool:
    if new.strength < min(old.strength, 2) or (
        new.strength < old.strength and new.relation is not Relation.OTHER
    ):
        return False
    values = set(literals(old.expected)) - {"true", "false"}
    related = bool(words(old.subject) & words(new.tokens)) or not old.subject
    return related and values <= set(new.tokens)


def _case_harms(edit: Edit, heirs: Sequence[Unit]) -> Iterator[Harm]:
    old, new = edit.old.body.cases, edit.new.body.cases
    remaining = Counter(literals(case.tokens) or case.tokens for case in new)
    lost = []
    for case in old:
        key = literals(case.tokens) or case.tokens
        if remaining[key]:
            remaining[key] -= 1
        else:
            lost.append(case)
    fresh = [set(key) for key, count in remaining.items() if count][:200]
    # Without a table of its own, the test may have spelled its cases out.
    fresh += [set(unit.words) for unit in (*heirs, *([] if new else [edit.new]))]
    for case in lost:
        values = set(literals(case.tokens))
        if values and any(values <= row for row in fresh):
            continue
        if len(new) < len(old):
            yield Harm(Loss.CASE, case.spot)
        elif values and len(lost) < max(len(old), 2):
            yield Harm(Loss.CASE_CHANGED, case.spot)
