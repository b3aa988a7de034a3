"""How far each person has got with a feature's review."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from reviews.diffs.files import ShownFile
from reviews.models import Decision, Reviewed, Round


def note_reviewed(round: Round, by: User) -> None:
    Reviewed.objects.get_or_create(round=round, user=by)


def last_reviewed(round: Round, by: User) -> int:
    """The latest round before this one that they did something with, or 0."""
    if round.number == 1 or round.author_id == by.pk:  # They know what they have just dropped.
        return 0
    earlier = Reviewed.objects.filter(
        user=by, round__feature=round.feature_id, round__number__lt=round.number
    )
    return int(earlier.aggregate(last=Max("round__number", default=0))["last"])


@transaction.atomic
def mark_viewed(round: Round, by: User, file: ShownFile, is_viewed: bool) -> None:
    if is_viewed:
        round.feature.viewed.get_or_create(user=by, file_key=file.key, digest=file.digest)
        note_reviewed(round, by)
    else:
        round.feature.viewed.filter(user=by, file_key=file.key, digest=file.digest).delete()


def note_decision(round: Round, decision: Decision) -> None:
    Round.objects.filter(pk=round.pk).update(decision=decision)
