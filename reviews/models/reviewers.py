"""Who has been asked to review a feature, and who has approved it."""

from django.conf import settings
from django.db import models

from reviews.models.decisions import Authored
from reviews.models.evaluations import Evaluation
from reviews.models.features import Feature, Round


class Vote(Authored):
    """One person's approval of a round. It merges nothing; an `Approval` is the decision to merge.

    It lapses if a new verdict has anything against the round that its author had not seen.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="votes")
    evaluation = models.ForeignKey(Evaluation, models.RESTRICT, related_name="+")

    class Meta(Authored.Meta):
        constraints = [models.UniqueConstraint("round", "author", name="one_vote_a_round")]


class ReviewerQuerySet(models.QuerySet["Reviewer"]):
    def awaited(self) -> "ReviewerQuerySet":
        """Return those who may approve their feature's current round, and have not."""
        may_approve_own = models.Q(feature__project__self_approval=True)
        return self.awaited_in(models.OuterRef("feature__current"), may_approve_own)

    def awaited_in(self, round: models.OuterRef, may_approve_own: models.Q) -> "ReviewerQuerySet":
        """Return those who may approve a round, and have not.

        `round` is read inside a subquery, so it needs one more `OuterRef` than `may_approve_own`.
        """
        user = models.OuterRef("user")
        has_voted = models.Exists(Vote.objects.filter(round=round, author=user))
        is_own_work = models.Exists(
            Round.contributors.through.objects.filter(round=round, user=user)
        )
        return self.filter(~has_voted, may_approve_own | ~is_own_work)


class Reviewer(models.Model):
    """Somebody whose review a feature waits for, in this round and in each later one."""

    class Cause(models.TextChoices):
        ASKED = "asked", "was asked"
        # They approved an earlier round, or sent one back.
        TOOK_PART = "took_part", "reviewed it before"
        # Such a row is kept only while the files that they own lack an approval.
        CODE_OWNER = "code_owner", "owns some of its files"

    feature = models.ForeignKey(Feature, models.CASCADE, related_name="reviewers")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)

    objects = ReviewerQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("feature", "user", name="one_reviewer_a_feature")]
