"""Who has approved a round, who is still needed, and what the person who is looking may do."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User

from reviews.models import Reviewer, Round, Vote
from reviews.values import Verdict
from reviews.workflow.state import turns
from reviews.workflow.state.approval_rules import Tally


@dataclass
class ReviewerPanel:
    round: Round
    user: User

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of(self.round)

    @cached_property
    def is_shown(self) -> bool:
        """Whether approvals matter here. A person who works alone is spared them."""
        has_rules = self.round.feature.project.has_approval_rules
        # Work from a checkout is often committed by its author, who waits only for an approval.
        return has_rules or self.round.is_uploaded or len(self._tally.eligible) > 1

    @property
    def votes(self) -> list[Vote]:
        return self._tally.votes

    @property
    def has_approved(self) -> bool:
        return self.user in self._tally.approvers

    @property
    def may_approve(self) -> bool:
        return self.is_shown and self.user in self._tally.eligible and not self.has_approved

    @cached_property
    def awaited(self) -> list[Reviewer]:
        feature = self.round.feature
        return [] if feature.is_over else turns.awaited_on([feature.pk])

    @property
    def askable(self) -> list[User]:
        return [person for person in self._tally.eligible if person != self.user]

    @cached_property
    def why_not_merge(self) -> str:
        """Who is still needed, even if this person approves by merging."""
        lack = self._tally.why_not_enough(merger=self.user)
        if lack and self.may_approve:
            return f"Your approval would not be enough. {lack}"
        return lack and f"{self._tally.why_not_approve(self.user)} {lack}".strip()

    @property
    def approval_is_next_step(self) -> bool:
        """Whether Approve is the button to stress: the round is good, and cannot be merged yet."""
        return (
            bool(self.why_not_merge or self.round.is_uploaded)
            and self.round.verdict == Verdict.PASS
        )

    @property
    def has_nobody_left(self) -> bool:
        """Whether everybody who may approve the round has done so, which may be nobody."""
        return set(self._tally.eligible) <= set(self._tally.approvers)

    @cached_property
    def turn(self) -> turns.Turn | None:
        awaited = [reviewer.user for reviewer in self.awaited]
        return turns.given(self.round.feature, awaited, self._tally.approvers)
