"""What a person can do to have features built: one now, or many in a run."""

from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.agents import presets, providers
from reviews.errors import Problem
from reviews.forges.values import PullState
from reviews.models import Feature, Project, Run, State, Step, Worker, states
from reviews.text import plural
from reviews.values import Verdict
from reviews.workflow.jobs import queue
from reviews.workflow.people import history
from reviews.workflow.people.history import clean_text
from reviews.workflow.state import allowed, pausing, transitions
from reviews.workflow.state.seen import Outdated, Seen, require_same_round
from reviews.workflow.state.table import Action, RunAction


@transaction.atomic
def build(feature: Feature, by: User, message: str = "", seen: Seen | None = None) -> Feature:
    """Queue a feature for the generator, with a message if there is one.

    If it is being built already, the message is sent as a note. If it is paused, it is resumed.
    """
    feature = transitions.locked(feature.pk)
    if feature.state in (State.BUILDING, State.PAUSING, State.PAUSED):
        if message.strip():
            send_note(feature, by, message)
        if feature.state != State.BUILDING:
            resume_feature(feature, by)
        elif not message.strip():
            history.record(feature, by, "asked for it to be built, as it is being")
        return transitions.locked(feature.pk)
    require_same_round(feature, seen)
    allowed.require(feature, Action.BUILD)
    if lack := why_no_generator(feature.project):
        raise Problem(lack)
    if message.strip():
        feature.advice.create(author=by, about=feature.reason, text=clean_text(message))
    # Going on after an interruption keeps the count, so that the cap still means something.
    has_passed = feature.current is not None and feature.current.verdict == Verdict.PASS
    if has_passed or feature.state not in (State.NEEDS_ROUND, State.REQUEUED):
        restart_round_count(feature)
    _note_who_asked(Feature.objects.filter(pk=feature.pk), by)
    transitions.apply(feature, Action.BUILD, "asked for it to be built", by=by, words=message)
    return feature


def _note_who_asked(features: QuerySet[Feature], by: User | None) -> None:
    features.update(build_asked_by=by)
    features.filter(author=None).update(author=by)


def restart_round_count(feature: Feature) -> None:
    """Give the generator its full number of rounds again."""
    feature.counted_after = feature.next_round_number - 1
    feature.save(update_fields=["counted_after"])


@transaction.atomic
def send_note(feature: Feature, by: User, text: str) -> None:
    """Tell the generator something. It reads that before its next turn, and in each later task."""
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.SEND_NOTE)
    feature.advice.create(author=by, text=clean_text(text))
    transitions.apply(feature, Action.SEND_NOTE, "told the generator", by=by, words=text)


@transaction.atomic
def pause_feature(feature: Feature, by: User) -> None:
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.PAUSE)
    pausing.pause_feature(feature, by, pausing.paused_by(by))


@transaction.atomic
def resume_feature(feature: Feature, by: User) -> None:
    """Resume one feature, even if its run stays paused."""
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.RESUME)
    pausing.resume_feature(feature, by)


@transaction.atomic
def stop_feature(feature: Feature, by: User) -> None:
    """Stop the work on a feature, or take it out of the queue. Its run goes on without it."""
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.STOP)
    with transitions.batch():
        _stop(feature, by)
        if feature.run:  # It may have been this feature's budget that paused the run.
            pausing.resume_if_affordable(feature.run)


def _stop(feature: Feature, by: User) -> None:
    reason = "It was taken out of the queue." if feature.state == State.REQUEUED else ""
    transitions.apply(feature, Action.STOP, "stopped the work", by=by, reason=reason)
    if job := feature.job:
        queue.stop(job)
        job.refresh_from_db()
        if not job.is_active:  # No worker has it, so none will report back.
            transitions.give_up(feature, job.message)


@transaction.atomic
def build_all(
    project: Project,
    by: User,
    budget: Decimal | None = None,
    only: Q | None = None,
    run: Run | None = None,
) -> Run:
    """Queue the planned and stopped features that no person owns, and return their run.

    They join a run that is under way, and the budget is then added to what that has spent.
    """
    stopped = Q(state__in=[State.NEEDS_ROUND, State.NEEDS_VERDICT], run__status=Run.Status.STOPPED)
    unbuilt = Q(state__in=[State.PLANNED, State.QUEUED]) | stopped
    planned = project.features.filter(only or Q(), unbuilt, replays=None)
    planned = planned.exclude(pull__state=PullState.OPEN)
    chosen = [feature for feature in planned if not feature.is_human_owned]
    if not (chosen or only):
        raise Problem(f"{project} has no planned feature for the generator to build.")
    run = run or open_runs(project).filter(mode="").last() or project.runs.create()
    with transitions.batch():
        if budget is not None:
            run.budget = run.spent() + budget
            run.save(update_fields=["budget"])
        add_to_run(run, chosen, by)
        if not allowed.why_not_for_run(run, RunAction.RESUME):
            pausing.resume_run(run, by)
    run.refresh_from_db()
    return run


