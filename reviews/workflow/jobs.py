"""Asking for background work. The row is the job; the message only says to look at it."""

import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.models import Feature, Job, Project, Step

logger = logging.getLogger(__name__)

_LONGEST_BACK_OFF_SECONDS = 30


def enqueue(
    step: Step, project: Project, feature: Feature | None = None, **arguments: object
) -> Job:
    """`arguments` are passed to the step's function."""
    job = Job.objects.create(
        step=step,
        project=project,
        feature=feature,
        arguments=arguments,
        lock=f"merge-{project.pk}" if step in (Step.MERGE, Step.REVERT) else "",
        due_at=timezone.now() + _back_off(0),
    )
    transaction.on_commit(lambda: nudge(job))
    return job


def nudge(job: Job) -> None:
    from harnessweb.celery import RUN_JOB, app  # Slow to import, and most commands send nothing.

    try:
        app.send_task(RUN_JOB, [job.pk], queue=Step(job.step).queue, retry=False)
    except Exception as error:
        logger.warning("Job %s is saved, but the broker did not take it: %s", job.pk, error)


def nudge_again(job: Job) -> None:
    due_at = timezone.now() + _back_off(job.nudges + 1)
    waiting = Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED, nudges=job.nudges)
    if waiting.update(nudges=job.nudges + 1, due_at=due_at):
        nudge(job)


def stop(job: Job) -> None:
    """A running job sees this within a second. A queued one never starts."""
    Job.objects.active().filter(pk=job.pk).update(stop_requested=True)
    Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED).update(
        status=Job.Status.FAILED, message="Stopped before it began.", finished_at=timezone.now()
    )


def _back_off(nudges: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(nudges + 1, 10), _LONGEST_BACK_OFF_SECONDS))
