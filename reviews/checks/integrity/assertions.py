"""Compares a test's old assertions with those of the tests that take its place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.claims import Claim, of_condition
from reviews.checks.integrity.conditions import implies
from reviews.checks.integrity.flow import Guard
from reviews.checks.integrity.losses import Edit, Loss, is_about_the_same, resemblance
from reviews.checks.integrity.moved_assertions import MovedAssertions
from reviews.checks.integrity.successor import Successor
from reviews.checks.integrity.syntax import Excerpt
from reviews.checks.integrity.tokens import negated
from reviews.checks.integrity.weakening import Weakening

# How far apart two assertions may lie and still be tried as a pair. It keeps the work linear.
_MAX_DISTANCE = 30
_MAX_TRIED = 120
_CLEARLY_ALIKE = 1.4

Pairs = list[tuple[Assertion, Assertion]]


def assertion_weakenings(
    edit: Edit, own: Successor, others: Sequence[Successor], offered: list[Assertion]
) -> Iterator[Weakening]:
    """Yield a weakening for each old assertion that is lost, loosened, changed or newly guarded.

    `own` is the test's main successor, and `offered` are those of its assertions that may match an
    old one. `others` are further tests that may have taken over assertions.
    """
    successors = (own, *others)
    old = [assertion for assertion in edit.old.body.assertions if assertion.claim.strength]
    kept, lost, gained = _match_exactly(old, offered)
    moved, lost, elsewhere = _match_exactly(
        lost, [assertion for successor in others for assertion in successor.assertions]
    )
    rewritten = _match_loosely(lost, gained)
    rewritten += _match_loosely(_without(lost, rewritten), elsewhere, min_score=_CLEARLY_ALIKE)
    for before, after in (*kept, *moved, *rewritten):
        if guard := _added_guard(edit, before, after, successors):
            yield Weakening(f"has an assertion {guard.kind}", *_evidence(before, after))
    replacements = dict(rewritten)
    moved_assertions = MovedAssertions(
        edit, successors, unpaired=[assertion.claim for assertion in _without(gained, rewritten)]
    )
    for before in lost:
        replacement = replacements.get(before)
        loss = edit.loss(before.claim, replacement.claim) if replacement else Loss.ASSERTION
        if loss is Loss.ASSERTION and not moved_assertions.covers(before):
            yield Weakening(loss, before.excerpt, was=before.claim.tokens + before.claim.origin)
        elif (
            replacement
            and loss
            and loss is not Loss.ASSERTION
            and not moved_assertions.restates(before.claim)
        ):
            requirements = before.claim.requirement, replacement.claim.requirement
            yield Weakening.between(loss, *_evidence(before, replacement), *requirements)


def _evidence(before: Assertion, after: Assertion) -> tuple[Excerpt, Excerpt]:
    """Return the excerpts that show how an assertion changed.

    If a helper's call reads the same on both sides, they come from inside the helper.
    """
    if before.via and after.via and before.excerpt.quote == after.excerpt.quote:
        return before.via, after.via
    return before.excerpt, after.excerpt


def _added_guard(
    edit: Edit, before: Assertion, after: Assertion, successors: Sequence[Successor]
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
    is_new_table = not edit.old.body.cases and any(successor.cases for successor in successors)
    # In `if wrong { if strict { fail } }`, the old claim has turned into a guard.
    is_demoted = before.claim in of_condition(guard.condition, holds=False)
    is_rewritten = resemblance(before.claim, after.claim) < 2 and not is_demoted
    is_folded = len(edit.new.body.assertions) < len(edit.old.body.assertions)
    if is_new_table or is_rewritten or (is_folded and after.repeated and not before.repeated):
        return None
    skip_conditions = (
        reason.condition for reason in edit.old.body.skip_reasons if reason.condition
    )
    if any(implies(negated(guard.condition), condition) for condition in skip_conditions):
        return None
    return guard


def _is_in_other_branch(edit: Edit, before: Assertion, guard: Guard) -> bool:
    """Whether the branch where the guard does not hold asserts as much as the old assertion."""
    return any(
        len(assertion.guards) == len(before.guards) + 1
        and guard in map(Guard.otherwise, assertion.guards)
        and is_about_the_same(before.claim, assertion.claim)
        and not edit.loss(before.claim, assertion.claim)
        for assertion in edit.new.body.assertions[:_MAX_TRIED]
    )


def _without(assertions: list[Assertion], pairs: Pairs) -> list[Assertion]:
    paired = {assertion for pair in pairs for assertion in pair}
    return [assertion for assertion in assertions if assertion not in paired]


def _match_exactly(
    old: list[Assertion], new: list[Assertion]
) -> tuple[Pairs, list[Assertion], list[Assertion]]:
    """Return the pairs that make the same claim, then the unpaired old and new assertions."""
    pairs: Pairs = []
    for key in (
        lambda assertion: (assertion.claim, assertion.guards),
        lambda assertion: assertion.claim,
        _without_variables,
    ):
        waiting: dict[object, list[Assertion]] = defaultdict(list)
        for assertion in reversed(new):
            waiting[key(assertion)].append(assertion)
        pairs += [
            (assertion, same.pop()) for assertion in old if (same := waiting.get(key(assertion)))
        ]
        old, new = _without(old, pairs), _without(new, pairs)
    return pairs, old, new


def _without_variables(assertion: Assertion) -> Claim:
    claim = assertion.claim
    return replace(claim, subject=claim.origin) if "(" in claim.origin else claim


def _match_loosely(lost: list[Assertion], gained: list[Assertion], min_score: float = 0) -> Pairs:
    """Pair lost and gained assertions by similarity, best first, down to `min_score`."""
    scored = []
    for position, before in enumerate(lost):
        centre = position * len(gained) // len(lost)
        start, end = max(0, centre - _MAX_DISTANCE), min(len(gained), centre + _MAX_DISTANCE)
        for other in range(start, end):
            score = resemblance(before.claim, gained[other].claim)
            if _has_same_subject_and_relation(before.claim, gained[other].claim):
                score += 1
            scored.append((-score, abs(other - centre), position, other))
    pairs: dict[int, int] = {}
    taken = set()
    for score, _, position, other in sorted(scored):
        if -score >= min_score and position not in pairs and other not in taken:
            pairs[position] = other
            taken.add(other)
    return [(lost[position], gained[other]) for position, other in sorted(pairs.items())]


def _has_same_subject_and_relation(old: Claim, new: Claim) -> bool:
    """Whether both claims apply the same relation to the same subject.

    That counts for more than a shared value, which an unrelated assertion may have too.
    """
    was, now = (
        (claim.subject, claim.origin, claim.relation, claim.negated) for claim in (old, new)
    )
    return bool(old.subject) and was == now
