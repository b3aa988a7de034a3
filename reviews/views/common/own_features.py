"""The features that are a person's to look at: it is their turn, or they have news to read."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Case, Exists, Expression, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.lookups import GreaterThan

from reviews.models import Feature, Notification, Project, Reviewer, State, states
from reviews.models.prepared import counted, prepared
from reviews.views.common.access import Request
from reviews.workflow.people import notifications
from reviews.workflow.state import turns

PLAN_ORDER = ("project_id", "position", "pk")
_NEWS = (Notification.Kind.MENTION, Notification.Kind.REPLY)
# The session keeps the key of the feature whose news was read last under this name.
_OPENED_FOR_NEWS = "opened_for_news"


def own_features(user: User) -> dict[int, int]:
    """Return the features' keys, most pressing first, each with the key of its project."""
    in_order = sorted(_ranked(user.pk, user.is_superuser))
    # A key that comes twice keeps its first place.
    return {key: project_id for _, project_id, _, key in in_order}


def note_opened(request: Request, feature: Feature) -> None:
    """Mark what a person was told of a feature as read, and remember whether it had news."""
    if notifications.mark_read(request.user, feature).intersection(_NEWS):
        request.session[_OPENED_FOR_NEWS] = feature.pk


def next_after(request: Request, key: int) -> int | None:
    """Return the key of the person's feature that is below a given one, or else of their first."""
    keys = list(own_features(request.user))
    # One that had news stood at the top, and has moved down only since it was opened.
    had_news = request.session.pop(_OPENED_FOR_NEWS, None) == key
    below = keys[keys.index(key) + 1 :] if key in keys and not had_news else []
    return next((each for each in (*below, *keys) if each != key), None)


def unread_messages(user: User) -> dict[int, Notification]:
    """Return the latest mention or reply that a person has not read, by its feature's key."""
    return {message.feature_id: message for message in _unread_with_threads(user.pk)}


def _unread(user_id: int) -> QuerySet[Notification]:
    return Notification.objects.filter(user=user_id, read_at=None, kind__in=_NEWS)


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
