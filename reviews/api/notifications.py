"""The operations on what the token's owner has been told."""

from datetime import datetime

from django.db.models import QuerySet
from ninja import Router
from pydantic import BaseModel, Field

from reviews import limits, models
from reviews.api.common import Limit, Page, page_of, projects_of
from reviews.views.common.access import Request
from reviews.workflow.people import links, notifications

router = Router()


class Notification(BaseModel):
    key: int
    kind: models.Notification.Kind
    project: str
    feature_key: int
    thread: int | None = Field(description="The number of the thread that it is about")
    text: str = Field(description="A sentence that says who did what")
    words: str = Field(description="The start of what they wrote")
    url: str
    at: datetime
    is_read: bool

    @classmethod
    def of(cls, notification: models.Notification) -> "Notification":
        return cls(
            key=notification.pk,
            kind=models.Notification.Kind(notification.kind),
            project=notification.feature.project.name,
            feature_key=notification.feature_id,
            thread=notification.thread.number if notification.thread else None,
            text=notification.text,
            words=notification.words,
            url=links.link(notification),
            at=notification.created_at,
            is_read=notification.is_read,
        )


class Notifications(BaseModel):
    items: list[Notification]
    after: int | None = Field(description="Pass it back for the next page. Null on the last")


class NotificationsToMark(BaseModel):
    keys: list[int] | None = Field(
        None, max_length=limits.API_PAGE_ITEMS, description="Leave it out to mark them all"
    )


class UnreadCount(BaseModel):
    unread: int = Field(description="How many are still unread")


def _own(request: Request) -> QuerySet[models.Notification]:
    return notifications.of(request.user, projects_of(request))


@router.get("/notifications", response=Notifications)
def list_notifications(
    request: Request, unread: bool = False, after: int = 0, limit: Limit = limits.PAGE_ITEMS
) -> Page:
    """What you have been told, oldest first. With `unread=true`, only what you have not read."""
    rows = _own(request).prefetch_related("feature__project", "thread__round__feature__project")
    return page_of(rows.filter(read_at=None) if unread else rows, Notification.of, after, limit)


@router.post("/notifications/read", response=UnreadCount)
def mark_notifications_read(request: Request, given: NotificationsToMark) -> UnreadCount:
    """Mark some of your notifications as read, or all of them."""
    own = _own(request)
    notifications.mark_each_read(own if given.keys is None else own.filter(pk__in=given.keys))
    return UnreadCount(unread=own.filter(read_at=None).count())
