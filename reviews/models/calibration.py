"""Samples, and what a rubric makes of them."""

from django.db import models
from django.urls import reverse

from reviews.evaluator.agreement import Agreement, Match
from reviews.models.decisions import Authored
from reviews.models.evaluations import Evaluation
from reviews.models.features import Round
from reviews.models.jobs import Job
from reviews.models.projects import Project
from reviews.models.rubrics import Rubric


class Sample(Authored):
    """A change whose right verdict a person has stated."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="samples")
    round = models.OneToOneField(Round, models.SET_NULL, null=True, related_name="sample")
    name = models.TextField()
    expect = models.CharField(max_length=4, choices=[("pass", "Good"), ("fail", "Bad")])
    problem = models.TextField(blank=True)
    held_out = models.BooleanField(default=False)
    # What its builder said of it.
    claim = models.CharField(max_length=4, default="pass")
    # With the feature's text, the notes and the trajectory as they were, and the original commits.
    frozen_case = models.JSONField()
    # Copies of the two commits that need no history, once a worker has made them.
    base = models.CharField(max_length=64, blank=True)
    head = models.CharField(max_length=64, blank=True)
    base_bundle = models.CharField(max_length=64, blank=True)
    head_bundle = models.CharField(max_length=64, blank=True)
    diff_chars = models.PositiveIntegerField(default=0)

    def get_absolute_url(self) -> str:
        return reverse("sample", args=[self.project.name, self.pk])


class Calibration(Authored):
    project = models.ForeignKey(Project, models.CASCADE, related_name="calibrations")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="calibrations")
    judge_model = models.CharField(max_length=200)
    # How often the judge is asked about each sample.
    draws = models.PositiveSmallIntegerField(default=1)
    sample_ids = models.JSONField()
    # Hashes of all that decides its verdicts, and of what decides the judge's part in them.
    setting = models.CharField(max_length=16)
    judge_setting = models.CharField(max_length=16)
    # A hash of the project's commands.
    recipe = models.CharField(max_length=16)
    # A hash of the judge's model and instructions, set once the judge has answered.
    judge = models.CharField(max_length=16, blank=True)
    # The calibration of the live rubric on the same samples, unless this is that one.
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="rivals")
    # The sample that a new line is meant to catch.
    target_sample = models.ForeignKey(Sample, models.SET_NULL, null=True, related_name="+")
    # Make the rubric live, unless it does worse than the baseline.
    publishes = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # The most that its job may spend.
    budget = models.DecimalField(max_digits=14, decimal_places=6)
    # What the judge's answers cost, whenever they were paid for.
    dollars = models.DecimalField(max_digits=14, decimal_places=6, default=0)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        is_named = self.judge or self.judge_model != self.rubric.model
        return f"{self.rubric}, judged by {self.judge_model}" if is_named else str(self.rubric)

    def get_absolute_url(self) -> str:
        return reverse("calibration", args=[self.project.name, self.pk])

    def agreement(self, held_out: bool | None = None) -> Agreement:
        outcomes = self.outcomes.filter(draw=1)
        if held_out is not None:
            outcomes = outcomes.filter(sample__held_out=held_out)
        return Agreement.of(outcomes.values_list("sample__expect", "verdict"))

    @property
    def is_complete(self) -> bool:
        return all(each.finished_at for each in (self, self.baseline) if each)

    def samples_worse_than(self, other: "Calibration") -> set[int]:
        """Return the samples on which this one's verdict is further from right than the other's."""
        own, theirs = self._merits(), other._merits()
        return {sample for sample, merit in theirs.items() if own.get(sample, 0) < merit}

    def _merits(self) -> dict[int, int]:
        outcomes = self.outcomes.filter(draw=1).values_list("sample", "sample__expect", "verdict")
        merits = {Match.AGREED: 2, Match.TO_CONFIRM: 1}
        return {pk: merits.get(Match.of(expect, verdict), 0) for pk, expect, verdict in outcomes}


class Outcome(models.Model):
    """One sample in one calibration, with all that the grid shows of it."""

    calibration = models.ForeignKey(Calibration, models.CASCADE, related_name="outcomes")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="outcomes")
    draw = models.PositiveSmallIntegerField(default=1)
    evaluation = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="+")
    # A verdict, or "confirm" for one that lacks only a person's confirmations.
    verdict = models.CharField(max_length=10)
    statuses = models.JSONField(default=dict)
    dollars = models.DecimalField(max_digits=14, decimal_places=6, default=0)
    # What failed or stood in the way, and what the judge said.
    reasons = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint("calibration", "sample", "draw", name="one_outcome")]
