"""The versions and drafts of a project's rubric."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from reviews.models.prepared import prepared
from reviews.models.store import from_json
from reviews.values import Line, RubricText


class Rubric(models.Model):
    """One version or draft of a project's rubric. What it says never changes."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="rubrics")
    # None for a draft.
    version = models.PositiveIntegerField(null=True)
    # Counts the project's drafts, so that people can tell them apart. None for a version.
    draft_number = models.PositiveIntegerField(null=True)
    # For a draft: the later draft or the version that was made from it.
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # A discarded draft keeps its row, because its calibrations still refer to it.
    is_discarded = models.BooleanField(default=False)
    # The version from which it was edited.
    based_on = models.PositiveIntegerField(default=0)
    # How it differs from that, in a few words.
    summary = models.TextField(blank=True)
    frozen_lines = models.JSONField()
    instructions = models.TextField(blank=True)
    judge_model = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint("project", "version", name="one_rubric_a_version")]

    def __str__(self) -> str:
        return f"Version {self.version}" if self.version else f"Draft {self.draft_number}"

    def get_absolute_url(self) -> str:
        if self.version is None:
            return f"{reverse('rubric', args=[self.project.name])}?draft={self.pk}"
        return reverse("rubric-version", args=[self.project.name, self.version])

    @cached_property
    def successor(self) -> "Rubric | None":
        """The last of the drafts and versions that were made from this draft, one from another."""
        successor = self.replaced_by
        while successor and successor.replaced_by:
            successor = successor.replaced_by
        return successor

    @property
    def saved_as(self) -> "Rubric | None":
        """The version that this draft became, if it has gone live."""
        return self.successor if self.successor and self.successor.version else None

    @property
    def is_closed(self) -> bool:
        """Whether this is a draft that has gone live or been discarded."""
        return self.is_discarded or self.saved_as is not None

    @property
    def is_outdated_draft(self) -> bool:
        """Whether this is a draft, and a version has been saved since it was made."""
        return self.version is None and self.based_on != self.project.rubric.version

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        return from_json(tuple[Line, ...], self.frozen_lines)

    @property
    def text(self) -> RubricText:
        return RubricText(self.lines, self.instructions, self.judge_model)

    @property
    def model(self) -> str:
        return self.judge_model or self.project.judge_model


@prepared
def latest_version(project_id: int) -> models.QuerySet[Rubric]:
    versions = Rubric.objects.filter(project=project_id).exclude(version=None)
    return versions.order_by("-version")[:1]