def add_to_run(run: Run, features: list[Feature], by: User | None) -> None:
    """Queue features as part of a run. Call it inside a transaction."""
    with transitions.batch():
        note = f"added {plural(len(features), 'feature')} to run {run.pk}"
        transitions.apply_to_run(run, RunAction.ADD_FEATURES, note, by=by)
        added = Feature.objects.filter(pk__in=[feature.pk for feature in features])
        added.update(run=run)
        _note_who_asked(added, by)
        transitions.apply_to_all(features, Action.BUILD, f"put it in run {run.pk}", by)


def open_runs(project: Project) -> QuerySet[Run]:
    return project.runs.filter(finished_at=None)


@transaction.atomic
def pause_run(run: Run, by: User) -> None:
    run.refresh_from_db()
    if run.status != Run.Status.PAUSED:  # Asking twice is the same as asking once.
        allowed.require_for_run(run, RunAction.PAUSE)
        pausing.pause_run(run, pausing.paused_by(by), by)


@transaction.atomic
def resume_run(run: Run, by: User) -> None:
    run.refresh_from_db()
    if run.status != Run.Status.RUNNING:  # Asking twice is the same as asking once.
        allowed.require_for_run(run, RunAction.RESUME)
        pausing.resume_run(run, by)


@transaction.atomic
def change_budget(run: Run, budget: Decimal | None, by: User, seen: str | None = None) -> None:
    """Set a run's budget. If that budget had paused the run and now covers it, the run goes on.

    `seen` is the run's `budget_text` as the person's page had it.
    """
    run.refresh_from_db()
    if seen not in (None, run.budget_text) and budget != run.budget:
        change = "removed the budget" if run.budget is None else f"set it to ${run.budget:,.2f}"
        raise Outdated(f"Somebody has {change} since you looked.", run.budget_text)
    run.budget = budget
    run.save(update_fields=["budget"])
    change = "removed the budget" if budget is None else f"set a budget of ${budget:,.2f}"
    transitions.apply_to_run(run, RunAction.CHANGE_BUDGET, f"{change} for run {run.pk}", by=by)
    pausing.resume_if_affordable(run)


@transaction.atomic
def stop_run(run: Run, by: User) -> None:
    """End a run, and stop its features. What has been built is kept."""
    run.refresh_from_db()
    allowed.require_for_run(run, RunAction.STOP)
    with transitions.batch():
        note = f"stopped run {run.pk}"
        reason = f"{history.name_of(by)} stopped it."
        transitions.apply_to_run(run, RunAction.STOP, note, by=by, reason=reason)
        for job in run.jobs.filter(step=Step.FINAL_REVIEW, finished_at=None):
            queue.stop(job)
        queued = list(run.features.filter(state=State.QUEUED))
        transitions.apply_to_all(queued, Action.STOP, note, by)
        # An edit is a reviewer's own request, and no part of the run.
        going = run.features.filter(state__in=[*states.AT_WORK, State.REQUEUED])
        for feature in going.exclude(state__in=states.BEING_EDITED):
            _stop(feature, by)


@transaction.atomic
def review_again(run: Run, by: User) -> None:
    """Open a run that has ended. With nothing left to build, that starts its final review."""
    run.refresh_from_db()
    allowed.require_for_run(run, RunAction.REOPEN)
    transitions.apply_to_run(run, RunAction.REOPEN, f"had run {run.pk} reviewed again", by=by)


def resume_affordable(runs: QuerySet[Run]) -> None:
    """Resume those of the runs that a budget paused, if the budgets now cover them."""
    for run in runs.exclude(out_of_budget_since=None):
        with transaction.atomic():
            run.refresh_from_db()
            pausing.resume_if_affordable(run)


def resume_on_a_new_day() -> None:
    runs = Run.objects.exclude(project__daily_budget=None)
    resume_affordable(runs.filter(out_of_budget_since__date__lt=timezone.now().date()))


def why_no_generator(project: Project, at_hand: list[str] | None = None) -> str:
    """Return why a build would fail at once, or an empty string if it would not.

    `at_hand` names the model providers that can be used. By default those are the live workers'.
    """
    command = project.generator_command
    if command in presets.PRESETS and (misfit := presets.misfit(command, project.generator_model)):
        return misfit
    if not project.builds_with_model or (at_hand is None and not Worker.alive()):
        return ""
    lack = providers.unavailable_reason(
        project.generator_model, Worker.providers_alive() if at_hand is None else at_hand
    )
    return lack and (
        f"Where the worker runs, {lack}. Fix that and start harnessweb again, "
        "or give the project a generator command."
    )
