"""Pausing and resuming the work on a feature or a run. Call these inside a transaction."""

from django.contrib.auth.models import User
from django.utils import timezone

from reviews.models import Feature, Job, Run, State, Step
from reviews.text import storable
from reviews.workflow.jobs import queue
from reviews.workflow.people import history, webhooks
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action, RunAction, SystemAction


def pause_feature(feature: Feature, by: User | None, reason: str) -> None:
    """Pause a build. One that a worker has begun goes on until it reaches a place to stop."""
    assert feature.job
    to = State.PAUSING if feature.job.status == Job.Status.RUNNING else State.PAUSED
    transitions.apply(feature, Action.PAUSE, "paused the work", by=by, to=to, reason=reason)


def note_held(job: Job, reason: str = "") -> None:
    """Record that a job has stopped for a pause. It may still have its worker, or have left it."""
    feature = transitions.feature_of(job)
    if feature is None or feature.job is None:
        return
    if feature.job.stop_requested or not feature.job.pause_requested:
        return  # It has been stopped or resumed in the meantime, and is back in the queue for that.
    if feature.state == State.PAUSED:
        transitions.schedule(feature.project_id)  # Another feature can have the worker now.
    else:
        reason = "" if feature.reason else reason
        transitions.apply(feature, SystemAction.HOLD, "put the work on hold", reason=reason)


def resume_feature(feature: Feature, by: User | None) -> None:
    job = feature.job
    assert job
    if job.step == Step.BUILD and job.status == Job.Status.PAUSED:
        to = State.REQUEUED
        queue.end_paused(job)
    else:
        to = State.BUILDING if job.step == Step.BUILD else State.EVALUATING
        queue.resume(job)
    transitions.apply(feature, Action.RESUME, "resumed the work", by=by, to=to)


def pause_run(run: Run, reason: str, by: User | None = None) -> None:
    """Pause a run's builds and its final review. Evaluations under way go on to their end."""
    run.refresh_from_db()
    if run.status != Run.Status.RUNNING:
        return
    with transitions.batch():
        transitions.apply_to_run(run, RunAction.PAUSE, f"paused run {run.pk}", by=by, reason=reason)
        run.features.filter(queued_by_person=True).update(queued_by_person=False)
        for feature in run.features.filter(state=State.BUILDING):
            pause_feature(feature, by, f"{run} is paused. {reason}")
        for job in run.jobs.active().filter(step=Step.FINAL_REVIEW):
            queue.pause(job)


def pause_for_budget(job: Job, run: Run, reason: str) -> None:
    """Pause a job whose next model call no budget can cover, and its run with it."""
    was_running = run.status == Run.Status.RUNNING
    pause_run(run, reason)
    queue.pause(job)
    run.reason, run.out_of_budget_since = storable(reason), timezone.now()
    run.save(update_fields=["reason", "out_of_budget_since"])
    if was_running:
        webhooks.about_run(run)


def resume_run(run: Run, by: User | None) -> None:
    with transitions.batch():
        transitions.apply_to_run(run, RunAction.RESUME, f"resumed run {run.pk}", by=by)
        for feature in run.features.filter(state__in=[State.PAUSING, State.PAUSED]):
            resume_feature(feature, by=None)
        for job in run.jobs.filter(finished_at=None, pause_requested=True):
            queue.resume(job)


def resume_if_affordable(run: Run) -> None:
    """Resume a run that a budget paused, if the budgets can now cover what it was refused."""
    if run.out_of_budget_since and not allowed.why_not_for_run(run, RunAction.RESUME):
        resume_run(run, by=None)


def paused_by(user: User) -> str:
    return f"{history.name_of(user)} paused it."
