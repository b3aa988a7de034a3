"""Where a thread stands: on the lines that were selected, and on those lines in later rounds."""

from dataclasses import dataclass, replace

from reviews.diffs import editing, layout, rows
from reviews.diffs.files import ShownFile, text_lines
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Blob, Feature, Round, Thread, ThreadPlace
from reviews.text import storable
from reviews.values import Side
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import FollowThreadsJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import render, waivers

_LINES_QUOTED, _CHARS_A_LINE = 30, 300


@dataclass(frozen=True)
class Selection:
    """Part of a diff, as its reader picked it. With no file or finding, it is the whole round."""

    file_key: str = ""
    side: Side = Side.NEW
    lines: range | None = None
    since: int = 0
    # The id of a finding or of its group. The thread then stands where that does.
    finding: str = ""


def place(thread: Thread, selection: Selection) -> None:
    """Fill in where a new thread stands, and what it is about."""
    if selection.finding:
        group = waivers.groups_named(thread.round, [selection.finding])[0]
        lead = group.lead
        thread.finding_group, thread.finding = group.id, lead.message
        thread.path, thread.side, thread.line = lead.path, lead.side, lead.line
    elif selection.file_key:
        thread.path = _file(thread.round, selection).path
        if lines := selection.lines:
            texts = selected_lines(thread.round, selection)
            thread.quote = "\n".join(text[:_CHARS_A_LINE] for text in texts[:_LINES_QUOTED])
            # In a diff between two rounds, the old side is no commit whose lines can be followed.
            if not (selection.since and selection.side is Side.OLD):
                thread.side, thread.line, thread.last_line = selection.side, lines[0], lines[-1]


def selected_lines(round: Round, selection: Selection) -> list[str]:
    """Return the text of the selected lines, without their line ends."""
    file, lines = _file(round, selection), selection.lines or range(1, 1)
    if selection.side is Side.NEW and file.new_content and file.rows:
        texts = text_lines(Blob.read(file.new_content))[lines.start - 1 : lines.stop - 1]
    else:
        shown = rows.unpack(Blob.read(file.rows)) if file.rows else []
        wanted = (row for row in shown if (getattr(row, selection.side) or 0) in lines)
        texts = [layout.as_text(row) for row in wanted if row.kind != rows.GAP]
    if not texts:
        raise Problem(f"{file.path} has no line {lines.start}.")
    return [storable(text).removesuffix("\r") for text in texts]


def _file(round: Round, selection: Selection) -> ShownFile:
    if file := render.rendered(round, selection.since).file(selection.file_key):
        return file
    raise Problem(f"Round {round.number} does not change that file.")


def follow_into_later_rounds(feature: Feature) -> None:
    if _unplaced(feature):
        queue.enqueue(FollowThreadsJob(), feature.project, feature)


def follow(lease: Lease, _: FollowThreadsJob) -> None:
    """Find where the lines of each thread stand in each later round."""
    assert lease.job.feature
    with clones.open_clone(lease.job.project) as clone:
        follower = Follower(clone)
        places = [follower.place_of(*pair) for pair in _unplaced(lease.job.feature)]
    with lease.finish():
        ThreadPlace.objects.bulk_create(places, ignore_conflicts=True)


def _unplaced(feature: Feature) -> list[tuple[Thread, Round]]:
    threads = Thread.objects.on(feature).exclude(path="").select_related("round")
    placed = set(ThreadPlace.objects.filter(round__feature=feature).values_list("thread", "round"))
    rounds = list(feature.rounds.all())
    return [
        (thread, round)
        for thread in threads
        for round in rounds
        if round.number > thread.round.number and (thread.pk, round.pk) not in placed
    ]


class Follower:
    """Follows threads from their own rounds into others. It compares two commits only once."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._changes: dict[tuple[str, str], Change] = {}

    def place_of(self, thread: Thread, round: Round) -> ThreadPlace:
        def follow(old: str, new: str, lines: range | None) -> editing.Followed:
            if (old, new) not in self._changes:
                clones.restore(self._clone, thread.round)
                clones.restore(self._clone, round)
                self._changes[old, new] = Change(self._clone, old, new)
            return editing.follow(self._changes[old, new], thread.path, lines)

        own = thread.round
        if thread.side == Side.OLD:
            # Removed lines stand in the base, and so move only when that does.
            found = follow(own.base, round.base, thread.lines)
            found = replace(found, has_changed=follow(own.head, round.head, None).has_changed)
        else:
            found = follow(own.head, round.head, thread.lines)
        return ThreadPlace(
            thread=thread,
            round=round,
            path=found.path,
            side=thread.side,
            line=found.lines[0] if found.lines else None,
            last_line=found.lines[-1] if found.lines else None,
            has_changed=found.has_changed,
        )
