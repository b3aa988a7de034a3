"""Plans, the runs that build them, and what is agreed for each feature."""

from decimal import Decimal
from functools import cached_property

from django.db import models
from django.urls import reverse

from reviews.formats.plan_writing import DraftPlan
from reviews.models.decisions import Landing
from reviews.models.evaluations import Evaluation
from reviews.models.features import Feature
from reviews.models.jobs import Job
from reviews.models.prepared import prepared
from reviews.models.projects import Mode, Project
from reviews.models.states import State
from reviews.models.store import from_json
from reviews.values import Terms


class Run(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        STOPPED = "stopped"

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    # Why it is paused, or how it ended.
    reason = models.TextField(blank=True)
    budget = models.DecimalField(max_digits=10, decimal_places=2, null=True)
    # Set while it is paused because a budget has run out. It goes on once that is raised.
    out_of_budget_since = models.DateTimeField(null=True)
    # Only a replay has these, in place of the project's.
    generator_model = models.CharField(max_length=200, blank=True)
    mode = models.CharField(max_length=10, choices=Mode, blank=True)
    # The latest final review.
    review = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{'Replay' if self.is_replay else 'Run'} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.name, self.pk])

    @property
    def is_replay(self) -> bool:
        return bool(self.mode)

    @property
    def is_open(self) -> bool:
        return self.status in (Run.Status.RUNNING, Run.Status.PAUSED)

    @property
    def budget_text(self) -> str:
        return "none" if self.budget is None else f"{self.budget:.2f}"

    @property
    def review_is_stale(self) -> bool:
        if self.review is None:
            return False
        since = self.review.created_at
        closed = models.Q(state=State.CLOSED, changed_at__gt=since)
        return self.features.filter(models.Q(rounds__created_at__gt=since) | closed).exists()

    def spent(self) -> Decimal:
        return Decimal(self.jobs.aggregate(all=models.Sum("dollars", default=0))["all"])


class Draft(Landing):
    """A plan that nobody has approved yet, or the record of one that somebody did."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="drafts")
    goal = models.TextField()
    stack = models.TextField(blank=True)
    budget = models.DecimalField(max_digits=10, decimal_places=2, null=True)
    # The feature whose place its features take.
    splits = models.ForeignKey(Feature, models.SET_NULL, null=True, related_name="+")
    frozen_plan = models.JSONField(null=True)
    # The project's commands as the plan's author or last editor saw them. Comparing these with the
    # project's tells a command that the plan changes from one that was changed in the settings.
    commands_seen = models.JSONField(default=dict)
    # Counts its changes, so that an edit or an approval names what it saw.
    revision = models.PositiveIntegerField(default=0)
    # The job in which the planner drafts it, or in which it is committed.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="drafts")

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.project.name, self.pk])

    @cached_property
    def plan(self) -> DraftPlan | None:
        return from_json(DraftPlan, self.frozen_plan) if self.frozen_plan else None


class Contract(models.Model):
    """A contract that the generator proposed. The last one for a feature's text is frozen."""

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="contracts")
    # A hash of the feature's text.
    asked = models.CharField(max_length=16)
    frozen_terms = models.JSONField()
    # What the generator wrote down for itself, for when it builds the feature.
    learned = models.TextField(blank=True)
    # Empty if the evaluator accepted it.
    objection = models.TextField(blank=True)
    is_frozen = models.BooleanField()

    class Meta:
        ordering = ["pk"]

    @classmethod
    def proposed_for(cls, feature: Feature) -> "models.QuerySet[Contract]":
        return feature.contracts.filter(asked=feature.text.key)

    @classmethod
    def of(cls, feature: Feature) -> "Contract | None":
        """Return the contract that was agreed for the feature's text as it is now."""
        return next(iter(_last_frozen(feature.pk, feature.text.key)), None)

    @cached_property
    def terms(self) -> Terms:
        return from_json(Terms, self.frozen_terms)


@prepared
def _last_frozen(feature_id: int, asked: str) -> models.QuerySet[Contract]:
    return Contract.objects.filter(feature=feature_id, asked=asked, is_frozen=True).reverse()[:1]
