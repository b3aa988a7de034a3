"""The last check before an approval is acted on: that it still covers what would land."""

from reviews.models import Approval, Feature, Project, State, Thread
from reviews.text import listed
from reviews.workflow.rounds import evaluate
from reviews.workflow.state.approval_rules import Tally
from reviews.workflow.state.seen import quote_flags
from reviews.workflow.state.transitions import NeedsAttention


class VerdictOutdated(Exception):
    """The verdict is from other commands or another rubric than the project has now."""


def require_still_valid(approval: Approval) -> None:
    feature = Feature.objects.get(pk=approval.round.feature_id)
    if approval.evaluation.case.feature != feature.text:
        reason = "The feature's text has changed since its verdict."
        raise NeedsAttention(reason, State.NEEDS_VERDICT)
    if unseen_drops := sorted(set(approval.round.restored_drops) - set(approval.drops_seen)):
        reason = f"It brings back what was dropped: {listed(unseen_drops)}."
        raise NeedsAttention(reason, State.IN_REVIEW)
    # A flag ends an approval at once, unless it comes while a try at landing is under way.
    if unseen := list(Thread.open_flags_on(feature).exclude(number__in=approval.flags_seen)):
        raise NeedsAttention(" ".join(quote_flags(unseen)), State.IN_REVIEW)
    # The rules, CODEOWNERS or somebody's role may have changed since.
    if lack := Tally(approval.round, feature.project).why_not_enough():
        raise NeedsAttention(lack, State.IN_REVIEW)
    live_rubric = Project.objects.get(pk=approval.evaluation.project_id).rubric
    if changed := evaluate.outdated_part(approval.evaluation, live_rubric):
        raise VerdictOutdated(changed)
