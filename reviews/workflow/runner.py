"""Running one job, and seeing that however it ends, its feature says so."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction

from reviews import limits, telemetry
from reviews.errors import Interrupted, Problem
from reviews.models import Job, Project, Remedy, Step
from reviews.secrecy import scrubbed
from reviews.workflow import planning
from reviews.workflow.admin import try_commands
from reviews.workflow.building import build, drop, final_review, preview, restack, submit
from reviews.workflow.calibration import calibrate, lessons, samples
from reviews.workflow.features import sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.lease import (
    Lease,
    NoRoom,
    Paused,
    ShuttingDown,
    Stopped,
    Waiting,
    has_room,
    require_room,
)
from reviews.workflow.merging import merge, pull_cleanup, revert, watch, watched_branches
from reviews.workflow.people import webhooks
from reviews.workflow.rounds import evaluate, flags, render
from reviews.workflow.state import scheduler, transitions
from reviews.workspace.files import remove_tree

logger = logging.getLogger(__name__)

_STEPS: dict[str, Callable[..., None]] = {
    Step.FETCH: watch.fetch,
    Step.SUBMIT: submit.submit,
    Step.TRIAL: try_commands.trial,
    Step.PLAN: planning.plan,
    Step.ADOPT: planning.adopt,
    Step.BUILD: build.build,
    Step.MOVE: restack.move,
    Step.FINAL: final_review.review,
    Step.PREVIEW: preview.serve,
    Step.RENDER: render.render,
    Step.EVALUATE: evaluate.evaluate,
    Step.FOLLOW: flags.follow,
    Step.SAMPLE: samples.step,
    Step.DRAFT: lessons.draft,
    Step.CALIBRATE: calibrate.calibrate,
    Step.DROP: drop.drop,
    Step.MERGE: merge.merge,
    Step.REVERT: revert.revert,
    Step.NOTIFY: webhooks.notify,
}
# For steps that have no feature to say that they failed.
_GIVING_UP: dict[str, Callable[[Lease, str], None]] = {
    Step.SUBMIT: watched_branches.give_up,
    Step.PLAN: planning.give_up,
    Step.ADOPT: planning.give_up,
    Step.FINAL: final_review.give_up,
}
_DATABASE_LOST = (OperationalError, InterfaceError, InternalError)


def run(job_id: int) -> None:
    """Safe to call for any job at any time: only the caller that claims it does anything."""
    if has_room(times=2) and (lease := Lease.claim(job_id)):
        _run(lease)


def run_here(step: Step, project: Project, **arguments: object) -> Job:
    """Do a step in this process, for a command that must answer whether or not a worker is up."""
    with transaction.atomic():
        lease = Lease.claim(Job.objects.create(step=step, project=project, arguments=arguments).pk)
    assert lease
    interruption = _run(lease)
    job = Job.objects.get(pk=lease.job.pk)
    if job.status != Job.Status.DONE:
        queue.stop(job)  # It was put back, and nobody will be waiting for it.
        raise Problem(interruption or job.message)
    project.refresh_from_db()
    return job


def _run(lease: Lease) -> str:
    """Returns what kept the job from coming to an end, if anything did."""
    job, interruption = lease.job, ""
    try:
        with lease.kept_alive():
            _attempt(lease)
    except Interrupted as ending:
        interruption = str(ending)
        _put_back(lease, ending)
    except _DATABASE_LOST as error:
        # The lease runs out, and the job is tried again.
        logger.warning("Job %s lost the database: %s", job.pk, error)
        connection.close()
        return scrubbed(f"The database failed: {error}")
    finally:
        remove_tree(clones.scratch_folder() / str(job.lease))
    if job.lock and (
        waiting := Job.objects.filter(lock=job.lock, status=Job.Status.QUEUED).first()
    ):
        queue.send_message(waiting)
    return interruption


def _put_back(lease: Lease, ending: Interrupted) -> None:
    match ending:
        case ShuttingDown():
            # It may be the job itself that fills the disk.
            lease.release(counts_as_a_try=isinstance(ending, NoRoom))
        case Waiting():
            lease.wait(ending)
        case Paused():
            lease.set_aside(str(ending))
        case _:
            logger.warning("Job %s is no longer this worker's", lease.job.pk)


def _attempt(lease: Lease) -> None:
    job = lease.job
    try:
        lease.checkpoint()
        if job.claims > limits.JOB_TRIES:
            raise Problem(
                f"A worker died each of the {limits.JOB_TRIES} times that it tried this, "
                "or ran out of disk."
            )
        with telemetry.span(f"job {job.step}", _facts(job)):
            _STEPS[job.step](lease, **job.arguments)
    except (Problem, Stopped) as ending:
        _fail(lease, str(ending), getattr(ending, "remedy", None))
    except _DATABASE_LOST:
        raise
    except Exception as error:
        logger.exception("Job %s crashed", job.pk)
        _fail(lease, scrubbed(f"The harness crashed in the {job.step} step: {error!r}"), None)


def _facts(job: Job) -> telemetry.Facts:
    facts: telemetry.Facts = {"harnessweb.job": job.pk, "harnessweb.project": job.project.name}
    return facts | ({"harnessweb.feature": job.feature_id} if job.feature_id else {})


def _fail(lease: Lease, reason: str, remedy: Remedy | None) -> None:
    require_room()
    job = lease.job
    with lease.finish(reason, Job.Status.FAILED):
        if feature := transitions.feature_of(job):
            transitions.give_up(feature, Step(job.step), reason, remedy)
            # A fault with no remedy of its own would befall the run's other features too.
            if remedy is None and job.step == Step.BUILD and not lease.is_stop_requested():
                scheduler.pause(feature.run, f"{feature}: {reason}")
            scheduler.advance(feature.project)
        elif give_up := _GIVING_UP.get(job.step):
            give_up(lease, reason)
        if pull_cleanup.left_over().filter(job=job).exists():
            sync.refresh(job.project)
