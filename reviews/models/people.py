"""What people said."""

from django.conf import settings
from django.db import models

from reviews.models.evaluations import Evaluation
from reviews.models.features import Feature, Round
from reviews.values import Finding, Side


class Statement(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["pk"]


class Flag(Statement):
    """On a line, on a file (no line), or on the whole round (no path)."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="flags")
    text = models.TextField()
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)
    side = models.CharField(max_length=3, default=Side.NEW.value)
    # The line as it read, since later rounds renumber it.
    quote = models.TextField(blank=True)
    closed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    closed_at = models.DateTimeField(null=True)

    @classmethod
    def open_on(cls, feature: Feature) -> "models.QuerySet[Flag]":
        return cls.objects.filter(round__feature=feature, closed_at=None)

    def value(self) -> Finding:
        return Finding(self.text, self.path, self.line, Side(self.side), self.quote)


class Advice(Statement):
    """Said to the generator, and part of each of its later tasks for the feature."""

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="advice")
    # Why the work had stopped: the generator's question, say.
    about = models.TextField(blank=True)
    text = models.TextField()


class Waiver(Statement):
    """Holds in every round of the feature that has the same finding."""

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="waivers")
    line_key = models.CharField(max_length=100)
    fingerprint = models.CharField(max_length=64)
    reason = models.TextField()

    class Meta(Statement.Meta):
        constraints = [
            models.UniqueConstraint(
                "feature", "line_key", "fingerprint", name="one_waiver_a_finding"
            )
        ]


class Answer(Statement):
    """A person's result for a line that is theirs to check. The newest one counts."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="answers")
    line_key = models.CharField(max_length=100)
    line_text = models.TextField()
    holds = models.BooleanField()


class Approval(Statement):
    """A decision to merge a round, on the strength of one evaluation."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="approvals")
    evaluation = models.ForeignKey(Evaluation, models.RESTRICT, related_name="+")
    # The reason for merging without a pass.
    anyway = models.TextField(blank=True)
    # Stored before the branch moves, so that a retry can see whether it landed.
    commit = models.CharField(max_length=64, blank=True)
    landed_at = models.DateTimeField(null=True)
