"""What a person can do to have features built: one now, or many in a run."""

from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.agents import presets, providers
from reviews.errors import Problem
from reviews.models import Event, Feature, Job, Project, Remedy, Run, State, Step, Worker
from reviews.values import Verdict
from reviews.workflow.jobs import queue
from reviews.workflow.people import history
from reviews.workflow.state import scheduler, transitions
from reviews.workflow.state.stack import Stack


@transaction.atomic
def build(feature: Feature, by: User) -> Feature:
    """Start now, or as soon as the features that it depends on can be built on."""
    feature = transitions.locked(feature.pk)
    if feature.state == State.BUILDING:
        return feature
    transitions.require(feature, State.PLANNED, *transitions.UP_FOR_DECISION)
    history.record(feature, by, "set the generator to work")
    if feature.state == State.PLANNED and waits_for(feature):
        feature.wanted = True
        feature.save(update_fields=["wanted"])
    else:
        # Going on after an interruption keeps the count, so that the cap still means something.
        has_passed = feature.current is not None and feature.current.verdict == Verdict.PASS
        scheduler.start(feature, count_again=has_passed or feature.remedy != Remedy.BUILD)
        resume_feature(feature)
    return feature


@transaction.atomic
def build_all(
    project: Project,
    by: User,
    budget: Decimal | None = None,
    only: Q | None = None,
    run: Run | None = None,
) -> Run:
    """Planned and stopped features that no person owns. They join any run that is under way."""
    stopped = Q(state=State.NEEDS_ATTENTION, run__status=Run.Status.STOPPED) & ~Q(
        remedy=Remedy.MERGE
    )
    planned = project.features.filter(only or Q(), Q(state=State.PLANNED) | stopped, replays=None)
    chosen = [feature for feature in planned if not feature.is_human_owned]
    if not (chosen or only):
        raise Problem(f"{project} has no planned feature for the generator to build.")
    run = run or open_runs(project).filter(mode="").last() or project.runs.create()
    project.runs.filter(pk=run.pk).update(finished_at=None)
    project.features.filter(pk__in=[each.pk for each in chosen]).update(wanted=True, run=run)
    Event.objects.bulk_create(history.event(each, by, f"put it in run {run.pk}") for each in chosen)
    resume(run, run.budget if budget is None else run.spent() + budget)
    return run


def open_runs(project: Project) -> QuerySet[Run]:
    return project.runs.filter(finished_at=None)


@transaction.atomic
def pause(run: Run, by: User) -> None:
    history.record(run.project, by, f"paused run {run.pk}")
    scheduler.pause(Run.objects.select_for_update().get(pk=run.pk), "A person paused it.")


@transaction.atomic
def resume(run: Run, budget: Decimal | None, by: User | None = None) -> None:
    if by:
        history.record(run.project, by, f"had run {run.pk} go on")
    Run.objects.filter(pk=run.pk).update(budget=budget)
    if (
        open_runs(run.project)
        .filter(pk=run.pk)
        .update(status=Run.Status.RUNNING, reason="", out_of_budget_since=None)
    ):
        queue.resume(Job.objects.filter(run=run))
        scheduler.advance(run.project)


@transaction.atomic
def review_again(run: Run, by: User) -> None:
    Run.objects.filter(pk=run.pk).update(finished_at=None)
    resume(run, run.budget, by)


def resume_for_money(runs: QuerySet[Run]) -> None:
    """One that still lacks it pauses again before it has spent any."""
    for run in runs.filter(status=Run.Status.PAUSED).exclude(out_of_budget_since=None):
        resume(run, run.budget)


def resume_on_a_new_day() -> None:
    runs = Run.objects.exclude(project__daily_budget=None)
    resume_for_money(runs.filter(out_of_budget_since__date__lt=timezone.now().date()))


@transaction.atomic
def stop_run(run: Run, by: User) -> None:
    """What has been built is kept."""
    history.record(run.project, by, f"stopped run {run.pk}")
    run.features.update(wanted=False)
    scheduler.end(run, "A person stopped it.", Run.Status.STOPPED)
    for job in run.jobs.filter(step=Step.FINAL_REVIEW, finished_at=None):
        queue.stop(job)
    for feature in run.features.filter(state__in=[State.BUILDING, State.EVALUATING]):
        stop(feature, by)
    scheduler.advance(run.project)


@transaction.atomic
def stop(feature: Feature, by: User) -> None:
    """Stop its build or evaluation. Its run goes on without it."""
    feature = transitions.locked(feature.pk)
    transitions.require(feature, State.BUILDING, State.EVALUATING)
    assert feature.job
    history.record(feature, by, "stopped the work")
    queue.stop(feature.job)
    feature.job.refresh_from_db()
    if not feature.job.is_active:  # No worker has it, so none will report back.
        transitions.give_up(feature, Step(feature.job.step), feature.job.message)
        scheduler.advance(feature.project)


@transaction.atomic
def pause_feature(feature: Feature, by: User) -> None:
    history.record(feature, by, "paused the work")
    queue.pause(Job.objects.filter(pk=feature.job_id or 0))


@transaction.atomic
def resume_feature(feature: Feature, by: User | None = None) -> None:
    if by:
        history.record(feature, by, "resumed the work")
    queue.resume(Job.objects.filter(pk=feature.job_id or 0))


def unavailable_reason(project: Project, at_hand: list[str] | None = None) -> str:
    """Why a build would fail at once: with these providers, or with those of the live workers."""
    command = project.generator_command
    if command in presets.PRESETS and (misfit := presets.misfit(command, project.generator_model)):
        return misfit
    if not project.builds_with_model or (at_hand is None and not Worker.alive().exists()):
        return ""
    lack = providers.unavailable_reason(
        project.generator_model, Worker.providers_alive() if at_hand is None else at_hand
    )
    return lack and (
        f"Where the worker runs, {lack}. Mend that and start harnessweb again, "
        "or give the project a generator command."
    )


def waits_for(feature: Feature) -> list[str]:
    """A person who asks for it has decided to do without any that was closed."""
    stack = Stack(feature.project)
    return [node.ident for node in stack.build_waits_for(stack[feature.pk]) if not node.is_over]
