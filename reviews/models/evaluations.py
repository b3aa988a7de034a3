import json
from functools import cached_property

from django.db import models

from reviews.evaluator.case import Case
from reviews.evaluator.report import Report
from reviews.evidence import JudgeReview, Reproduction
from reviews.models.features import Round
from reviews.models.projects import Project
from reviews.models.rubrics import Rubric
from reviews.models.store import Blob, from_json
from reviews.values import (
    TO_CONFIRM,
    Covered,
    Finding,
    Level,
    Line,
    ReportedTest,
    Result,
    Side,
    Status,
)


class Evaluation(models.Model):
    class Purpose(models.TextChoices):
        # A failure goes back to the generator.
        LOOP = "loop"
        # Whatever comes out goes to a person.
        REVIEW = "review"
        # The command lines again, on a tree that is about to land.
        MERGE = "merge"
        REVERT = "revert"
        # An old round under today's rubric. Nothing follows from it.
        HINDSIGHT = "hindsight"
        SAMPLE = "sample"
        # All of a run's features together.
        FINAL = "final"

    project = models.ForeignKey(Project, models.CASCADE, related_name="evaluations")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="evaluations")
    rubric = models.ForeignKey(Rubric, models.RESTRICT, null=True, related_name="+")
    purpose = models.CharField(max_length=10, choices=Purpose)
    frozen_case = models.JSONField()
    # Run every line, even where an earlier result would do.
    rerun_all = models.BooleanField(default=False)
    # Which lines get a result and which do not, once a worker has looked.
    line_keys = models.JSONField(default=list)
    not_checked = models.JSONField(default=list)
    # The verdict is empty until the evaluation has finished.
    verdict = models.CharField(max_length=10, blank=True)
    # It leaves nothing for the generator or the harness to do: the rest is up to a person.
    awaits_person_only = models.BooleanField(default=False)
    # How many changes wait for a confirmation, if nothing else keeps it from a pass.
    to_confirm = models.PositiveIntegerField(default=0)
    first_to_confirm = models.TextField(blank=True)
    # What the verdict rests on: which commands ran, and whether a judge read the change.
    basis = models.TextField(blank=True)
    fix_first = models.TextField(blank=True)
    score = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    @cached_property
    def case(self) -> Case:
        return from_json(Case, self.frozen_case)

    @property
    def standing(self) -> str:
        """The verdict, except that one which lacks only confirmations has a name of its own."""
        return TO_CONFIRM if self.to_confirm else self.verdict

    @property
    def lines(self) -> list[Line]:
        return [line for line in self.case.lines if line.key in self.line_keys]

    def report(self) -> Report:
        stored = {row.key: row.value() for row in self.results.prefetch_related("findings")}
        results = [(line, stored[line.key]) for line in self.lines if line.key in stored]
        return Report(results, self.not_checked, self.case.notes, self.case.waived, self.basis)


class LineResult(models.Model):
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results")
    key = models.CharField(max_length=100)
    checker = models.CharField(max_length=100)
    status = models.CharField(max_length=10)
    reason = models.TextField()
    score = models.PositiveSmallIntegerField(null=True)
    seconds = models.FloatField()
    log_key = models.CharField(max_length=64, blank=True)
    remarks = models.JSONField(default=list)
    figures = models.JSONField(default=dict)
    # For each changed file that a coverage report has, the lines that the tests ran and missed.
    coverage = models.JSONField(default=dict)
    tests_key = models.CharField(max_length=64, blank=True)
    # Each screenshot's caption, and the key of its blob.
    pictures = models.JSONField(default=list)
    # What the judge said of the change as a whole, as a `JudgeReview`.
    review = models.JSONField(null=True)
    inputs = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("evaluation", "key", name="one_result_a_line")]
        # Insights can tell a result's checker and status from this index, without its row.
        indexes = [models.Index("evaluation", "key", "checker", "status", name="results_to_count")]

    def log(self) -> str:
        return Blob.read(self.log_key).decode() if self.log_key else ""

    def tests(self) -> tuple[ReportedTest, ...]:
        stored = json.loads(Blob.read(self.tests_key)) if self.tests_key else []
        return from_json(tuple[ReportedTest, ...], stored)

    @property
    def judge_review(self) -> JudgeReview | None:
        return from_json(JudgeReview, self.review) if self.review else None

    def value(self) -> Result:
        """Return this row as a `Result`. Its tests are left out, because they are large."""
        findings = tuple(finding.value() for finding in self.findings.all())
        return Result(
            Status(self.status), self.reason, findings, self.log(), self.score, self.seconds,
            remarks=tuple(self.remarks), figures=self.figures,
            coverage=from_json(dict[str, Covered], self.coverage), review=self.judge_review,
        )  # fmt: skip


class LineFinding(models.Model):
    result = models.ForeignKey(LineResult, models.CASCADE, related_name="findings")
    fingerprint = models.CharField(max_length=64)
    message = models.TextField()
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)
    side = models.CharField(max_length=3)
    quote = models.TextField(blank=True)
    digest = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    topic = models.TextField(blank=True)
    level = models.CharField(max_length=10, default=Level.FAULT.value)
    cause = models.CharField(max_length=64, blank=True)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    reproduction = models.JSONField(null=True)
    second_look = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def value(self) -> Finding:
        return Finding(
            self.message,
            self.path,
            self.line,
            Side(self.side),
            self.quote,
            self.digest,
            self.detail,
            self.topic,
            Level(self.level),
            self.cause,
            self.before,
            self.after,
            from_json(Reproduction, self.reproduction) if self.reproduction else None,
            self.second_look,
        )


class ResultSummary(models.Model):
    """How each line of an evaluation came out. Rounds that came out alike share one row.

    Insights counts rounds by their summaries, since there are ten times as many results.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rubric = models.ForeignKey(Rubric, models.RESTRICT, null=True, related_name="+")
    # Each line that has a say in the verdict, as its key, its checker and its status.
    lines = models.JSONField()

    @classmethod
    def of(cls, evaluation: Evaluation, report: Report) -> "ResultSummary":
        """Return the stored summary of a report, which is created if there is none yet."""
        lines = sorted([line.key, line.checker, result.status] for line, result in report.deciding)
        fields = {"project_id": evaluation.project_id, "rubric_id": evaluation.rubric_id}
        same = cls.objects.filter(**fields, lines=lines).first()
        return same or cls.objects.create(**fields, lines=lines)


class StoredRun(models.Model):
    """A cached result of a command on a tree, found by a hash of all that went into it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    inputs = models.CharField(max_length=64)
    run_key = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint("project", "inputs", name="one_run_for_inputs")]
