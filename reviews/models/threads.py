"""Flags and comments, and what has been said in answer to them."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models.functions import Coalesce

from reviews.evidence import Citation
from reviews.formats.messages import suggestion_in
from reviews.models.decisions import Approval
from reviews.models.features import Feature, Round
from reviews.values import Side, fingerprint


class Place(models.Model):
    """Some lines, a file (no line), or the whole round (no path)."""

    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)
    last_line = models.PositiveIntegerField(null=True)
    side = models.CharField(max_length=3, default=Side.NEW.value)

    class Meta:
        abstract = True

    @property
    def lines(self) -> range | None:
        return range(self.line, (self.last_line or self.line) + 1) if self.line else None

    @property
    def place(self) -> str:
        lines = self.lines
        if lines is None:
            return self.path
        return f"{self.path}:{lines[0]}" + (f"-{lines[-1]}" if len(lines) > 1 else "")


class ThreadQuerySet(models.QuerySet["Thread"]):
    def on(self, feature: Feature) -> "ThreadQuerySet":
        return self.filter(round__feature=feature)

    def open(self) -> "ThreadQuerySet":
        return self.filter(closed_at=None)

    def flags(self) -> "ThreadQuerySet":
        return self.filter(kind=Thread.Kind.FLAG)


class Thread(Place):
    class Kind(models.TextChoices):
        # An objection. It stands in the way of a merge until a person resolves it.
        FLAG = "flag"
        COMMENT = "comment"

    round = models.ForeignKey(Round, models.CASCADE, related_name="threads")
    # It is None for an objection that was made on the code host, which has the next two instead.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    host_author = models.CharField(max_length=255, blank=True)
    host_review_id = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # When it was last reopened or, as a flag, reworded. Nobody can have seen that before.
    raised_again_at = models.DateTimeField(null=True)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FLAG)
    # A feature's flags and comments are numbered together. A builder's answer names the number.
    number = models.PositiveIntegerField()
    # The lines as they read, since later rounds may change them.
    quote = models.TextField(blank=True)
    # If it discusses a finding, these are the id of that finding's group and what it said.
    finding_group = models.CharField(max_length=64, blank=True)
    finding = models.TextField(blank=True)
    # Whether a request for changes has sent it to the pull request, and whether it has arrived.
    is_for_host = models.BooleanField(default=False)
    is_on_host = models.BooleanField(default=False)
    # It is None for a thread that the builder resolved, or an objection that was taken back.
    closed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    closed_at = models.DateTimeField(null=True)

    objects = ThreadQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        # The inbox looks for late flags among the open threads, which are few.
        indexes = [models.Index("kind", condition=models.Q(closed_at=None), name="open_threads")]

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.round.feature.get_absolute_url()}#thread-{self.number}"

    @classmethod
    def open_flags_on(cls, feature: Feature) -> ThreadQuerySet:
        return cls.objects.on(feature).flags().open()

    @classmethod
    def late_flags(cls) -> ThreadQuerySet:
        """Return the open flags on merged features that their approvers had not seen."""
        approved_earlier = Approval.objects.filter(
            round=models.OuterRef("round__feature__current"),
            created_at__lt=Coalesce(
                models.OuterRef("raised_again_at"), models.OuterRef("created_at")
            ),
            landed_at__isnull=False,
            undone_at=None,
        )
        return cls.objects.flags().open().filter(models.Exists(approved_earlier))

    @property
    def version(self) -> str:
        """Names the flag as it stands now, so that nobody merges over words unread."""
        again = self.raised_again_at
        return f"{self.number}v{fingerprint(again.isoformat())[:6]}" if again else str(self.number)

    @property
    def author_name(self) -> str:
        if self.author is None:
            return f"{self.host_author} (on the code host)"
        return self.author.get_full_name() or self.author.username

    @property
    def is_flag(self) -> bool:
        return self.kind == Thread.Kind.FLAG

    @property
    def takes_suggestions(self) -> bool:
        """Whether it stands on lines of the new code that a person selected."""
        return bool(self.line) and self.side == Side.NEW and not self.finding_group

    @property
    def unquoted_lines(self) -> int:
        """How many of its lines the quote leaves out."""
        return len(self.lines or ()) - self.quote.count("\n") - 1

    @cached_property
    def text(self) -> str:
        """The text of the message that opened it."""
        return self.messages.all()[0].text


class ThreadPlace(Place):
    """Where a thread's lines stand in a later round."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="places")
    round = models.ForeignKey(Round, models.CASCADE, related_name="thread_places")
    has_changed = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint("round", "thread", name="one_place_a_round")]


class Message(models.Model):
    """One thing that was said in a thread. The first opens the thread."""

    class Speaker(models.TextChoices):
        PERSON = "person"
        # It answered in the notes or the commit messages of a round.
        BUILDER = "builder"
        JUDGE = "judge"
        # The thread's `host_author` wrote it.
        HOST = "host"

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages")
    speaker = models.CharField(max_length=10, choices=Speaker, default=Speaker.PERSON)
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True)

    # A person's message has these four.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # The label of the API token with which it was sent, since that may have been their agent.
    token = models.CharField(max_length=100, blank=True)
    # The user names of the project's people that it mentions.
    mentions = models.JSONField(default=list)
    # The round that was made by applying its suggestion.
    applied_in = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")

    # The round that the builder answered with, or that the judge read.
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="+")

    # The judge's message has these three. Its text is empty until the job has its answer.
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    model = models.CharField(max_length=200, blank=True)
    frozen_citations = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]

    @cached_property
    def suggestion(self) -> list[str] | None:
        """The lines that it proposes in place of the thread's, or None if it proposes nothing."""
        return suggestion_in(self.text) if self.speaker == Message.Speaker.PERSON else None

    @property
    def version(self) -> str:
        """Names the message as it reads now, so that nobody applies an edit unseen."""
        return f"{self.pk}.{fingerprint(self.text)[:8]}"

    @property
    def citations(self) -> list[Citation]:
        return [Citation(**fields) for fields in self.frozen_citations]
