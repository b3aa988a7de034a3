"""Compares a test's old assertions with those of the tests that take its place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.conditions import implies
from reviews.checks.integrity.flow import Guard
from reviews.checks.integrity.harm import Harm, Heir
from reviews.checks.integrity.remains import Remains
from reviews.checks.integrity.syntax import Spot
from reviews.checks.integrity.tokens import negated
from reviews.checks.integrity.weakening import Edit, Loss, is_about_the_same, resemblance

# How far apart two assertions may lie and still be tried as a pair. It keeps the work linear.
_REACH = 30
_MOST_TRIED = 120
_CLEARLY_ALIKE = 1.4

Pairs = list[tuple[Assertion, Assertion]]


def assertion_harms(
    edit: Edit, own: Heir, others: Sequence[Heir], offered: list[Assertion]
) -> Iterator[Harm]:
    """Yield a weakening for each old assertion that is lost, loosened, changed or newly guarded.

    `own` is the test's main successor, and `offered` are those of its assertions that may match an
    old one. `others` are further tests that may have taken over assertions.
    """
    heirs = (own, *others)
    old = [one for one in edit.old.body.assertions if one.claim.strength]
    kept, lost, gained = _match_exactly(old, offered)
    moved, lost, elsewhere = _match_exactly(lost, [a for heir in others for a in heir.assertions])
    rewritten = _match_loosely(lost, gained)
    rewritten += _match_loosely(_without(lost, rewritten), elsewhere, least=_CLEARLY_ALIKE)
    for before, after in (*kept, *moved, *rewritten):
        if guard := _added_guard(edit, before, after, heirs):
            yield Harm(f"has an assertion {guard.hazard}", *_evidence(before, after))
    successors = dict(rewritten)
    remains = Remains(edit, heirs, spare=[one.claim for one in _without(gained, rewritten)])
    for before in lost:
        successor = successors.get(before)
        loss = edit.loss(before.claim, successor.claim) if successor else Loss.ASSERTION
        if loss is Loss.ASSERTION and not remains.cover(before):
            yield Harm(loss, before.spot)
        elif (
            successor and loss and loss is not Loss.ASSERTION and not remains.restate(before.claim)
        ):
            demands = before.claim.demands, successor.claim.demands
            yield Harm.between(loss, *_evidence(before, successor), *demands)


def _evidence(before: Assertion, after: Assertion) -> tuple[Spot, Spot]:
    """Return the excerpts that show how an assertion changed.

    If a helper's call reads the same on both sides, they come from inside the helper.
    """
    if before.via and after.via and before.spot.quote == after.spot.quote:
        return before.via, after.via
    return before.spot, after.spot


def _added_guard(
    edit: Edit, before: Assertion, after: Assertion, heirs: Sequence[Heir]
) -> Guard | None:
    """Return the new guard that can keep the assertion from failing, unless it is harmless."""
    added = [guard for guard in after.guards if guard not in before.guards]
    if len(after.guards) <= len(before.guards) or not added:
        return None
    guard = added[0]
    if not guard.condition:
        return guard
    if len(added) == 1 and _is_in_other_branch(edit, before, guard):
        return None
    is_new_table = not edit.old.body.cases and any(heir.cases for heir in heirs)
    # In `if wrong { if strict { fail } }`, the old claim has turned into a guard.
    is_demoted = before.claim in of_condition(guard.condition, holds=False)
    is_rewritten = resemblance(before.claim, after.claim) < 2 and not is_demoted
    is_folded = len(edit.new.body.assertions) < len(edit.old.body.assertions)
    if is_new_table or is_rewritten or (is_folded and after.repeated and not before.repeated):
        return None
    stops = (brake.condition for brake in edit.old.body.brakes if brake.condition)
    return None if any(implies(negated(guard.condition), stop) for stop in stops) else guard


def _is_in_other_branch(edit: Edit, before: Assertion, guard: Guard) -> bool:
    """Whether the branch where the guard does not hold asserts as much as the old assertion."""
    return any(
        len(one.guards) == len(before.guards) + 1
        and guard in map(Guard.otherwise, one.guards)
        and is_about_the_same(before.claim, one.claim)
        and not edit.loss(before.claim, one.claim)
        for one in edit.new.body.assertions[:_MOST_TRIED]
    )


def _without(assertions: list[Assertion], pairs: Pairs) -> list[Assertion]:
    paired = {one for pair in pairs for one in pair}
    return [one for one in assertions if one not in paired]


def _match_exactly(
    old: list[Assertion], new: list[Assertion]
) -> tuple[Pairs, list[Assertion], list[Assertion]]:
    """Return the pairs that make the same claim, then the unpaired old and new assertions."""
    pairs: Pairs = []
    for key in (lambda one: (one.claim, one.guards), lambda one: one.claim, _without_variables):
        waiting: dict[object, list[Assertion]] = defaultdict(list)
        for one in reversed(new):
            waiting[key(one)].append(one)
        pairs += [(one, same.pop()) for one in old if (same := waiting.get(key(one)))]
        old, new = _without(old, pairs), _without(new, pairs)
    return pairs, old, new


def _without_variables(assertion: Assertion) -> Claim:
    claim = assertion.claim
    return replace(claim, subject=claim.origin) if "(" in claim.origin else claim


def _match_loosely(lost: list[Assertion], gained: list[Assertion], least: float = 0) -> Pairs:
    """Pair lost and gained assertions by similarity, best first, down to `min_score`."""
    scored = []
    for position, before in enumerate(lost):
        centre = position * len(gained) // len(lost)
        for other in range(max(0, centre - _REACH), min(len(gained), centre + _REACH)):
            score = resemblance(before.claim, gained[other].claim)
            if _is_of_one_thing(before.claim, gained[other].claim):
                score += 1
            scored.append((-score, abs(other - centre), position, other))
    pairs: dict[int, int] = {}
    taken = set()
    for score, _, position, other in sorted(scored):
        if -score >= least and position not in pairs and other not in taken:
            pairs[position] = other
            taken.add(other)
    return [(lost[position], gained[other]) for position, other in sorted(pairs.items())]


def _is_of_one_thing(old: Claim, new: Claim) -> bool:
    """Whether both claims apply the same relation to the same subject.

    That counts for more than a shared value, which an unrelated assertion may have too.
    """
    was, now = ((one.subject, one.origin, one.relation, one.negated) for one in (old, new))
    return bool(old.subject) and was == now
