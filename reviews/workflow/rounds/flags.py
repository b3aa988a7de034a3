"""A person's objections. They stay open, and follow their lines, until a person closes them."""

from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from reviews.agents.task import Objection
from reviews.diffs import editing, layout, rows
from reviews.diffs.files import ShownFile, text_lines
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Approval, Blob, Feature, Flag, FlagPlace, Round, State
from reviews.values import Side, storable
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import FollowFlagsJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.people.history import clean_text
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action

_LINES_QUOTED, _CHARS_A_LINE = 30, 300


@dataclass(frozen=True)
class Selection:
    """Part of a diff, as its reader picked it. With no file, it is the whole round."""

    file_key: str = ""
    side: Side = Side.NEW
    lines: range | None = None
    since: int = 0


@transaction.atomic
def add(round: Round, by: User, text: str, selection: Selection | None = None) -> Flag:
    """Raise a flag on any round. It ends an approval, since whoever gave that had not seen it."""
    feature = transitions.locked(round.feature_id)
    flag = store(round, by, text, selection)
    _object(feature, by, f"raised flag {flag.number} on round {round.number}", flag.text)
    return flag


def store(round: Round, by: User, text: str, selection: Selection | None = None) -> Flag:
    """Save a flag that is part of another decision, whose own transition records it."""
    numbers = Flag.objects.filter(round__feature=round.feature_id)
    last = numbers.aggregate(last=Max("number", default=0))["last"]
    flag = Flag(round=round, author=by, number=last + 1, text=clean_text(text))
    if selection and selection.file_key:
        _place(flag, selection)
    flag.save()
    follow_into_later_rounds(round.feature)
    return flag


def _object(feature: Feature, by: User, note: str, words: str = "") -> None:
    allowed.require(feature, Action.FLAG)
    approval = Approval.pending_on(feature)
    if approval and approval.is_moving_branch:
        note += ", while the merge was landing"
        transitions.apply(
            feature, Action.FLAG, note, by=by, words=words, to=State.MERGING, keeps_approval=True
        )
    else:
        transitions.apply(feature, Action.FLAG, note, by=by, words=words)


def _place(flag: Flag, selection: Selection) -> None:
    diff = flag.round.diffs.filter(since=selection.since).order_by("version").last()
    file = diff.file(selection.file_key) if diff else None
    if file is None:
        raise Problem(f"Round {flag.round.number} does not change that file.")
    flag.path = file.path
    if lines := selection.lines:
        flag.quote = _quote(file, selection.side, lines[:_LINES_QUOTED])
        # In a diff between two rounds, the old side is not a commit whose lines can be followed.
        if not (selection.since and selection.side is Side.OLD):
            flag.side, flag.line, flag.last_line = selection.side, lines[0], lines[-1]


def _quote(file: ShownFile, side: Side, lines: range) -> str:
    if side is Side.NEW and file.new_content and file.rows:
        texts = text_lines(Blob.read(file.new_content))[lines.start - 1 : lines.stop - 1]
    else:
        shown = rows.unpack(Blob.read(file.rows)) if file.rows else []
        wanted = (row for row in shown if getattr(row, side) in lines and row.kind != rows.GAP)
        texts = list(map(layout.as_text, wanted))
    if not texts:
        raise Problem(f"{file.path} has no line {lines[0]} to flag.")
    return storable("\n".join(text[:_CHARS_A_LINE].rstrip("\r") for text in texts))


@transaction.atomic
def close(flag: Flag, by: User) -> None:
    still_open = Flag.objects.filter(pk=flag.pk, closed_at=None)
    if still_open.update(closed_by=by, closed_at=timezone.now()):
        history.record(flag.round.feature, by, f"resolved flag {flag.number}")


@transaction.atomic
def reopen(flag: Flag, by: User) -> None:
    closed = Flag.objects.filter(pk=flag.pk, closed_at__isnull=False)
    if closed.update(closed_by=None, closed_at=None):
        _object(transitions.locked(flag.round.feature_id), by, f"reopened flag {flag.number}")


def for_builders(feature: Feature, round: Round | None) -> list[Objection]:
    """Return the open flags, each with the place that its lines have in that round."""
    places = {place.flag_id: place for place in FlagPlace.objects.filter(round=round)}

    def place(flag: Flag) -> str:
        words = places.get(flag.pk, flag).place
        return f"{words} as it was before your change" if flag.side == Side.OLD else words

    return [Objection(f.number, place(f), f.text, f.quote) for f in Flag.open_on(feature)]


def follow_into_later_rounds(feature: Feature) -> None:
    if _unplaced(feature):
        queue.enqueue(FollowFlagsJob(), feature.project, feature)


def follow(lease: Lease, _: FollowFlagsJob) -> None:
    """Find where the lines of each flag stand in each later round."""
    assert lease.job.feature
    with clones.open_clone(lease.job.project) as clone:
        changes: dict[tuple[str, str], Change] = {}
        places = [_followed(clone, changes, *pair) for pair in _unplaced(lease.job.feature)]
    with lease.finish():
        FlagPlace.objects.bulk_create(places, ignore_conflicts=True)


def _unplaced(feature: Feature) -> list[tuple[Flag, Round]]:
    flags = Flag.objects.filter(round__feature=feature).exclude(path="").select_related("round")
    placed = set(FlagPlace.objects.filter(round__feature=feature).values_list("flag", "round"))
    rounds = list(feature.rounds.all())
    return [
        (flag, round)
        for flag in flags
        for round in rounds
        if round.number > flag.round.number and (flag.pk, round.pk) not in placed
    ]


def _followed(
    clone: Clone, changes: dict[tuple[str, str], Change], flag: Flag, round: Round
) -> FlagPlace:
    def follow(old: str, new: str, lines: range | None) -> editing.Followed:
        if (old, new) not in changes:
            clones.restore(clone, flag.round)
            clones.restore(clone, round)
            changes[old, new] = Change(clone, old, new)
        return editing.follow(changes[old, new], flag.path, lines)

    if flag.side == Side.OLD:
        # Removed lines stand in the base, and so move only when that does.
        found = follow(flag.round.base, round.base, flag.lines)
        found = replace(found, has_changed=follow(flag.round.head, round.head, None).has_changed)
    else:
        found = follow(flag.round.head, round.head, flag.lines)
    return FlagPlace(
        flag=flag,
        round=round,
        path=found.path,
        side=flag.side,
        line=found.lines[0] if found.lines else None,
        last_line=found.lines[-1] if found.lines else None,
        has_changed=found.has_changed,
    )
