"""Rendering a diff once, so that pages only have to read it."""

from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet

from reviews import limits
from reviews.diffs import render as renderer
from reviews.diffs.commits import latest_commits
from reviews.diffs.files import ShownFile
from reviews.diffs.move_ends import moves_by_path
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Blob, Diff, Job, Round
from reviews.models.prepared import prepared
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import RenderJob
from reviews.workflow.jobs.lease import Lease

_BYTES_A_WRITE = 2 * limits.MB


def diff_of(round: Round, since: int = 0) -> Diff:
    """Return a round's diff, and queue its rendering if nobody has yet."""
    for diff in _stored_diff(round.pk, since, renderer.VERSION):
        diff.round = round
        return diff
    with transaction.atomic():
        diff, is_new = round.diffs.get_or_create(since=since, version=renderer.VERSION)
        if is_new:
            _request(diff)
    return diff


@prepared
def _stored_diff(round_id: int, since: int, version: int) -> QuerySet[Diff]:
    return Diff.objects.filter(round=round_id, since=since, version=version)


def rendered(round: Round, since: int = 0) -> Diff:
    """Return the diff that a person can have selected something in, whichever version made it."""
    if diff := round.diffs.filter(since=since).exclude(file_count=None).order_by("version").last():
        return diff
    raise Problem(f"The diff of round {round.number} has not been made yet. Try again in a moment.")


@transaction.atomic
def again(diff: Diff) -> None:
    if diff.file_count is None and not (diff.job and diff.job.status != Job.Status.FAILED):
        _request(diff)


def _request(diff: Diff) -> None:
    feature = diff.round.feature
    diff.job = queue.enqueue(RenderJob(diff.pk), feature.project, feature)
    diff.save(update_fields=["job"])


def render(lease: Lease, arguments: RenderJob) -> None:
    diff, store = Diff.objects.select_related("round").get(pk=arguments.diff_id), _BlobWriter(lease)
    earlier = Diff.objects.filter(round__feature=diff.round.feature_id).order_by("-pk")[:4]
    known = {(file.inputs, file.moves): file for other in earlier for file in other.files}
    files: list[ShownFile] = []
    with clones.open_clone(lease.job.project) as clone:
        change = _change(clone, diff)
        wanted = change.files[: limits.DIFF_FILES]
        moves = moves_by_path(change, wanted)
        for file in wanted:
            lease.checkpoint()
            described = renderer.describe(file, moves[file.path])
            rendered = known.get((described.inputs, described.moves))
            files.append(rendered or renderer.render(change, file, moves[file.path], store.add))
        if (round := diff.round).is_submitted:
            diff.commits, diff.commit_count = latest_commits(clone, round.base, round.head)
        if not diff.since and sum(file.size for file in change.files) < limits.PATCH_BYTES:
            diff.patch_key = store.add(change.patch())
        diff.file_count, diff.shown = len(change.files), list(map(asdict, files))
    with lease.finish():
        store.write()
        diff.save(
            update_fields=[
                "file_count",
                "shown",
                "conflicts",
                "commits",
                "commit_count",
                "patch_key",
            ]
        )
        if not diff.since:
            Round.objects.filter(pk=diff.round_id).update(
                file_count=diff.file_count,
                lines_added=sum(file.added for file in files),
                lines_removed=sum(file.removed for file in files),
            )


def _change(clone: Clone, diff: Diff) -> Change:
    """Return the change that a diff shows.

    Another round is first moved onto this one's base, to leave out what only the base brought.
    """
    round = diff.round
    clones.restore(clone, round)
    if not diff.since:
        return Change(clone, round.base, round.head)
    other = round.feature.rounds.get(number=diff.since)
    clones.restore(clone, other)
    if other.base == round.base:
        return Change(clone, other.head, round.head)
    moved = clone.apply(other.base, clone.tree(other.head), round.base)
    diff.conflicts = list(moved.conflicts)
    return Change(clone, moved.tree, round.head)


class _BlobWriter:
    """Writes in batches, since each transaction waits for the disk."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._waiting: list[Blob] = []
        self._size = 0

    def add(self, data: bytes) -> str:
        self._waiting.append(blob := Blob.of(self._lease.job.project_id, data))
        self._size += len(blob.packed)
        if self._size > _BYTES_A_WRITE:
            with self._lease.write():
                self.write()
        return blob.key

    def write(self) -> None:
        Blob.objects.bulk_create(self._waiting, ignore_conflicts=True)
        self._waiting, self._size = [], 0
