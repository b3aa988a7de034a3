"""Asking for background work. The row is the job; the message only says to look at it."""

import logging
from dataclasses import asdict
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Expression
from django.utils import timezone

from reviews.models import Feature, Job, Project, Run, Step
from reviews.models.jobs import JobQuerySet
from reviews.workflow.jobs.arguments import JobArguments
from reviews.workflow.jobs.lease import from_now

logger = logging.getLogger(__name__)

_LONGEST_BACK_OFF_SECONDS = 15


def enqueue(
    arguments: JobArguments,
    project: Project,
    feature: Feature | None = None,
    run: Run | None = None,
) -> Job:
    """Save a job, and tell the workers of it once the transaction has been committed."""
    step = arguments.step
    run = run or (feature.run if feature else None)
    job = Job.objects.create(
        step=step,
        project=project,
        feature=feature,
        run=run,
        pause_requested=bool(run and run.status == Run.Status.PAUSED),
        arguments=asdict(arguments),
        lock=f"merge-{project.pk}" if step in (Step.MERGE, Step.REVERT, Step.COMMIT_PLAN) else "",
        due_at=_back_off(0),
    )
    transaction.on_commit(lambda: send_message(job))
    return job


def send_message(job: Job) -> None:
    from harnessweb.celery import RUN_JOB, app  # Slow to import, and most commands send nothing.

    queue = queue_on(job.project.machine, Step(job.step).queue)
    try:
        app.send_task(RUN_JOB, [job.pk], queue=queue, retry=False)
    except Exception as error:
        logger.warning("Job %s is saved, but the broker did not take it: %s", job.pk, error)


def queue_on(machine: str, queue: str) -> str:
    """With no machine, the queue that all of them share."""
    return f"{queue}@{machine}" if machine and settings.MACHINE else queue


def send_message_again(job: Job) -> None:
    due_at = _back_off(job.messages_sent + 1)
    waiting = Job.objects.filter(
        pk=job.pk, status=Job.Status.QUEUED, messages_sent=job.messages_sent
    )
    if waiting.update(messages_sent=job.messages_sent + 1, due_at=due_at):
        send_message(job)


def stop(job: Job) -> None:
    """A running job sees this within a second. A queued one never starts."""
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    unfinished.update(stop_requested=True)
    unfinished.exclude(status=Job.Status.RUNNING).update(
        status=Job.Status.FAILED, message="Stopped before it began.", finished_at=timezone.now()
    )


def pause(jobs: JobQuerySet) -> None:
    """An agent holds still before its next turn. Other steps go on to their end."""
    jobs.active().update(pause_requested=True)


def resume(jobs: JobQuerySet) -> None:
    jobs.active().update(pause_requested=False)
    for job in jobs.filter(status=Job.Status.PAUSED):
        job.status, job.pause_requested, job.message = Job.Status.QUEUED, False, ""
        job.save(update_fields=["status", "pause_requested", "message"])
        transaction.on_commit(partial(send_message, job))


def _back_off(messages_sent: int) -> Expression:
    return from_now(min(2 ** min(messages_sent + 1, 10), _LONGEST_BACK_OFF_SECONDS))
