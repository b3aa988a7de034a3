"""Whose turn it is to act on a feature.

`of` answers for some features, to show. `features_for` is the same rule as a query, to list.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import (
    BooleanField,
    Case,
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce, Greatest
from django.db.models.lookups import Exact, GreaterThanOrEqual

from reviews.models import (
    Feature,
    Member,
    Notification,
    PublicState,
    Reviewer,
    Role,
    Round,
    State,
    Vote,
)
from reviews.models.prepared import counted, prepared
from reviews.models.states import OVER, UP_FOR_DECISION
from reviews.workflow.people import notifications
from reviews.workflow.state.approval_rules import Tally

_NEEDS_ATTENTION = (*PublicState.NEEDS_ATTENTION.states, State.REVERT_FAILED)


@dataclass(frozen=True)
class Turn:
    # What is to be done, as words that follow "to".
    task: str
    # The people that the feature waits for. With none, any reviewer can do it.
    people: Sequence[User] = ()
    # How many people have approved the round, if it is in review.
    approvals: int = 0


def of(features: Sequence[Feature]) -> list[Turn | None]:
    """Return each feature's turn, in a few queries. It is None if it waits for nobody here."""
    in_review = [feature for feature in features if feature.state == State.IN_REVIEW]
    awaited, approvers = defaultdict(list), defaultdict(list)
    if in_review:
        for reviewer in awaited_on([each.pk for each in in_review]):
            awaited[reviewer.feature_id].append(reviewer.user)
        for vote in _votes_on([each.current_id or 0 for each in in_review]):
            approvers[vote.round_id].append(vote.author)
    return [given(each, awaited[each.pk], approvers[each.current_id or 0]) for each in features]


@prepared
def awaited_on(feature_ids: list[int]) -> QuerySet[Reviewer]:
    """Return the reviewers that these features wait for."""
    return Reviewer.objects.awaited().filter(feature__in=feature_ids).select_related("user")


@prepared
def _votes_on(round_ids: list[int]) -> QuerySet[Vote]:
    return Vote.objects.filter(round__in=round_ids).select_related("author")


def given(feature: Feature, awaited: list[User], approvers: list[User]) -> Turn | None:
    """Return a feature's turn, given whose review it awaits and who has approved its round."""
    author = [feature.author] if feature.author else []
    if feature.state == State.CHANGES_REQUESTED:
        return Turn("make the changes", author) if author else None
    if feature.state in _NEEDS_ATTENTION:
        return Turn("see to it", author)
    if feature.state != State.IN_REVIEW:
        return None
    if awaited:
        return Turn("review it", awaited, len(approvers))
    if len(approvers) >= max(feature.project.approvals, 1):
        return Turn("merge it", author or approvers, len(approvers))
    return Turn("review it", approvals=len(approvers))


def features_for(user_id: int, is_owner: bool) -> QuerySet[Feature]:
    """Return the features that wait for this person, or for any reviewer."""
    # The states come first, so that the database reads no feature that is over.
    features = Feature.objects.filter(state__in=[*UP_FOR_DECISION, State.REVERT_FAILED])
    if not is_owner:
        roles = Member.objects.filter(user=user_id).exclude(role=Role.VIEWER)
        features = features.filter(Exists(roles.filter(project=OuterRef("project"))))
    return features.filter(_waits_for(user_id))


def _waits_for(user_id: int) -> Case:
    """Return whether it is this person's turn, for a feature that waits for somebody."""
    may_approve_own = Q(Exact(OuterRef("project__self_approval"), True))
    reviewers = Reviewer.objects.filter(feature=OuterRef("pk"))
    awaited = reviewers.awaited_in(OuterRef(OuterRef("current")), may_approve_own)
    votes = Vote.objects.filter(round=OuterRef("current"))
    own_work = Round.contributors.through.objects.filter(round=OuterRef("current"), user=user_id)
    has_voted = Q(Exists(votes.filter(author=user_id)))
    may_approve = Q(project__self_approval=True) | ~Exists(own_work)
    if_nobody_is_awaited = Case(
        When(
            GreaterThanOrEqual(Subquery(counted(votes)), Greatest("project__approvals", 1)),
            then=Q(author=user_id) | Q(author=None) & has_voted,
        ),
        default=~has_voted & may_approve,
    )
    # This is NULL if nobody is awaited. With EXISTS, PostgreSQL would read all past reviewers.
    is_awaited = awaited.values(is_me=Q(user=user_id)).order_by("-is_me")[:1]
    return Case(
        When(state=State.CHANGES_REQUESTED, then=Q(author=user_id)),
        When(state__in=_NEEDS_ATTENTION, then=Q(author=user_id) | Q(author=None)),
        default=Coalesce(Subquery(is_awaited), if_nobody_is_awaited),
        output_field=BooleanField(),
    )


def announce(feature: Feature) -> None:
    """Tell people that it is their turn, after a job has left the feature to a person."""
    if feature.state != State.IN_REVIEW:
        author, text = filter(None, [feature.author]), "Your work needs attention."
        notifications.send(author, Notification.Kind.CAME_BACK, feature, text)
        return
    assert feature.current
    update_code_owners(feature.current)
    number, kinds = feature.current.number, Notification.Kind
    # A round that is evaluated again is not announced again.
    text = f"Round {number} waits for your review."
    told = feature.notifications.filter(text=text).values("user")
    for reviewer in feature.reviewers.awaited().exclude(user__in=told):
        has_reviewed = reviewer.cause == Reviewer.Cause.TOOK_PART
        kind = kinds.CAME_BACK if has_reviewed else kinds.REVIEW_REQUEST
        notifications.send([reviewer.user], kind, feature, text)


def update_code_owners(round: Round) -> None:
    """Make reviewers of those code owners whose approval the feature's current round lacks."""
    needed, reviewers = Tally.of(round).awaited_owners, round.feature.reviewers
    reviewers.filter(cause=Reviewer.Cause.CODE_OWNER).exclude(user__in=needed).delete()
    for user in needed:
        reviewers.get_or_create(user=user, defaults={"cause": Reviewer.Cause.CODE_OWNER})


def follow_rules(project_id: int) -> None:
    """Bring the turns into line with a project's changed rules or CODEOWNERS."""
    waiting = Feature.objects.filter(project=project_id).exclude(state__in=OVER)
    on_own_work = Vote.objects.filter(round__feature__in=waiting, round__contributors=F("author"))
    on_own_work.filter(round__feature__project__self_approval=False).delete()
    for feature in waiting.filter(state=State.IN_REVIEW).select_related("current", "project"):
        assert feature.current
        feature.current.feature = feature
        update_code_owners(feature.current)
