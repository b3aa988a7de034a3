"""What each person is told."""

from django.conf import settings
from django.db import models

from reviews.models.features import Feature
from reviews.models.threads import Thread


class Notification(models.Model):
    class Kind(models.TextChoices):
        MENTION = "mention"
        REPLY = "reply"
        REVIEW_REQUEST = "review_request"
        # Their work was sent back or needs attention, or work that they reviewed has a new round.
        CAME_BACK = "came_back"
        # Their work has all the approvals that it needs.
        APPROVED = "approved"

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
