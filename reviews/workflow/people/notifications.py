"""Telling people of what concerns them."""

from collections.abc import Iterable
from textwrap import shorten

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from reviews.models import Feature, Notification, Project, Thread
from reviews.models.prepared import counted, prepared
from reviews.text import storable
from reviews.workflow.people import addresses, history, team

_WORDS_CHARS = 300


def send(
    people: Iterable[User],
    kind: Notification.Kind,
    feature: Feature,
    text: str,
    *,
    by: User | None = None,
    words: str = "",
    thread: Thread | None = None,
) -> None:
    """Tell those who have a role in the project. Call it in the transaction of the change.

    The person who did it is not told, unless it was done with their token, as by their agent.
    """
    knows_already = None if history.token_of(by) else by
    if not (keys := {person.pk for person in people if person != knows_already}):
        return
    for person in team.people_of(feature.project_id).filter(pk__in=keys):
        notification = person.notifications.create(
            kind=kind,
            feature=feature,
            thread=thread,
            text=storable(text),
            words=shorten(words, _WORDS_CHARS, placeholder="…"),
        )
        # A builder's or a judge's words may quote what a command printed, which may hold secrets.
        addresses.forward(notification, with_words=by is not None)


def of(user: User, projects: QuerySet[Project]) -> QuerySet[Notification]:
    """Return what a person has been told about these projects."""
    return user.notifications.filter(feature__project__in=projects)


def unread_count(user: User) -> int:
    return _unread_count(user.pk, user.is_superuser)[0]


def mark_read(user: User, feature: Feature) -> set[str]:
    """Note that a person has seen all that they were told of a feature, and return its kinds."""
    if unread := dict(_unread_kinds(user.pk, feature.pk)):  # Otherwise every look would be a write.
        mark_each_read(user.notifications.filter(pk__in=list(unread)))
    return set(unread.values())


def mark_each_read(notifications: QuerySet[Notification]) -> None:
    notifications.filter(read_at=None).update(read_at=timezone.now())


@prepared
def _unread_count(user_id: int, is_owner: bool) -> QuerySet[Notification, int]:
    projects = Project.objects.open_to(user_id, is_owner).reached()
    unread = Notification.objects.filter(user=user_id, read_at=None)
    return counted(unread.filter(feature__project__in=projects))


@prepared
def _unread_kinds(user_id: int, feature_id: int) -> QuerySet[Notification, tuple[int, str]]:
    unread = Notification.objects.filter(user=user_id, feature=feature_id, read_at=None)
    return unread.values_list("pk", "kind")
