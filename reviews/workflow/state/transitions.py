"""Moving a feature from state to state. Call these inside a transaction."""

from reviews.errors import Problem
from reviews.models import Feature, Job, Project, Remedy, Round, State, Step
from reviews.models.decisions import Landing
from reviews.values import storable
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import FetchJob, JobArguments
from reviews.workflow.people import history, webhooks

UP_FOR_DECISION = (State.IN_REVIEW, State.NEEDS_ATTENTION, State.CHANGES_REQUESTED)


class NeedsAttention(Problem):
    """A problem of this feature alone, which knows what a person can do about it."""

    def __init__(self, message: str, remedy: Remedy) -> None:
        super().__init__(message)
        self.remedy = remedy


def locked(feature_id: int) -> Feature:
    """The feature as it is now, and as it stays until the transaction ends."""
    return Feature.objects.select_for_update().get(pk=feature_id)


def feature_of(job: Job) -> Feature | None:
    """The job's feature, unless something has since taken the job's place."""
    return Feature.objects.select_for_update().filter(job=job).first()


def move(feature: Feature, state: State, reason: str = "", remedy: Remedy | None = None) -> None:
    """Come to rest in a state. A job that was at work on the feature is stopped."""
    if reason:
        verb = "left it" if remedy is Remedy.REVERT else "set it to"
        history.record(feature, None, f"{verb} {state.label.lower()}", reason)
    # Not if a person has just stopped the work, or taken an approval back.
    is_news = feature.job and feature.job.finished_at and not feature.job.stop_requested
    if feature.job:
        queue.stop(feature.job)
    feature.state, feature.reason, feature.remedy = state, storable(reason), remedy or ""
    feature.job, feature.wanted = None, False
    feature.save()
    needs_a_person = state == State.IN_REVIEW or remedy
    if is_news and needs_a_person and not feature.replays_id:
        webhooks.about_feature(feature)


def start_job(feature: Feature, state: State, arguments: JobArguments) -> Job:
    """Enter a state that a new job will lead out of."""
    move(feature, state)
    job = feature.job = queue.enqueue(arguments, feature.project, feature)
    feature.save(update_fields=["job"])
    existing = None if arguments.step is Step.BUILD else feature.current
    job.round_number = existing.number if existing else feature.next_round_number
    job.save(update_fields=["round_number"])
    return job


def ask_for_attention(feature: Feature, reason: str, remedy: Remedy) -> None:
    move(feature, State.NEEDS_ATTENTION, reason, remedy)


def give_up(feature: Feature, step: Step, reason: str, remedy: Remedy | None = None) -> None:
    """The feature's job has ended without doing its work."""
    if step is Step.REVERT:
        move(feature, State.MERGED, f"It was not reverted: {reason}", Remedy.REVERT)
    elif step is Step.DROP:
        is_judged = feature.current is not None and feature.current.verdict
        rest = (State.IN_REVIEW, None) if is_judged else (State.NEEDS_ATTENTION, Remedy.EVALUATE)
        move(feature, rest[0], f"Nothing was dropped. {reason}", rest[1])
    else:
        ask_for_attention(
            feature, reason, remedy or Remedy(Step.BUILD if step is Step.MOVE else step)
        )


def current_round(feature: Feature, number: int) -> Round:
    """The round that a decision names, which must be the one up for review."""
    if feature.current is None:
        raise Problem(f"{feature} has no round yet.")
    if feature.current.number != number:
        raise Problem(
            f"Round {number} is not the one up for review: {feature} is at round "
            f"{feature.current.number}. Look at that one, then decide."
        )
    return feature.current


def require(feature: Feature, *states: State) -> None:
    if feature.state not in states:
        raise Problem(f"That cannot be done while {feature} is {feature.state.replace('_', ' ')}.")


def lapse_approval(feature: Feature, round: Round) -> bool:
    """Take back one that has not landed. False if there is none, or it is too late."""
    unlanded = round.approvals.filter(landed_at=None)
    if round != feature.current or feature.is_over or not (latest := unlanded.last()):
        return False
    if feature.state == State.MERGING and is_past_recall(feature, latest):
        return False
    if unlanded.filter(pull__is_settled=False).exists():
        queue.enqueue(FetchJob(), feature.project)  # Which closes the pull request.
    unlanded.delete()
    if feature.is_landing or feature.remedy == Remedy.MERGE:
        move(feature, State.IN_REVIEW)
    return True


def is_past_recall(feature: Feature, landing: Landing) -> bool:
    """The branch may be moving at this moment. A pull request can be closed to the last."""
    return feature.project.landing == Project.LandingMethod.DIRECT and bool(landing.tries)
