"""Running one job, and seeing that however it ends, its feature says so."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from typing import TypeVar

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction

from reviews import limits, telemetry
from reviews.errors import Interrupted, Problem
from reviews.models import Job, Project, State, Step
from reviews.models.store import from_json
from reviews.secrecy import scrubbed
from reviews.workflow import planning
from reviews.workflow.admin import try_commands
from reviews.workflow.building import (
    build,
    drop,
    final_review,
    preview,
    restack,
    submit,
    suggestions,
)
from reviews.workflow.calibration import calibrate, lessons, samples
from reviews.workflow.features import sync
from reviews.workflow.incoming import intake, report
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import (
    AddNotesJob,
    AnswerQuestionJob,
    ApplySuggestionsJob,
    BuildJob,
    CalibrateJob,
    CommitPlanJob,
    ComparePagesJob,
    DeliverJob,
    DraftLineJob,
    DropJob,
    EvaluateJob,
    FetchJob,
    FinalReviewJob,
    FollowThreadsJob,
    JobArguments,
    MergeJob,
    MoveJob,
    NotifyJob,
    PlanJob,
    PreviewJob,
    RenderJob,
    ReportToHostJob,
    RevertJob,
    SampleJob,
    SubmitJob,
    TakePullJob,
    TryCommandsJob,
)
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
from reviews.workflow.people import addresses, webhooks
from reviews.workflow.rounds import evaluate, notes, questions, render, screens, thread_places
from reviews.workflow.state import pausing, transitions
from reviews.workspace.files import remove_tree

logger = logging.getLogger(__name__)

Arguments = TypeVar("Arguments", bound=JobArguments)


def _handler(
    kind: type[Arguments], work: Callable[[Lease, Arguments], None]
) -> tuple[str, Callable[[Lease], None]]:
    """Pair a step with the function that does it. mypy checks that the two agree."""
    return kind.step, lambda lease: work(lease, from_json(kind, lease.job.arguments))


_HANDLERS = dict(
    [
        _handler(FetchJob, watch.fetch),
        _handler(SubmitJob, submit.submit),
        _handler(TryCommandsJob, try_commands.try_commands),
        _handler(PlanJob, planning.plan),
        _handler(CommitPlanJob, planning.commit_plan),
        _handler(BuildJob, build.build),
        _handler(MoveJob, restack.move),
        _handler(FinalReviewJob, final_review.review),
        _handler(PreviewJob, preview.serve),
        _handler(RenderJob, render.render),
        _handler(EvaluateJob, evaluate.evaluate),
        _handler(AddNotesJob, notes.add),
        _handler(FollowThreadsJob, thread_places.follow),
        _handler(AnswerQuestionJob, questions.answer),
        _handler(ApplySuggestionsJob, suggestions.apply),
        _handler(ComparePagesJob, screens.compare),
        _handler(SampleJob, samples.keep),
        _handler(DraftLineJob, lessons.draft),
        _handler(CalibrateJob, calibrate.calibrate),
        _handler(DropJob, drop.drop),
        _handler(TakePullJob, intake.take_one),
        _handler(ReportToHostJob, report.report),
        _handler(MergeJob, merge.merge),
        _handler(RevertJob, revert.revert),
        _handler(NotifyJob, webhooks.notify),
        _handler(DeliverJob, addresses.deliver),
    ]
)
# What is done when a job fails that has no feature on which to say so.
_ON_FAILURE: dict[str, Callable[[Lease, str], None]] = {
    Step.SUBMIT: watched_branches.give_up,
    Step.PLAN: planning.give_up,
    Step.COMMIT_PLAN: planning.give_up,
    Step.FINAL_REVIEW: final_review.give_up,
}
_DATABASE_LOST = (OperationalError, InterfaceError, InternalError)


def run(job_id: int) -> None:
    """Run a job if it can be claimed. It is safe to call for any job at any time."""
    if has_room(times=2) and (lease := Lease.claim(job_id)):
        _run(lease)


def run_here(arguments: JobArguments, project: Project) -> Job:
    """Do a step in this process, for a command that must answer whether or not a worker is up."""
    with transaction.atomic():
        queued = project.jobs.create(step=arguments.step, arguments=asdict(arguments))
        lease = Lease.claim(queued.pk)
    assert lease
    interruption = _run(lease)
    job = Job.objects.get(pk=lease.job.pk)
    if job.status != Job.Status.DONE:
        queue.stop(job)  # It was put back, and nobody will be waiting for it.
        raise Problem(interruption or job.message)
    project.refresh_from_db()
    return job


def _run(lease: Lease) -> str:
    """Run a claimed job. Return what kept it from coming to an end, if anything did."""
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
            with transaction.atomic():
                lease.set_aside(str(ending))
                pausing.note_held(lease.job, str(ending))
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
        with telemetry.span(f"job {job.step}", _span_attributes(job)):
            _HANDLERS[job.step](lease)
    except transitions.NeedsAttention as problem:
        _fail(lease, str(problem), problem.state)
    except (Problem, Stopped) as ending:
        _fail(lease, str(ending))
    except _DATABASE_LOST:
        raise
    except Exception as error:
        logger.exception("Job %s crashed", job.pk)
        _fail(lease, scrubbed(f"The harness crashed in the {job.step} step: {error!r}"))


def _span_attributes(job: Job) -> telemetry.Facts:
    facts: telemetry.Facts = {"harnessweb.job": job.pk, "harnessweb.project": job.project.name}
    return facts | ({"harnessweb.feature": job.feature_id} if job.feature_id else {})


def _fail(lease: Lease, reason: str, state: State | None = None) -> None:
    """End the job as failed, and say so on whatever it was working on."""
    require_room()
    job = lease.job
    with lease.finish(reason, Job.Status.FAILED), transitions.batch():
        if feature := transitions.feature_of(job):
            transitions.give_up(feature, reason, state)
            # A build fault that is not the feature's own would hit the run's other features too.
            is_shared = state is None and job.step == Step.BUILD and not lease.is_stop_requested()
            if is_shared and feature.run:
                pausing.pause_run(feature.run, f"{feature}: {reason}")
        elif give_up := _ON_FAILURE.get(job.step):
            give_up(lease, reason)
        if pull_cleanup.left_over().filter(job=job).exists():
            sync.refresh(job.project)
