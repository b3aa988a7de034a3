"""What the review page says of the work beneath a feature, and of its contract."""

from dataclasses import dataclass
from functools import cached_property

from reviews.checks.scope import is_in_any_scope
from reviews.formats import paths
from reviews.models import Contract, Flag
from reviews.values import listed, plural
from reviews.views.review.context import ReviewContext
from reviews.workflow.state.stack import Node, Stack


@dataclass
class StackPanel:
    review: ReviewContext

    @cached_property
    def _stack(self) -> Stack | None:
        """Most features have none, and are spared the queries."""
        feature, round = self.review.feature, self.review.round
        may_wait = feature.dependencies or feature.wanted or (round and round.parents)
        return Stack(feature.project) if may_wait and not feature.is_over else None

    @cached_property
    def waits_for(self) -> list[Node]:
        """To be built or, once it is, to be merged."""
        if not (stack := self._stack):
            return []
        node = stack[self.review.feature.pk]
        return stack.merge_waits_for(node) if node.number else stack.build_waits_for(node)

    @cached_property
    def pile(self) -> list[Node]:
        """This feature and all that it waits for, if each could be approved now."""
        if not (self._stack and self.waits_for and self.review.can_decide):
            return []
        pile = self._stack.below([*self.waits_for, self._stack[self.review.feature.pk]])
        return pile if all(node.can_be_built_on for node in pile) else []

    @property
    def pile_question(self) -> str:
        keys = [node.pk for node in self.pile]
        flags = Flag.objects.filter(round__feature__in=keys, closed_at=None).count()
        rounds = listed([f"{node.ident} (round {node.number})" for node in self.pile], 20)
        return f"Merge {rounds}, in that order?" + f" {plural(flags, 'flag')} still open." * bool(
            flags
        )

    @cached_property
    def contract(self) -> Contract | None:
        return Contract.of(self.review.feature)

    @property
    def more_files(self) -> list[str]:
        """Those that the contract asks for beyond the plan's."""
        allowed = self.review.feature.files
        asked, is_named = (
            self.contract.terms.files if self.contract and allowed else (),
            paths.matcher(allowed),
        )
        usual = (is_named, is_in_any_scope, paths.is_test)
        return [
            each
            for each in asked
            if each not in allowed and not any(is_so(each) for is_so in usual)
        ]
