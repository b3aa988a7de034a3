"""Finds assertions that have no direct replacement, but moved to a table, loop or wider check."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.expectations import is_within, number, values_of
from reviews.checks.integrity.flow import Guard
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.losses import Edit, is_about_the_same, resemblance
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.successor import Successor
from reviews.checks.integrity.tokens import (
    CONSTANTS,
    Tokens,
    is_name,
    is_string,
    literals,
    words,
)

# Keeps the work linear in a test with very many assertions.
_MAX_TRIED = 120


@dataclass(frozen=True)
class MovedAssertions:
    """Looks for a test's old assertions in its new version and in its other successors."""

    edit: Edit
    successors: Sequence[Successor]
    # The new claims that were not paired with an old one.
    unpaired: Sequence[Claim]

    def covers(self, assertion: Assertion) -> bool:
        """Whether an assertion that seems to be lost is still checked in another form."""
        lost = assertion.claim
        if lost.subject == ("err",) and lost.expected == ("null",) and not lost.negated:
            # Go's check of `err` only guards a step, and may be removed along with that step.
            is_step_gone = not words(lost.origin) <= self.edit.new.words
            return is_step_gone or any(successor.assertions for successor in self.successors)
        gained = (
            other.claim
            for successor in self.successors
            for other in successor.assertions[:_MAX_TRIED]
        )
        current = (other.claim for other in self.edit.new.body.assertions[:_MAX_TRIED])
        return (
            self._is_in_table(lost)
            or self._is_in_loop(lost)
            or self._is_merged_from_branches(assertion)
            or any(_includes(claim, lost) for claim in gained)
            or any(_presupposes(claim, lost) for claim in current)
        )

    def restates(self, altered: Claim) -> bool:
        """Whether a claim that seems to have been altered was only paired with the wrong one."""
        if not self.edit.old.body.cases and (
            self._is_in_table(altered) or self._is_in_loop(altered)
        ):
            return True
        is_distinctive = any(is_string(token) or token[0].isupper() for token in altered.expected)
        return is_distinctive and any(
            (claim.relation, claim.negated, claim.expected)
            == (altered.relation, altered.negated, altered.expected)
            for claim in self.unpaired[:_MAX_TRIED]
        )

    def _is_in_table(self, claim: Claim) -> bool:
        """Whether the claim became a row of a table in one of the successors."""
        values = set(literals(claim.tokens)) - CONSTANTS
        names = words(claim.subject)
        for successor in self.successors:
            if successor.unit.body.assertions and values <= successor.unit.words:
                rows = (words(case.tokens) for case in successor.cases)
                if any(not values or values & row or names <= row for row in rows):
                    return True
        return False

    def _is_merged_from_branches(self, lost: Assertion) -> bool:
        """Whether both branches of an `if` checked the same thing, and one assertion now does."""
        if not lost.guards or not lost.guards[-1].condition:
            return False
        *outer, innermost = lost.guards
        otherwise = (*outer, innermost.otherwise())

        def is_checked(unit: Unit, guards: Sequence[Guard]) -> bool:
            return any(
                assertion.guards == tuple(guards) and is_about_the_same(lost.claim, assertion.claim)
                for assertion in unit.body.assertions[:_MAX_TRIED]
            )

        return is_checked(self.edit.old, otherwise) and is_checked(self.edit.new, outer)

    def _is_in_loop(self, claim: Claim) -> bool:
        """Whether the claim is now made by an assertion in a loop or a local function."""
        before, after = (
            [
                assertion.claim
                for assertion in unit.body.assertions[:_MAX_TRIED]
                if assertion.repeated
            ]
            for unit in (self.edit.old, self.edit.new)
        )
        if len(after) <= len(before) or not set(literals(claim.tokens)) <= self.edit.new.words:
            return False
        return any(resemblance(claim, other) >= 1 for other in after if other not in before)


def _includes(new: Claim, old: Claim) -> bool:
    """Whether the new claim includes the old one.

    For example, `pair == (1, 2)` includes `pair[0] == 1`, and `raises(match=...)` includes a check
    of the error's text.
    """
    values = tuple(value for value in values_of(old) if value not in CONSTANTS)
    if not is_within(values, literals(new.tokens)):
        return False
    if new.relation in (Relation.RAISES, Relation.OTHER) and values:
        return True
    is_related = any(is_name(word) for word in words(old.subject) & words(new.tokens + new.origin))
    is_implied = old.strength == 1 and words(old.subject) <= words(new.subject)
    is_as_exact = new.strength >= old.strength or "{" in new.expected
    is_wider = len(new.expected) > len(old.expected) and is_as_exact
    is_opaque = new.detail[:1] == ("helper",) or not {"=>", "->"}.isdisjoint(new.expected)
    return (is_implied and new.strength > 1) or (is_related and (is_wider or is_opaque))


def _presupposes(kept: Claim, old: Claim) -> bool:
    """Whether the kept claim can hold only if the old one does.

    For example, `user.name == "Ann"` needs a user, and `items == [1]` fixes the number of items.
    """
    if old.negated and old.expected == ("null",):
        return _starts_with(kept.subject, (*old.subject, "."))
    is_spelled_out = kept.relation is Relation.EQUALS and not kept.negated
    if is_spelled_out and kept.subject == old.subject:
        return _is_in_bounds(number(kept.expected), old)
    return is_spelled_out and bool(old.sized_collection) and kept.subject == old.sized_collection


def _is_in_bounds(value: float | None, claim: Claim) -> bool:
    limit = number(claim.expected)
    if value is None or limit is None or claim.relation not in (Relation.ABOVE, Relation.BELOW):
        return False
    is_inclusive, is_lower = bool(claim.detail), claim.relation is Relation.ABOVE
    return is_inclusive if value == limit else (value > limit) == is_lower


def _starts_with(tokens: Tokens, start: Tokens) -> bool:
    return tokens[: len(start)] == start
