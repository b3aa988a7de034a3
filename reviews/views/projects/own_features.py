"""The features that are a person's to look at: it is their turn, or they have news to read."""

from django.contrib.auth.models import User
from django.db.models import Case, Exists, OuterRef, QuerySet, When

from reviews.models import Feature, Notification, Project, Reviewer, State, states
from reviews.models.prepared import prepared
from reviews.workflow.state import turns

PLAN_ORDER = ("project_id", "position", "pk")


def own_features(user: User) -> dict[int, int]:
    """Return the features' keys, most pressing first, each with the key of its project."""
    return dict(_in_order(user.pk, user.is_superuser))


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
def _in_order(user_id: int, is_owner: bool) -> QuerySet[Feature, tuple[int, int]]:
    with_news = _unread(user_id).order_by().values("feature")
    with_turn = turns.features_for(user_id, is_owner).order_by().values("pk")
    # With OR in place of the union, or with `project__in`, the database would read every feature.
    projects = Project.objects.open_to(user_id, is_owner).reached()
    is_visible = Exists(projects.filter(pk=OuterRef("project")))
    features = Feature.objects.filter(is_visible, pk__in=with_turn.union(with_news))
    rank = Case(
        When(pk__in=with_news, then=0),
        When(state=State.CHANGES_REQUESTED, then=4),
        When(state__in=list(states.REMEDIES), then=1),
        When(Exists(Reviewer.objects.filter(user=user_id, feature=OuterRef("pk"))), then=2),
        default=3,
    )
    return features.order_by(rank, *PLAN_ORDER).values_list("pk", "project")
