from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.urls import reverse

from reviews import limits
from reviews.models.projects import Project
from reviews.values import FeatureText, ToolCall

# Any other owner is a person.
AGENT_OWNERS = ("", "agent", "ai", "generator", "claude", "harness")


class State(models.TextChoices):
    """In the order in which pages list them."""

    NEEDS_ATTENTION = "needs_attention", "Needs attention"
    IN_REVIEW = "in_review", "In review"
    BUILDING = "building"
    EVALUATING = "evaluating"
    APPROVED = "approved"
    MERGING = "merging"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"
    PLANNED = "planned"
    MERGED = "merged"
    CLOSED = "closed"


class Remedy(models.TextChoices):
    """The button on a feature that needs attention."""

    BUILD = "build", "Have the generator go on"
    EVALUATE = "evaluate", "Evaluate again"
    MERGE = "merge", "Try the merge again"
    # Such a feature stays merged, since the target still has it.
    REVERT = "revert", "Try the revert again"


class Feature(models.Model):
    class Source(models.TextChoices):
        PLAN = "plan"
        FORM = "form"
        BRANCH = "branch"
        # What a final review found.
        REVIEW = "review"
        REPLAY = "replay"

    project = models.ForeignKey(Project, models.CASCADE, related_name="features")
    # The id that people use. The primary key is the permanent one.
    ident = models.CharField(max_length=limits.ID_CHARS)
    source = models.CharField(max_length=10, choices=Source)
    position = models.PositiveIntegerField(default=0)
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    steps = models.JSONField(default=list)
    files = models.JSONField(default=list)
    dependencies = models.JSONField(default=list)
    owner = models.TextField(blank=True)
    max_rounds = models.PositiveIntegerField(null=True)

    state = models.CharField(max_length=20, choices=State, default=State.PLANNED, db_index=True)
    # Why it is in that state, where that needs saying.
    reason = models.TextField(blank=True)
    remedy = models.CharField(max_length=10, choices=Remedy, blank=True, db_index=True)
    changed_at = models.DateTimeField(auto_now=True)
    # The one job that may move it on.
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    # The round that decisions must name: the latest, or the best once the cap is reached.
    current = models.ForeignKey("Round", models.SET_NULL, null=True, related_name="+")
    # Rounds up to this number no longer count towards the cap.
    counted_after = models.PositiveIntegerField(default=0)
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="features")
    # The keys of features that it conflicted with, and is built on for that reason.
    follows = models.JSONField(default=list)
    # The merged round that it builds again, from the same base.
    replays = models.ForeignKey("Round", models.CASCADE, null=True, related_name="+")
    # It is built when its turn comes.
    wanted = models.BooleanField(default=False)
    removed_from_plan = models.BooleanField(default=False)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint("project", "ident", name="one_feature_an_id")]
        # Pages count and list features from this.
        indexes = [
            models.Index("project", "state", "position", "id", "replays", name="features_listed")
        ]

    def __str__(self) -> str:
        return self.ident

    def get_absolute_url(self) -> str:
        return reverse("feature", args=[self.project.name, self.pk])

    @property
    def text(self) -> FeatureText:
        return FeatureText(
            self.ident, self.description, self.title, tuple(self.steps), tuple(self.files)
        )

    @property
    def round_cap(self) -> int:
        return self.max_rounds or self.project.max_rounds

    @property
    def next_round_number(self) -> int:
        return self.rounds.count() + 1

    @property
    def is_human_owned(self) -> bool:
        return self.owner.lower() not in AGENT_OWNERS

    @property
    def is_landing(self) -> bool:
        return self.state in (State.APPROVED, State.MERGING)

    @property
    def news(self) -> str:
        """What it waits for, or why it is in its state."""
        if self.job is None or self.reason:
            return self.reason
        is_going = self.state == State.MERGED
        return f"{'It is being reverted. ' * is_going}{self.job.message}".strip()

    @property
    def is_over(self) -> bool:
        return self.state in (State.MERGED, State.CLOSED)


class Decision(models.TextChoices):
    MERGED = "merged"
    SENT_BACK = "sent_back"


class Round(models.Model):
    class Maker(models.TextChoices):
        MODEL = "model"
        COMMAND = "command"
        BRANCH = "branch"
        # A reviewer dropped part of an earlier round.
        PERSON = "person"
        # An earlier round, moved onto what it builds on as that is now.
        MOVE = "move"

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    base = models.CharField(max_length=64)
    head = models.CharField(max_length=64)
    bundle_key = models.CharField(max_length=64)
    notes = models.TextField(blank=True)
    maker = models.CharField(max_length=10, choices=Maker)
    # The model's id, the command, the branch, or what a person did.
    maker_name = models.TextField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # The number of the round that it goes on from, or 0.
    earlier = models.PositiveIntegerField(default=0)
    # The unmerged rounds that it is built on, each as its feature's key and its number.
    parents = models.JSONField(default=list)
    # The files that a person took out whole.
    dropped = models.JSONField(default=list)
    # For submitted work: its branch, and where that stood.
    branch = models.TextField(blank=True)
    branch_tip = models.CharField(max_length=64, blank=True)
    # Why its builder did not get to the end. Such a round is kept, but not counted.
    unfinished = models.TextField(blank=True)
    # What it wrote down for a fresh context, if it did.
    handoff = models.TextField(blank=True)
    # The model's tool calls in this round.
    tool_calls = models.JSONField(default=list)
    # Its newest evaluation, leaving aside those of merged trees.
    evaluation = models.ForeignKey("Evaluation", models.SET_NULL, null=True, related_name="+")
    # The first to give a pass or a fail, and that verdict before any waiver. Until there is one,
    # it is the latest incomplete evaluation, and the verdict is empty.
    first_evaluation = models.ForeignKey("Evaluation", models.SET_NULL, null=True, related_name="+")
    first_verdict = models.CharField(max_length=10, blank=True)
    # What a person made of it in the end.
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    # The files in which it conflicts with the target, when that was last at `compared_with`.
    conflicts = models.JSONField(default=list)
    compared_with = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("feature", "number", name="one_round_a_number")]
        # Insights counts rounds from this alone.
        indexes = [
            models.Index(
                "feature", "created_at", "number", "first_verdict", "decision", "first_evaluation",
                name="rounds_to_count",
            )
        ]  # fmt: skip

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.feature.project.name, self.feature_id, self.number])

    @property
    def is_submitted(self) -> bool:
        return bool(self.branch)

    @property
    def trajectory(self) -> tuple[ToolCall, ...] | None:
        """Of this round and those before it, whose work it holds."""
        if self.is_submitted or self.maker == Round.Maker.COMMAND:
            return None
        rounds = self.feature.rounds.filter(number__lte=self.number)
        recorded = rounds.values_list("tool_calls", flat=True)
        return tuple(ToolCall(**call) for calls in recorded for call in calls)

    def drops_among(self, rounds: Iterable["Round"]) -> list["Round"]:
        """Those on the way to this round. Going back to an earlier round undoes the later ones."""
        by_number, drops = {round.number: round for round in rounds}, []
        round: Round | None = self
        while round:
            drops += [round] * (round.maker == Round.Maker.PERSON)
            round = by_number.get(round.earlier)
        return drops[::-1]

    @property
    def known_conflicts(self) -> list[str]:
        """With the target as it was last seen."""
        return self.conflicts if self.compared_with == self.feature.project.tip else []

    @property
    def verdict(self) -> str:
        return self.evaluation.verdict if self.evaluation else ""
