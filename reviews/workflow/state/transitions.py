"""The only code that changes a feature's state, its current round or its job, or a run's status.

Each transition checks the table, writes its entry in the history, and then has the scheduler start
whatever has become possible. Call these functions inside a transaction.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from django.contrib.auth.models import User
from django.utils import timezone

from reviews.errors import Problem
from reviews.models import (
    Approval,
    Event,
    Feature,
    Job,
    Project,
    Revert,
    Round,
    Run,
    State,
    Step,
    Vote,
    states,
)
from reviews.text import storable
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import FetchJob, FinalReviewJob, JobArguments, ReportToHostJob
from reviews.workflow.people import history, webhooks
from reviews.workflow.state import scheduler, table, turns
from reviews.workflow.state.table import Action, Move, RunAction, SystemAction

# Inside `batch`, the keys of the projects that the scheduler is to look at afterwards.
_projects_to_schedule: ContextVar[set[int] | None] = ContextVar("projects", default=None)
# After one of these, nobody needs to be told any longer that an earlier approval ended.
_NEW_DECISIONS = (Action.MERGE, Action.MERGE_WHEN_IT_PASSES, Action.REQUEST_CHANGES, Action.CLOSE)
_WAYS_INTO_THE_QUEUE = (Action.BUILD, Action.REQUEST_CHANGES, Action.RESUME)
_FIELDS = ["state", "reason", "current", "job", "approval_note", "queued_by_person", "changed_at"]


class NeedsAttention(Problem):
    """A job's problem that concerns its feature alone, with the state in which to leave that."""

    def __init__(self, message: str, state: State) -> None:
        super().__init__(message)
        self.state = state


class NotInTable(Exception):
    """The code asked for a transition that the table does not have, which is a bug."""


def locked(feature_id: int) -> Feature:
    """Return the feature as it is now. Nobody else can change it until the transaction ends."""
    return Feature.objects.select_for_update().get(pk=feature_id)


def feature_of(job: Job) -> Feature | None:
    """Return the job's feature, locked, or None if something has taken the job's place."""
    return Feature.objects.select_for_update().filter(job=job).first()


def apply(
    feature: Feature,
    move: Move,
    note: str,
    *,
    by: User | None = None,
    words: str = "",
    to: State | None = None,
    reason: str = "",
    round: Round | None = None,
    job: JobArguments | None = None,
    keeps_approval: bool = False,
) -> None:
    """Move a locked feature as the table says.

    Args:
        note: What was done, for the history. It follows a name, as in "approved round 2".
        by: The person who did it, or None for harnessweb.
        words: What the person typed with it. The history quotes that.
        to: The new state, where the table gives several. The default is the first.
        reason: What pages show as the cause of the new state.
        round: The round that becomes the current one.
        job: The job to queue in place of the feature's own. A new state with a job needs one.
        keeps_approval: Keep an approval that the move would otherwise end.
    """
    state = _destination(feature, move, to)
    repeats_note = note in reason
    history.record(feature, by, note, words or ("" if repeats_note else reason))
    if move in _NEW_DECISIONS:
        feature.approval_note = ""
    may_keep = move in table.MOVES_THAT_KEEP_AN_APPROVAL and state in table.STATES_WITH_AN_APPROVAL
    if not (keeps_approval or may_keep):
        _end_approval(feature, by, note, is_withdrawn=move is Action.WITHDRAW)
    if move in table.MOVES_THAT_END_ALL_VOTES:
        Vote.objects.filter(round__feature=feature).delete()
    is_news = _is_news(feature, state)

    # The old reason stays if nothing else changes, and also when a pause that gave it takes hold.
    is_unchanged = state == feature.state and not (job or round)
    if reason or not (is_unchanged or state is State.PAUSED):
        feature.reason = storable(reason)
    is_asked_for = feature.queued_by_person or (by is not None and move in _WAYS_INTO_THE_QUEUE)
    feature.queued_by_person = state in states.IN_QUEUE and is_asked_for
    feature.state, feature.current = state, round or feature.current
    _replace_job(feature, job)
    feature.save(update_fields=_FIELDS)

    if is_news:
        webhooks.about_feature(feature)
        turns.announce(feature)
    report_to_host(feature)
    schedule(feature.project_id)
    if _projects_to_schedule.get() is None:
        feature.refresh_from_db()  # The scheduler may have moved it on.


def report_to_host(feature: Feature) -> None:
    """Have the feature's pull request brought up to date, unless a job is about to do that."""
    if not feature.open_pull:
        return
    not_begun = [Job.Status.QUEUED, Job.Status.WAITING]
    if not feature.jobs.filter(step=Step.REPORT_TO_HOST, status__in=not_begun).exists():
        queue.enqueue(ReportToHostJob(), feature.project, feature)


def _is_news(feature: Feature, new_state: State) -> bool:
    """Return whether people are to hear of a move: a job has left the feature to a person.

    Nobody is told of what a person has just done themselves, such as stopping the work.
    """
    job = feature.job
    has_ended_by_itself = bool(job and job.finished_at and not job.stop_requested)
    needs_a_person = new_state in (*states.WAITING_FOR_A_PERSON, State.REVERT_FAILED)
    return has_ended_by_itself and needs_a_person and not feature.replays_id


