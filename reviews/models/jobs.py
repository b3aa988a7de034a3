"""Background work, and what it said and spent."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviews.models.features import Feature
from reviews.models.projects import Project


class Step(models.TextChoices):
    FETCH = "fetch"
    SUBMIT = "submit"
    TRY_COMMANDS = "trial"
    PLAN = "plan"
    COMMIT_PLAN = "adopt"
    BUILD = "build"
    MOVE = "move"
    RENDER = "render"
    FOLLOW_THREADS = "follow"
    ANSWER_QUESTION = "question"
    EVALUATE = "evaluate"
    ADD_NOTES = "notes"
    COMPARE_PAGES = "screens"
    FINAL_REVIEW = "final"
    PREVIEW = "preview"
    SAMPLE = "sample"
    DRAFT_LINE = "draft"
    CALIBRATE = "calibrate"
    DROP = "drop"
    APPLY_SUGGESTIONS = "apply"
    TAKE_PULL = "pull"
    REPORT_TO_HOST = "report"
    MERGE = "merge"
    REVERT = "revert"
    NOTIFY = "notify"
    DELIVER = "deliver"

    @property
    def queue(self) -> str:
        """Slow steps have queues of their own, so that they never hold up a diff or a merge."""
        if self in (
            Step.PLAN,
            Step.BUILD,
            Step.ADD_NOTES,
            Step.ANSWER_QUESTION,
            Step.COMPARE_PAGES,
            Step.FINAL_REVIEW,
            Step.PREVIEW,
            Step.DRAFT_LINE,
            Step.CALIBRATE,
        ):
            return "agents"
        return "checks" if self in (Step.EVALUATE, Step.TRY_COMMANDS) else "quick"

    @property
    def noun(self) -> str:
        """What a message calls a job of this kind, after "the"."""
        return _NOUNS.get(self, self.label.lower())


_NOUNS = {
    Step.SUBMIT: "submission",
    Step.TRY_COMMANDS: "trial of the commands",
    Step.COMMIT_PLAN: "commit of a plan",
    Step.TAKE_PULL: "reading of a pull request",
    Step.REPORT_TO_HOST: "report to the code host",
    Step.MOVE: "move to a new base",
    Step.RENDER: "rendering of a diff",
    Step.FOLLOW_THREADS: "placing of threads",
    Step.ANSWER_QUESTION: "judge's answer to a question",
    Step.APPLY_SUGGESTIONS: "applying of suggestions",
    Step.EVALUATE: "evaluation",
    Step.ADD_NOTES: "check of the lines that only note",
    Step.COMPARE_PAGES: "comparison of pages",
    Step.DRAFT_LINE: "drafting of a rubric line",
    Step.CALIBRATE: "calibration",
    Step.NOTIFY: "delivery to the webhook",
    Step.DELIVER: "delivery of a notification",
}


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> "JobQuerySet":
        return self.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        # It waits for something outside, such as a code host, and looks again when it is due.
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    feature = models.ForeignKey(Feature, models.CASCADE, null=True, related_name="jobs")
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="jobs")
    step = models.CharField(max_length=10, choices=Step)
    arguments = models.JSONField(default=dict)
    # The round that it builds or works on.
    round_number = models.PositiveIntegerField(null=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    # How it ended, for a person to read.
    message = models.TextField(blank=True)
    stop_requested = models.BooleanField(default=False)
    pause_requested = models.BooleanField(default=False)

    # Of the jobs that share a lock, one runs at a time.
    lock = models.CharField(max_length=50, blank=True)
    lease = models.UUIDField(null=True)
    # When the lease runs out or, while it is queued or waits, when its message is next sent.
    due_at = models.DateTimeField(default=timezone.now)
    claims = models.PositiveIntegerField(default=0)
    messages_sent = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    seconds = models.FloatField(default=0)
    # The sum of its charges, of which there are too many to add up for a page.
    dollars = models.DecimalField(max_digits=14, decimal_places=6, default=0)
    # What its next model call could cost, while it is paused because no budget covers that.
    dollars_needed = models.DecimalField(max_digits=14, decimal_places=6, default=0)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"],
                condition=models.Q(status="running") & ~models.Q(lock=""),
                name="one_running_job_a_lock",
            )
        ]
        # Pages need these at every poll, and the table only grows.
        indexes = [
            models.Index("project", "status", name="jobs_by_status"),
            models.Index("project", "dollars", name="jobs_to_add_up"),
            # Insights can add up a period's jobs from this index without reading the table.
            models.Index(
                "project", "step", "round_number", "feature", "created_at", "dollars", "seconds",
                name="jobs_by_step",
            ),
        ]  # fmt: skip

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.project.name, self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in (Job.Status.QUEUED, Job.Status.RUNNING)

    @property
    def is_under_way(self) -> bool:
        return self.is_active or self.status == Job.Status.WAITING


class Upload(models.Model):
    """A git pack of commits that were never pushed. It is kept until its job has ended."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    pack = models.BinaryField()


class Entry(models.Model):
    """One step of a job's transcript."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="entries")
    speaker = models.CharField(max_length=10)
    title = models.TextField(blank=True)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]


class Charge(models.Model):
    """One model call. It is written before the call, at the most that the call could cost."""

    class Role(models.TextChoices):
        PLANNER = "planner"
        GENERATOR = "generator"
        JUDGE = "judge"

    job = models.ForeignKey(Job, models.CASCADE, related_name="charges")
    feature = models.ForeignKey(Feature, models.CASCADE, null=True, related_name="charges")
    round_number = models.PositiveIntegerField(null=True)
    role = models.CharField(max_length=10, choices=Role)
    model = models.CharField(max_length=200)
    dollars = models.DecimalField(max_digits=14, decimal_places=6)
    estimated = models.BooleanField(default=True)
    input_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    cache_read_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
