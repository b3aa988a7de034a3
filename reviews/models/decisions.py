"""What people decided about a feature."""

from django.conf import settings
from django.db import models

from reviews.models.evaluations import Evaluation
from reviews.models.features import Feature, Round
from reviews.models.projects import Project
from reviews.models.states import State


class Authored(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["pk"]


class Advice(Authored):
    """A note to the generator. It is part of each of its later tasks for the feature."""

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="advice")
    # Why the work had stopped: the generator's question, say.
    about = models.TextField(blank=True)
    text = models.TextField()


class Waiver(Authored):
    """A person's reason why a finding is acceptable. It holds in every round with that finding."""

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="waivers")
    line_key = models.CharField(max_length=100)
    fingerprint = models.CharField(max_length=64)
    # It is empty for a confirmation, which needs none.
    reason = models.TextField()

    class Meta(Authored.Meta):
        constraints = [
            models.UniqueConstraint(
                "feature", "line_key", "fingerprint", name="one_waiver_a_finding"
            )
        ]


class Answer(Authored):
    """A person's result for a line that is theirs to check. The newest one counts."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="answers")
    line_key = models.CharField(max_length=100)
    line_text = models.TextField()
    holds = models.BooleanField()


class PullRequest(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="pull_requests")
    # The last job that worked on it.
    job = models.ForeignKey("Job", models.CASCADE, related_name="+")
    branch = models.CharField(max_length=255)
    # None until the host has opened it.
    number = models.PositiveIntegerField(null=True)
    url = models.TextField(blank=True)
    head = models.CharField(max_length=64, blank=True)
    pushed_at = models.DateTimeField(null=True)
    # The tip of the target with which it last passed.
    checked_on = models.CharField(max_length=64, blank=True)
    # The webhook has been told that the host holds it up.
    was_announced = models.BooleanField(default=False)
    # Why the last try at closing it failed.
    fault = models.TextField(blank=True)
    # It has been merged or closed, and nothing is left to do about it.
    is_settled = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.url or self.branch


class Landing(Authored):
    """A decision that moves the target branch."""

    # The commits that were made to land. Each is stored before the branch moves, so that a retry
    # can see whether it landed. A worker that was given up for dead may still land an earlier one.
    tries = models.JSONField(default=list)
    pull = models.ForeignKey(PullRequest, models.SET_NULL, null=True, related_name="+")
    # The branch may be moving at this very moment, so it is too late to take the decision back.
    is_moving_branch = models.BooleanField(default=False)
    # The commit that landed.
    commit = models.CharField(max_length=64, blank=True)

    class Meta(Authored.Meta):
        abstract = True


class Approval(Landing):
    """A decision to merge a round, on the strength of one evaluation.

    If the round is being evaluated, the approval waits for that. It lapses if the new verdict has
    anything against the round that its author had not seen.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="approvals")
    evaluation = models.ForeignKey(Evaluation, models.RESTRICT, related_name="+")
    # The reason for merging without a pass, or despite the objections in the next two fields.
    anyway = models.TextField(blank=True)
    # The numbers of the flags that were open, and the round's restored drops, when it was given.
    flags_seen = models.JSONField(default=list)
    drops_seen = models.JSONField(default=list)
    # The branch on which it landed. The project's target may have changed since.
    branch = models.CharField(max_length=255, blank=True)
    landed_at = models.DateTimeField(null=True)
    # When the target was found to have lost it again, by a revert or a reset.
    undone_at = models.DateTimeField(null=True)

    @classmethod
    def pending_on(cls, feature: Feature) -> "Approval | None":
        """Return the approval of the current round that has not landed yet, if there is one."""
        return cls.objects.filter(round=feature.current_id or 0, landed_at=None).last()

    @classmethod
    def landed_on(cls, feature: Feature) -> "Approval | None":
        """Return the approval by which the target has the current round, if there is one."""
        landed = cls.objects.filter(round=feature.current_id or 0, landed_at__isnull=False)
        return landed.filter(undone_at=None).last()

    @property
    def overrides(self) -> str:
        """The open flags and restored drops that this approval overrode, in words, or nothing."""
        numbers = ", ".join(map(str, self.flags_seen))
        flags = f"open flag {numbers}" if len(self.flags_seen) == 1 else f"open flags {numbers}"
        drops = f"the return of what was dropped ({', '.join(self.drops_seen)})"
        parts = [flags if self.flags_seen else "", drops if self.drops_seen else ""]
        return " and ".join(filter(None, parts))


class Revert(Landing):
    approval = models.ForeignKey(Approval, models.CASCADE, related_name="reverts")
    reason = models.TextField()

    @classmethod
    def pending_on(cls, feature: Feature) -> "Revert | None":
        """Return the revert that is under way, or that failed and may be tried again."""
        if feature.state in (State.REVERTING, State.REVERT_FAILED):
            return cls.objects.filter(approval__round=feature.current_id).last()
        return None
