"""Asking for background work. The row is the job; the message only says to look at it."""

import logging
from dataclasses import asdict
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Expression
from django.utils import timezone

from reviews.models import Feature, Job, Project, Run, Step
from reviews.workflow.jobs.arguments import JobArguments
from reviews.workflow.jobs.lease import from_now

logger = logging.getLogger(__name__)

# These move the target branch.
LANDING_STEPS = (Step.MERGE, Step.REVERT, Step.COMMIT_PLAN)
_LONGEST_BACK_OFF_SECONDS = 15
# Of the jobs that share a name here, a project runs only one at a time.
_LOCKS = {
    **dict.fromkeys(LANDING_STEPS, "merge"),
    # Otherwise these could take the cores from the evaluations that people are waiting for.
    Step.ADD_NOTES: "notes",
    # Two at once could each post the same comment.
    Step.REPORT_TO_HOST: "report",
    # Otherwise addresses that are slow to answer could take the threads that merges need.
    Step.DELIVER: "deliver",
    Step.COMPARE_PAGES: "screens",
}


def enqueue(
    arguments: JobArguments,
    project: Project,
    feature: Feature | None = None,
    run: Run | None = None,
    round_number: int | None = None,
) -> Job:
    """Save a job, and tell the workers of it once the transaction has been committed."""
    step = arguments.step
    # A reviewer's question is no part of a run, and neither waits for one nor pauses it.
    run = run or (feature.run if feature and step is not Step.ANSWER_QUESTION else None)
    job = Job.objects.create(
        step=step,
        project=project,
        feature=feature,
        run=run,
        round_number=round_number,
        arguments=asdict(arguments),
        lock=f"{_LOCKS[step]}-{project.pk}" if step in _LOCKS else "",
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
    """Return the name of one machine's queue or, with no machine, of the shared one."""
    return f"{queue}@{machine}" if machine and settings.MACHINE else queue


def send_message_again(job: Job) -> None:
    due_at = _back_off(job.messages_sent + 1)
    waiting = Job.objects.filter(
        pk=job.pk, status=Job.Status.QUEUED, messages_sent=job.messages_sent
    )
    if waiting.update(messages_sent=job.messages_sent + 1, due_at=due_at):
        send_message(job)


def stop(job: Job) -> None:
    """Stop a job. A running one notices within a second, and any other ends at once."""
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    unfinished.update(stop_requested=True)
    unfinished.exclude(status=Job.Status.RUNNING).update(
        status=Job.Status.FAILED, message="A person stopped it.", finished_at=timezone.now()
    )


def pause(job: Job) -> None:
    """Pause a job. A running one stops before its agent's next turn, and a queued one at once."""
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    unfinished.update(pause_requested=True)
    unfinished.filter(status=Job.Status.QUEUED).update(status=Job.Status.PAUSED)


def resume(job: Job) -> None:
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    unfinished.update(pause_requested=False, dollars_needed=0)
    if unfinished.filter(status=Job.Status.PAUSED).update(status=Job.Status.QUEUED, message=""):
        transaction.on_commit(partial(send_message, job))


def end_paused(job: Job) -> None:
    """End a paused job whose work a new job will go on with."""
    Job.objects.filter(pk=job.pk, status=Job.Status.PAUSED).update(
        status=Job.Status.DONE, message="It was paused here.", finished_at=timezone.now()
    )


def _back_off(messages_sent: int) -> Expression:
    """Return when the next message is due, if no worker has taken the job by then."""
    return from_now(min(2 ** min(messages_sent + 1, 10), _LONGEST_BACK_OFF_SECONDS))
