"""Rendered diffs, and how far each reader has got through them."""

from functools import cached_property

from django.conf import settings
from django.db import models

from reviews.diffs.files import ShownFile
from reviews.models.features import Feature, Round


class Diff(models.Model):
    """A cache: it can be rendered again from its round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="diffs")
    # The number of the round that it is compared with, or 0 for its own base.
    since = models.PositiveIntegerField(default=0)
    version = models.PositiveIntegerField()
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    # None until it is rendered. Past a limit, there are more files than are shown.
    file_count = models.PositiveIntegerField(null=True)
    shown = models.JSONField(default=list)
    # Where the other round did not fit on this one's base, and so holds conflict markers.
    conflicts = models.JSONField(default=list)
    # The blob that holds a whole change as git prints it. It is empty if that is too large.
    patch_key = models.CharField(max_length=64, blank=True)
    # The latest commits of a submitted branch, oldest first, and how many it has in all.
    commits = models.JSONField(default=list)
    commit_count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("round", "since", "version", name="one_diff")]

    @cached_property
    def files(self) -> list[ShownFile]:
        return [ShownFile(**fields) for fields in self.shown]

    def file(self, key: str) -> ShownFile | None:
        return next((ShownFile(**fields) for fields in self.shown if fields["key"] == key), None)


class Viewed(models.Model):
    """A person's Viewed mark on a file. It holds in any round in which the file is the same."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    feature = models.ForeignKey(Feature, models.CASCADE, related_name="viewed")
    file_key = models.CharField(max_length=10)
    digest = models.CharField(max_length=16)

    class Meta:
        constraints = [
            models.UniqueConstraint("feature", "user", "file_key", "digest", name="one_viewed_mark")
        ]


class Reviewed(models.Model):
    """A person has sent this round back, or viewed all of it. Their next look starts from it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    round = models.ForeignKey(Round, models.CASCADE, related_name="reviewed")

    class Meta:
        constraints = [models.UniqueConstraint("round", "user", name="one_reviewed_mark")]