def apply_to_all(features: Sequence[Feature], move: Move, note: str, by: User | None) -> None:
    """Move features that have no job and no approval, in a few queries however many they are."""
    keys: dict[State, list[int]] = {}
    for feature in features:
        keys.setdefault(_destination(feature, move, None), []).append(feature.pk)
    for state, moved in keys.items():
        Feature.objects.filter(pk__in=moved).update(
            state=state, reason="", queued_by_person=False, changed_at=timezone.now()
        )
    Event.objects.bulk_create(history.event(feature, by, note) for feature in features)
    if features:
        schedule(features[0].project_id)


def give_up(feature: Feature, reason: str, to: State | None = None) -> None:
    """Record that the feature's job has ended without doing its work."""
    step = Step(feature.job.step) if feature.job else Step.MERGE
    for decision in filter(None, (Approval.pending_on(feature), Revert.pending_on(feature))):
        decision.is_moving_branch = False
        decision.save(update_fields=["is_moving_branch"])
    if step is Step.REVERT:
        reason = f"It was not reverted: {reason}"
    elif step in (Step.DROP, Step.APPLY_SUGGESTIONS):
        reason = f"Nothing was {'dropped' if step is Step.DROP else 'applied'}. {reason}"
        to = State.IN_REVIEW if feature.current and feature.current.verdict else State.NEEDS_VERDICT
    elif step is Step.EVALUATE:
        to = State.NEEDS_VERDICT
    apply(feature, SystemAction.GIVE_UP, f"could not finish the {step.noun}", to=to, reason=reason)


def apply_to_run(
    run: Run, action: RunAction, note: str, *, by: User | None = None, reason: str = ""
) -> None:
    """Move a run as the table says. The arguments mean what they do for `apply`."""
    status = table.RUN_TABLE[Run.Status(run.status)].get(action)
    if status is None:
        raise NotInTable(f"A run that is {run.status} has no action {action}.")
    history.record(run.project, by, note, reason)
    if status != run.status:
        run.status, run.reason, run.out_of_budget_since = status, storable(reason), None
        run.finished_at = None if run.is_open else timezone.now()
        run.save(update_fields=["status", "reason", "out_of_budget_since", "finished_at"])
    if action is RunAction.START_FINAL_REVIEW:
        queue.enqueue(FinalReviewJob(), run.project, run=run)
    schedule(run.project_id)


@contextmanager
def batch() -> Iterator[None]:
    """Keep the scheduler waiting until several transitions have all been made."""
    if _projects_to_schedule.get() is not None:
        yield
        return
    projects: set[int] = set()
    token = _projects_to_schedule.set(projects)
    try:
        yield
        # What the scheduler starts is a transition too, and so adds its project again.
        while projects:
            _start_what_is_due(projects.pop())
    finally:
        _projects_to_schedule.reset(token)


def schedule(project_id: int) -> None:
    """Start whatever has become possible. Call it after a change that is no transition."""
    with batch():
        projects = _projects_to_schedule.get()
        assert projects is not None
        projects.add(project_id)


def _start_what_is_due(project_id: int) -> None:
    for due in scheduler.due_in(Project.objects.get(pk=project_id)):
        if isinstance(due, scheduler.RunMove):
            apply_to_run(due.run, due.action, due.note, reason=due.reason)
        else:
            apply(locked(due.feature_id), due.move, due.note, reason=due.reason, job=due.job)


def _destination(feature: Feature, move: Move, to: State | None) -> State:
    possible = table.following(feature.state, move)
    if not possible or (to and to not in possible):
        raise NotInTable(f"A feature that is {feature.state} has no move {move} to {to or 'any'}.")
    return to or possible[0]


def _replace_job(feature: Feature, arguments: JobArguments | None) -> None:
    """Give the feature the job that its new state calls for, and stop any other."""
    kinds = table.TABLE[State(feature.state)].jobs
    if feature.job and (arguments or not kinds):
        queue.stop(feature.job)
        feature.job = None
    if arguments:
        existing = None if arguments.step is Step.BUILD else feature.current
        number = existing.number if existing else feature.next_round_number
        feature.job = queue.enqueue(arguments, feature.project, feature, round_number=number)
    step = feature.job.step if feature.job else None
    if step not in (kinds or (None,)):
        raise NotInTable(f"A feature that is {feature.state} cannot have the job {step}.")
    if feature.job and feature.state in (State.PAUSING, State.PAUSED):
        queue.pause(feature.job)


def _end_approval(feature: Feature, by: User | None, note: str, is_withdrawn: bool) -> None:
    """Delete an approval that has not landed, and leave word of that for whoever gave it."""
    approval = Approval.pending_on(feature)
    if approval is None:
        return
    approver, number = history.name_of(approval.author), approval.round.number
    if not (is_withdrawn and by == approval.author):
        feature.approval_note = (
            f"{approver}'s approval of round {number} ended when {history.name_of(by)} {note}."
        )
    if not is_withdrawn:
        history.record(feature, None, f"ended {approver}'s approval of round {number}")
    if approval.pull and not approval.pull.is_settled:
        queue.enqueue(FetchJob(), feature.project)  # The fetch closes the pull request.
    Vote.objects.filter(round__feature=feature, author=approval.author).delete()
    approval.delete()
