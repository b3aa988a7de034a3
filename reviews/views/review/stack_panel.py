"""What the review page says of the work beneath a feature, and of its contract."""

from dataclasses import dataclass
from functools import cached_property, partial

from django.contrib.auth.models import User

from reviews.checks.scope import is_in_any_scope
from reviews.formats import paths
from reviews.models import Contract, State
from reviews.values import Verdict
from reviews.views.common.controls import StackMerge
from reviews.views.review.context import ReviewContext
from reviews.workflow.state.stack import Node, Stack


@dataclass
class StackPanel:
    review: ReviewContext
    user: User

    @cached_property
    def _stack(self) -> Stack | None:
        """The project's stack, or None if the feature cannot be waiting for another one."""
        feature, round = self.review.feature, self.review.round
        may_wait = feature.dependencies or (round and round.parents)
        return Stack(feature.project) if may_wait and not feature.is_over else None

    @cached_property
    def waits_for(self) -> list[Node]:
        """The features that it waits for: to be built or, once it has a round, to be merged."""
        if not (stack := self._stack):
            return []
        node = stack[self.review.feature.pk]
        return stack.merge_waits_for(node) if node.number else stack.build_waits_for(node)

    @cached_property
    def merge(self) -> StackMerge | None:
        """The merge of this feature with all that it waits for, if each could be approved now."""
        feature = self.review.feature
        if not (self._stack and self.waits_for and self.review.can_decide):
            return None
        nodes = self._stack.below([*self.waits_for, self._stack[feature.pk]])
        keys, features = [node.pk for node in nodes], feature.project.features.all()
        undecided = features.filter(pk__in=keys, state=State.IN_REVIEW)
        without_pass = undecided.exclude(current__evaluation__verdict=Verdict.PASS)
        if all(node.can_be_built_on for node in nodes) and not without_pass.exists():
            return StackMerge.of(features, keys, self.user)
        return None

    @cached_property
    def contract(self) -> Contract | None:
        return Contract.of(self.review.feature)

    @property
    def extra_files(self) -> list[str]:
        """The files that the contract asks for, beyond those that the feature may touch."""
        allowed = self.review.feature.files
        if not (self.contract and allowed):
            return []
        is_shared = partial(is_in_any_scope, plan_path=self.review.feature.project.plan_path)
        exemptions = (paths.matcher(allowed), is_shared, paths.is_test)
        return [
            path
            for path in self.contract.terms.files
            if path not in allowed and not any(is_exempt(path) for is_exempt in exemptions)
        ]
