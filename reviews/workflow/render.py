"""Rendering a round's diff once, so that pages only have to read it."""

from django.db import transaction

from reviews.diffs import render as diffs
from reviews.git.change import Change
from reviews.models import Blob, ChangedFile, Round, Step
from reviews.workflow import jobs, repository
from reviews.workflow.lease import Lease


@transaction.atomic
def again(round: Round) -> None:
    if round.file_count is None:
        jobs.enqueue(Step.RENDER, round.feature.project, round.feature, round_id=round.pk)


def render(lease: Lease, round_id: int) -> None:
    round = Round.objects.get(pk=round_id)
    files = []
    with repository.open_clone(lease.job.project) as clone:
        repository.restore(clone, round)
        change = Change(clone, round.base, round.head)
        for rendered in diffs.render(change):
            lease.checkpoint()
            with lease.write():
                key = Blob.put(lease.job.project_id, "\n".join(rendered.rows).encode())
            files.append(
                ChangedFile(
                    round=round,
                    action=rendered.file.action,
                    old_path=rendered.file.old_path,
                    path=rendered.file.path,
                    remark=rendered.remark,
                    added=rendered.added,
                    removed=rendered.removed,
                    row_count=len(rendered.rows),
                    rows_key=key,
                )
            )
        file_count = len(change.files)
    with lease.finish():
        if Round.objects.filter(pk=round_id, file_count=None).update(file_count=file_count):
            ChangedFile.objects.bulk_create(files)
