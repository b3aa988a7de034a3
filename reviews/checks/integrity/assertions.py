"""Compares what one test asserted with what it, and any that took over from it, assert now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.expectations import is_within, values_of
from reviews.checks.integrity.flow import Guard
from reviews.checks.integrity.harm import Harm, Heir
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import CONSTANTS, is_name, likeness, literals, words
from reviews.checks.integrity.vocabulary import Relation
from reviews.checks.integrity.weakening import Edit, Loss

# How far apart two assertions may lie and still be tried as a pair. It keeps the work linear.
_REACH = 30
_CLEARLY_ALIKE = 1.4

Pairs = list[tuple[Assertion, Assertion]]


def assertion_harms(
    edit: Edit, own: Heir, others: Sequence[Heir], offered: list[Assertion]
) -> Iterator[Harm]:
    """`own` is the test's successor, with the assertions on offer. `others` are related tests."""
    heirs = (own, *others)
    old = [one for one in edit.old.body.assertions if one.claim.strength]
    kept, lost, gained = _match_exactly(old, offered)
    moved, lost, elsewhere = _match_exactly(lost, [a for heir in others for a in heir.assertions])
    rewritten = _match_loosely(lost, gained)
    rewritten += _match_loosely(_without(lost, rewritten), elsewhere, least=_CLEARLY_ALIKE)
    for before, after in (*kept, *moved, *rewritten):
        if guard := _added_guard(edit, before, after, heirs):
            yield Harm(f"has an assertion that {guard.hazard}", *_evidence(before, after))
    successors = dict(rewritten)
    for before in lost:
        successor = successors.get(before)
        loss = edit.loss(before.claim, successor.claim) if successor else Loss.ASSERTION
        if loss is Loss.ASSERTION:
            if not _lives_on(before.claim, edit, heirs):
                yield Harm(loss, before.spot)
        elif (
            loss
            and successor
            and not (not edit.old.body.cases and _is_in_table(before.claim, heirs))
        ):
            yield Harm(loss, *_evidence(before, successor))


def _evidence(before: Assertion, after: Assertion) -> tuple[Spot, Spot]:
    """Where the call of a helper reads the same on both sides, the difference is inside it."""
    if before.via and after.via and before.spot.quote == after.spot.quote:
        return before.via, after.via
    return before.spot, after.spot


def _added_guard(
    edit: Edit, before: Assertion, after: Assertion, heirs: Sequence[Heir]
) -> Guard | None:
    added = [guard for guard in after.guards if guard not in before.guards]
    if len(after.guards) <= len(before.guards) or not added:
        return None
    if not added[0].condition:
        return added[0]
    is_new_table = not edit.old.body.cases and any(heir.cases for heir in heirs)
    is_rewritten = _resemblance(before.claim, after.claim) < 2
    return None if is_new_table or is_rewritten else added[0]


def _without(assertions: list[Assertion], pairs: Pairs) -> list[Assertion]:
    paired = {one for pair in pairs for one in pair}
    return [one for one in assertions if one not in paired]


def _match_exactly(
    old: list[Assertion], new: list[Assertion]
) -> tuple[Pairs, list[Assertion], list[Assertion]]:
    """The pairs that claim the same, and what is left of either side."""
    pairs: Pairs = []
    for key in (lambda one: (one.claim, one.guards), lambda one: one.claim):
        waiting: dict[object, list[Assertion]] = defaultdict(list)
        for one in reversed(new):
            waiting[key(one)].append(one)
        pairs += [(one, same.pop()) for one in old if (same := waiting.get(key(one)))]
        old, new = _without(old, pairs), _without(new, pairs)
    return pairs, old, new


def _match_loosely(lost: list[Assertion], gained: list[Assertion], least: float = 0) -> Pairs:
    scored = []
    for position, before in enumerate(lost):
        centre = position * len(gained) // len(lost)
        for other in range(max(0, centre - _REACH), min(len(gained), centre + _REACH)):
            score = _resemblance(before.claim, gained[other].claim)
            scored.append((-score, abs(other - centre), position, other))
    pairs: dict[int, int] = {}
    taken = set()
    for score, _, position, other in sorted(scored):
        if -score >= least and position not in pairs and other not in taken:
            pairs[position] = other
            taken.add(other)
    return [(lost[position], gained[other]) for position, other in sorted(pairs.items())]


def _resemblance(old: Claim, new: Claim) -> float:
    """From 0 to 2.5."""
    subjects, origins, expected = map(likeness, old.words, new.words)
    return max(subjects, origins) + expected + (old.relation is new.relation) / 2


def _is_in_table(claim: Claim, heirs: Sequence[Heir]) -> bool:
    values = set(literals(claim.tokens)) - CONSTANTS
    return any(
        heir.cases
        and heir.unit.body.assertions
        and values <= heir.unit.words
        and (not values or any(values & set(case.tokens) for case in heir.cases))
        for heir in heirs
    )


def _lives_on(claim: Claim, edit: Edit, heirs: Sequence[Heir]) -> bool:
    """Whether an assertion without a successor was folded into another, or into a table."""
    if claim.subject == ("err",) and claim.expected == ("null",) and not claim.negated:
        # It guarded a step, and goes when that step goes.
        return not words(claim.origin) <= edit.new.words or any(heir.assertions for heir in heirs)
    fresh = (one.claim for heir in heirs for one in heir.assertions[: 4 * _REACH])
    return _is_in_table(claim, heirs) or any(_includes(other, claim) for other in fresh)


def _includes(new: Claim, old: Claim) -> bool:
    """As `pair == (1, 2)` includes `pair[0] == 1`, and `raises(match=...)` a check of the text."""
    values = tuple(value for value in values_of(old) if value not in CONSTANTS)
    if not is_within(values, literals(new.tokens)):
        return False
    if new.relation in (Relation.RAISES, Relation.OTHER) and values:
        return True
    is_related = any(is_name(word) for word in words(old.subject) & words(new.tokens + new.origin))
    is_implied = old.strength == 1 and words(old.subject) <= words(new.subject)
    is_wider = len(new.expected) > len(old.expected) and new.strength >= old.strength
    return (
        (is_implied and new.strength > 1)
        or (is_related and is_wider)
        or (new.relation is Relation.OTHER and new.detail[:1] == ("helper",) and is_related)
    )
