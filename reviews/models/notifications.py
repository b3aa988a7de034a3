"""What each person is told, and where."""

from django.conf import settings
from django.db import models

from reviews.messaging.services import Service, service_of
from reviews.models.features import Feature
from reviews.models.jobs import Job
from reviews.models.threads import Thread


class Notification(models.Model):
    class Kind(models.TextChoices):
        MENTION = "mention", "Somebody mentions you"
        REPLY = "reply", "Somebody replies in a thread that you wrote in"
        REVIEW_REQUEST = "review_request", "Your review is requested"
        # Their work was sent back or needs attention, or work that they reviewed has a new round.
        CAME_BACK = "came_back", "Your work is sent back, or work that you reviewed returns"
        APPROVED = "approved", "Your work has all its approvals"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notifications")
    kind = models.CharField(max_length=20, choices=Kind)
    feature = models.ForeignKey(Feature, models.CASCADE, related_name="notifications")
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+")
    # A whole sentence that says who did what, such as "Ann mentioned you in comment 2."
    text = models.TextField()
    # The start of what they wrote, if they wrote anything.
    words = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index("user", "read_at", "feature", name="unread_notifications")]

    def get_absolute_url(self) -> str:
        return (self.thread or self.feature).get_absolute_url()

    @property
    def is_read(self) -> bool:
        return self.read_at is not None


class NotificationAddress(models.Model):
    """Where a person gets their notifications outside the product."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # An apprise URL. It holds a password or a token, so no page, log or message may show it.
    url = models.TextField()
    # The kinds of notification that are sent there.
    kinds = models.JSONField(default=list)
    last_delivery = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="addresses")

    @property
    def service(self) -> Service | None:
        return service_of(self.url)
