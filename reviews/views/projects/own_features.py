"""The features that are a person's to look at: it is their turn, or they have news to read."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Case, Exists, Expression, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.lookups import GreaterThan

from reviews.models import Feature, Notification, Project, Reviewer, State, states
from reviews.models.prepared import counted, prepared
from reviews.workflow.state import turns

PLAN_ORDER = ("project_id", "position", "pk")


def own_features(user: User) -> dict[int, int]:
    """Return the features' keys, most pressing first, each with the key of its project."""
    in_order = sorted(_ranked(user.pk, user.is_superuser))
    # A key that comes twice keeps its first place.
    return {key: project_id for _, project_id, _, key in in_order}


def unread_messages(user: User) -> dict[int, Notification]:
    """Return the latest mention or reply that a person has not read, by its feature's key."""
    return {message.feature_id: message for message in _unread_with_threads(user.pk)}


def _unread(user_id: int) -> QuerySet[Notification]:
    kinds = (Notification.Kind.MENTION, Notification.Kind.REPLY)
    return Notification.objects.filter(user=user_id, read_at=None, kind__in=kinds)


@prepared
def _unread_with_threads(user_id: int) -> QuerySet[Notification]:
    return _unread(user_id).select_related("thread").order_by("feature_id", "pk")


@prepared
def _ranked(user_id: int, is_owner: bool) -> QuerySet[Feature, tuple[int, int, int, int]]:
    """Return each feature's rank, project, position and key. A lower rank is more pressing.

    A feature is there twice if it is the person's turn and they also have news to read on it.
    """
    # With `project__in`, the database would read every feature.
    projects = Project.objects.open_to(user_id, is_owner).reached()
    is_visible = Exists(projects.filter(pk=OuterRef("project")))

    def ranked(features: QuerySet[Feature], rank: Expression) -> QuerySet[Feature, Any]:
        return features.filter(is_visible).order_by().values_list(rank, *PLAN_ORDER)

    # This is a subquery for a value, since with EXISTS PostgreSQL would read all past requests.
    times_asked = counted(Reviewer.objects.filter(user=user_id, feature=OuterRef("pk")))
    rank_of_turn = Case(
        When(state=State.CHANGES_REQUESTED, then=4),
        When(state__in=list(states.REMEDIES), then=1),
        When(GreaterThan(Subquery(times_asked), 0), then=2),
        default=3,
    )
    with_news = Feature.objects.filter(pk__in=_unread(user_id).values("feature"))
    with_turn = turns.features_for(user_id, is_owner)
    return ranked(with_news, Value(0)).union(ranked(with_turn, rank_of_turn), all=True)
