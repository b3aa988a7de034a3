"""Features and their rounds."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from reviews import limits
from reviews.git import bundles
from reviews.models import states
from reviews.models.incoming import IncomingPull
from reviews.models.projects import Project
from reviews.models.states import PublicState, Remedy, State
from reviews.models.store import Blob
from reviews.values import FeatureText, ToolCall, Verdict

# These owners mean the generator. Any other is a person.
AGENT_OWNERS = ("", "agent", "ai", "generator", "claude", "harness")


class Feature(models.Model):
    class Source(models.TextChoices):
        PLAN = "plan"
        FORM = "form"
        BRANCH = "branch"
        # It fixes the faults that a run's final review found.
        REVIEW = "review"
        REPLAY = "replay"

    project = models.ForeignKey(Project, models.CASCADE, related_name="features")
    # The id that people type. URLs use the primary key, which never changes.
    ident = models.CharField(max_length=limits.ID_CHARS)
    source = models.CharField(max_length=10, choices=Source)
    position = models.PositiveIntegerField(default=0)
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    steps = models.JSONField(default=list)
    files = models.JSONField(default=list)
    # The rest of its entry in the plan, as `FeatureText` describes these two.
    details = models.TextField(blank=True)
    background = models.TextField(blank=True)
    dependencies = models.JSONField(default=list)
    owner = models.TextField(blank=True)
    max_rounds = models.PositiveIntegerField(null=True)
    # The person whose work it is: the last to submit it, or the first to have it built.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # The last person to have it built. The generator's next rounds are their work too.
    build_asked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # The pull request that it came from, or that its submitted branch has.
    pull = models.OneToOneField(IncomingPull, models.SET_NULL, null=True, related_name="feature")

    # Only `reviews.workflow.state.transitions` changes the fields from here to `approval_note`.
    state = models.CharField(max_length=20, choices=State, default=State.PLANNED, db_index=True)
    # Why it is in that state, where that needs saying.
    reason = models.TextField(blank=True)
    changed_at = models.DateTimeField(auto_now=True)
    # The one job that may move it on.
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    # The round that decisions must name: the latest, or the best once the cap is reached.
    current = models.ForeignKey("Round", models.SET_NULL, null=True, related_name="+")
    # A person put it in the queue. It goes first, and neither a paused run nor a closed dependency
    # holds it up.
    queued_by_person = models.BooleanField(default=False)
    # Says that an approval ended without a merge, and why, until somebody decides again.
    approval_note = models.TextField(blank=True)

    # Rounds up to this number no longer count towards the cap.
    counted_after = models.PositiveIntegerField(default=0)
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="features")
    # The keys of features that it conflicted with, and is built on for that reason.
    follows = models.JSONField(default=list)
    # The merged round that it builds again, from the same base.
    replays = models.ForeignKey("Round", models.CASCADE, null=True, related_name="+")
    # The mark that its entry in the plan has on the target, or None if it has no entry.
    marked_done = models.BooleanField(null=True)
    removed_from_plan = models.BooleanField(default=False)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint("project", "ident", name="one_feature_an_id")]
        # Pages count and list features from these indexes.
        indexes = [
            models.Index("project", "state", "position", "id", "replays", name="features_listed"),
            models.Index("project", "state", "changed_at", "id", name="features_by_date"),
        ]

    def __str__(self) -> str:
        return self.ident

    def get_absolute_url(self) -> str:
        return reverse("feature", args=[self.project.name, self.pk])

    @property
    def text(self) -> FeatureText:
        return FeatureText(
            self.ident, self.description, self.title, tuple(self.steps), tuple(self.files),
            self.details, self.background,
        )  # fmt: skip

    @property
    def open_pull(self) -> IncomingPull | None:
        return self.pull if self.pull and self.pull.is_open else None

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
    def is_at_work(self) -> bool:
        """Whether a round is being made or evaluated, or is queued to be made."""
        return self.state in (*states.AT_WORK, *states.IN_QUEUE)

    @property
    def is_landing(self) -> bool:
        return self.state in states.LANDING

    @property
    def public_state(self) -> PublicState:
        return State(self.state).public

    @property
    def remedy(self) -> Remedy | None:
        return states.REMEDIES.get(self.state)

    @property
    def known_conflicts(self) -> list[str]:
        """The files in which the current round conflicts with the target, as that was last seen."""
        round = self.current
        is_known = round and round.conflicts and round.compared_with == self.project.tip
        return round.conflicts if round and is_known and not self.is_over else []

    @property
    def disagrees_with_plan(self) -> bool:
        """Whether the plan's mark contradicts what happened to the feature's round here."""
        if self.marked_done is None or self.current is None or self.state == State.CLOSED:
            return False
        if self.state in states.ON_TARGET:
            return not self.marked_done and self.current.verdict == Verdict.PASS
        return self.marked_done and self.state != State.MERGING

    @property
    def status_text(self) -> str:
        """Why it is in its state or what its job waits for, as lists and commands show it."""
        if self.state == State.REVERTING and self.job:
            return f"It is being reverted. {self.job.message}".strip()
        cause = self.reason or (self.job.message if self.job else "")
        return f"{cause} {self.approval_note}".strip()

    @property
    def is_over(self) -> bool:
        return self.state in states.OVER


class Decision(models.TextChoices):
    MERGED = "merged"
    SENT_BACK = "sent_back"


class Round(models.Model):
    class Maker(models.TextChoices):
        MODEL = "model"
        COMMAND = "command"
        BRANCH = "branch"
        # A reviewer dropped part of an earlier round.
        DROP = "person", "Person"
        # An earlier round, moved onto what it builds on as that is now.
        MOVE = "move"
        # A reviewer applied suggested edits to an earlier round.
        SUGGESTION = "suggestion"

    # A reviewer edited an earlier round.
    EDITS = (Maker.DROP, Maker.SUGGESTION)
    # No builder had a hand in these, so they have nothing new to say.
    NOT_BUILT = (*EDITS, Maker.MOVE)

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    base = models.CharField(max_length=64)
    head = models.CharField(max_length=64)
    bundle_key = models.CharField(max_length=64)
    # The blob that lists the objects in its bundle, for a later round to leave out. It is empty if
    # the bundle cannot be joined to another.
    objects_key = models.CharField(max_length=64, blank=True)
    # The keys of the other rounds' bundles that hold the rest of its objects.
    needed_bundles = models.JSONField(default=list)
    notes = models.TextField(blank=True)
    maker = models.CharField(max_length=10, choices=Maker)
    # The model's id, the command, the branch, or what a person did.
    maker_name = models.TextField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # The people whose own work it is: those who submitted, wrote, edited or ordered it, or any
    # round that it goes on from.
    contributors = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    # The paths of the files that it changes. It is None for an old round whose diff was too large.
    paths = models.JSONField(null=True)
    # The size of its diff, once that has been rendered.
    file_count = models.PositiveIntegerField(null=True)
    lines_added = models.PositiveIntegerField(default=0)
    lines_removed = models.PositiveIntegerField(default=0)
    # The number of the round that it goes on from, or 0.
    earlier = models.PositiveIntegerField(default=0)
    # The unmerged rounds that it is built on, each as its feature's key and its number.
    parents = models.JSONField(default=list)
    # The files that a person took out whole.
    dropped = models.JSONField(default=list)
    # What was dropped from earlier rounds and is part of this one again, as "an edit in a.py".
    restored_drops = models.JSONField(default=list)
    # For submitted work: its branch, and where that stood.
    branch = models.TextField(blank=True)
    branch_tip = models.CharField(max_length=64, blank=True)
    # Whether its commits were uploaded. Its `branch` then only says where they came from.
    is_uploaded = models.BooleanField(default=False)
    # For a reviewer's edit to a pull request: the commit that was added there, with the same files.
    pushed_as = models.CharField(max_length=64, blank=True)
    # Why its builder did not get to the end. Such a round is kept, but not counted.
    unfinished = models.TextField(blank=True)
    # What the generator wrote down for itself, for a fresh context or for its next round.
    handoff = models.TextField(blank=True)
    # The model's tool calls in this round.
    tool_calls = models.JSONField(default=list)
    # Its newest evaluation, leaving aside those of merged trees.
    evaluation = models.ForeignKey("Evaluation", models.SET_NULL, null=True, related_name="+")
    # The first to give a pass or a fail, that verdict before any waiver, and its lines' results.
    # Until there is one, it is the latest incomplete evaluation, and the verdict is empty.
    first_evaluation = models.ForeignKey("Evaluation", models.SET_NULL, null=True, related_name="+")
    first_verdict = models.CharField(max_length=10, blank=True)
    first_summary = models.ForeignKey("ResultSummary", models.SET_NULL, null=True, related_name="+")
    # What a person made of it in the end.
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    # The files in which it conflicts with the target, when that was last at `compared_with`.
    conflicts = models.JSONField(default=list)
    compared_with = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("feature", "number", name="one_round_a_number")]
        # Insights can count rounds from this index without reading the table.
        indexes = [
            models.Index(
                "feature", "created_at", "number", "first_verdict", "decision", "first_summary",
                name="rounds_to_count",
            )
        ]  # fmt: skip

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.feature.project.name, self.feature_id, self.number])

    def whole_bundle(self) -> bytes:
        """Return its commits as one git bundle."""
        needed = Blob.read_many(self.needed_bundles).values()
        return bundles.joined(Blob.read(self.bundle_key), list(needed))

    @property
    def is_submitted(self) -> bool:
        return bool(self.branch)

    @property
    def source(self) -> dict[str, Any]:
        """The fields that say where it was submitted from. A round made of it has them too."""
        return {name: getattr(self, name) for name in ("branch", "branch_tip", "is_uploaded")}

    @property
    def commit_on_host(self) -> str:
        """The commit that a pull request has if it holds exactly this round.

        An upload has none. Its sender chose its base, so it may show only part of the commits.
        """
        return "" if self.is_uploaded else self.pushed_as or self.head

    @property
    def trajectory(self) -> tuple[ToolCall, ...] | None:
        """The model's tool calls in this round and all before it, or None if there was no model."""
        if self.is_submitted or self.maker == Round.Maker.COMMAND:
            return None
        rounds = self.feature.rounds.filter(number__lte=self.number)
        recorded = rounds.values_list("tool_calls", flat=True)
        return tuple(ToolCall(**call) for calls in recorded for call in calls)

    def edits_among(self, rounds: Iterable["Round"]) -> list["Round"]:
        """Return the rounds made by a reviewer's edit that this one descends from, oldest first.

        Going on from an earlier round leaves out the edits that came after it.
        """
        by_number, edits = {round.number: round for round in rounds}, []
        round: Round | None = self
        while round:
            if round.maker in Round.EDITS:
                edits.append(round)
            round = by_number.get(round.earlier)
        return edits[::-1]

    @property
    def verdict(self) -> str:
        return self.evaluation.verdict if self.evaluation else ""

    @property
    def has_outdated_evaluation(self) -> bool:
        """Whether the feature's text has changed since the round's evaluation was asked for."""
        return self.evaluation is not None and self.evaluation.case.feature != self.feature.text


class SavedWork(models.Model):
    """The files of a build that is under way. They become a round only if its worker is lost."""

    feature = models.OneToOneField(Feature, models.CASCADE, related_name="+")
    # The number of the round that the build goes on from, or 0.
    earlier = models.PositiveIntegerField()
    # These are as in a `Round`.
    base = models.CharField(max_length=64)
    head = models.CharField(max_length=64)
    paths = models.JSONField(null=True)
    bundle = models.BinaryField()
    bundle_objects = models.JSONField(default=list)
    needed_bundles = models.JSONField(default=list)
    parents = models.JSONField()
    handoff = models.TextField(blank=True)
    tool_calls = models.JSONField()
