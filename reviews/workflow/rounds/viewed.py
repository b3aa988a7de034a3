"""How far each person has got with a feature's review."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet

from reviews.diffs.files import ShownFile
from reviews.models import Decision, Diff, Reviewed, Round, Viewed
from reviews.models.prepared import prepared


def note_reviewed(round: Round, by: User) -> None:
    Reviewed.objects.get_or_create(round=round, user=by)


def last_reviewed(round: Round, by: User) -> int:
    """Return the latest round before this one that the person sent back or viewed whole, or 0."""
    if round.number == 1:
        return 0
    rounds = Round.objects.filter(feature=round.feature_id, number__lte=round.number)
    earlier = rounds.filter(reviewed__user=by, number__lt=round.number)
    last = int(earlier.aggregate(last=Max("number", default=0))["last"])
    # After a drop they get the whole change: a part that came back would not show as a difference.
    return 0 if rounds.filter(number__gt=last, maker=Round.Maker.DROP).exists() else last


@prepared
def marks_on(feature_id: int, user_id: int) -> QuerySet[Viewed, tuple[str, str]]:
    """Return a person's Viewed marks on a feature, each as its file's key and digest."""
    return Viewed.objects.filter(feature=feature_id, user=user_id).values_list("file_key", "digest")


@transaction.atomic
def mark_viewed(diff: Diff, by: User, file: ShownFile, is_viewed: bool) -> None:
    feature = diff.round.feature
    if not is_viewed:
        marks = feature.viewed.filter(user=by)
        marks.filter(file_key=file.key, digest__in=[file.digest, file.inputs]).delete()
        return
    # Viewing what differs from a round that they never read does not count as viewing the file.
    is_whole = (
        not diff.since or feature.rounds.filter(number=diff.since, reviewed__user=by).exists()
    )
    digest = file.digest if is_whole else file.inputs
    feature.viewed.get_or_create(user=by, file_key=file.key, digest=digest)
    seen = set(marks_on(feature.pk, by.pk))
    if is_whole and all((f.key, f.digest) in seen for f in diff.files if not f.is_generated):
        note_reviewed(diff.round, by)


def note_decision(round: Round, decision: Decision) -> None:
    Round.objects.filter(pk=round.pk).update(decision=decision)
