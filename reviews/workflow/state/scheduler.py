"""Works out what can be started in a project. It only reads; `transitions.py` does the starting.

It looks at how things stand, not at what has just happened, so it is safe to ask at any time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from reviews.models import Approval, Feature, Project, Run, State, Step, states
from reviews.text import listed, plural
from reviews.workflow.jobs.arguments import BuildJob, JobArguments, MergeJob, MoveJob
from reviews.workflow.state.stack import Node, Stack
from reviews.workflow.state.table import RunAction, SystemAction


@dataclass(frozen=True)
class FeatureMove:
    feature_id: int
    move: SystemAction
    note: str
    job: JobArguments | None = None
    reason: str = ""


@dataclass(frozen=True)
class RunMove:
    run: Run
    action: RunAction
    note: str
    reason: str = ""


def due_in(project: Project) -> list[FeatureMove | RunMove]:
    """Return the moves that are due. Ask again once they are made, since they may allow more."""
    stack, runs = Stack(project), project.runs.in_bulk()
    if moves := [move for node in stack.open if (move := _due_for(stack, node))]:
        return [*moves]
    ready = [node for node in stack.open if _may_be_built(stack, node, runs.get(node.run or 0))]
    if builds := list(_builds(project, stack, ready, runs)):
        return builds
    return list(_run_endings(stack, ready, runs))


def has_work_left(run: Run) -> bool:
    """Return whether any of a run's features is at work, or is queued and waits for no other."""
    stack = Stack(run.project)
    return any(
        node.is_at_work or (node.is_queued and not stack.queue_waits_for(node))
        for node in stack.open
        if node.run == run.pk
    )


def why_still_queued(feature: Feature) -> str:
    """Return what keeps a queued feature from being built."""
    stack = Stack(feature.project)
    if feature.run and feature.run.status == Run.Status.PAUSED and not feature.queued_by_person:
        return f"{feature.run} is paused."
    if awaited := stack.queue_waits_for(stack[feature.pk]):
        return f"It will be built once {listed([node.ident for node in awaited])} has passed."
    busy = [node.ident for node in stack.open if node.occupies_generator]
    if len(busy) >= feature.project.max_parallel:
        most = plural(feature.project.max_parallel, "feature")
        return f"The project builds {most} at once, and is busy with {listed(busy)}."
    return ""


def ending_of(run: Run, reason: str = "") -> RunMove:
    """Return the move that finishes a run. Its reason names the features that were left unbuilt."""
    if left := list(run.features.filter(state__in=states.IN_QUEUE).values_list("ident", flat=True)):
        reason = f"{reason} Not built, because what they depend on is not ready: {listed(left)}."
    return RunMove(run, RunAction.FINISH, f"finished run {run.pk}", reason.strip())


def _due_for(stack: Stack, node: Node) -> FeatureMove | None:
    if node.source == Feature.Source.REPLAY and not (node.is_queued or node.is_at_work):
        ending = Feature.objects.values_list("reason", flat=True).get(pk=node.pk)
        reason = f"It was built again only to compare. {ending}".strip()
        return FeatureMove(node.pk, SystemAction.RETIRE, "closed the replay", reason=reason)
    if stack.needs_new_base(node):
        note = f"began to move round {node.number} to a new base"
        return FeatureMove(node.pk, SystemAction.START_MOVE, note, MoveJob())
    if node.state == State.APPROVED and not stack.merge_waits_for(node):
        approval = Approval.pending_on(Feature.objects.get(pk=node.pk))
        assert approval
        note = f"began to merge round {node.number}"
        return FeatureMove(node.pk, SystemAction.START_MERGE, note, MergeJob(approval.pk))
    return None


def _may_be_built(stack: Stack, node: Node, run: Run | None) -> bool:
    if not node.is_queued:
        return False
    if run and run.status == Run.Status.PAUSED and not node.queued_by_person:
        return False
    return not stack.queue_waits_for(node)


def _builds(
    project: Project, stack: Stack, ready: list[Node], runs: dict[int, Run]
) -> Iterator[FeatureMove | RunMove]:
    """Yield as many builds as the project has room for. Work that has begun goes first."""
    room = project.max_parallel - sum(node.occupies_generator for node in stack.open)
    in_order = sorted(ready, key=lambda n: (n.state != State.REQUEUED, not n.queued_by_person))
    starting = in_order[: max(room, 0)]
    held_up = (node for node in starting if node.state == State.QUEUED)
    for key in {node.run for node in held_up if node.run and not node.queued_by_person}:
        if runs[key].status == Run.Status.FINISHED:
            yield RunMove(runs[key], RunAction.REOPEN, f"went on with run {key}")
    for node in starting:
        yield FeatureMove(node.pk, SystemAction.START_BUILD, "started the generator", BuildJob())


def _run_endings(stack: Stack, ready: list[Node], runs: dict[int, Run]) -> Iterator[RunMove]:
    """Yield the final review, or else the end, of each run that has nothing left to build."""
    going = {node.run for node in stack.open if node.is_at_work} | {node.run for node in ready}
    for run in runs.values():
        if run.status != Run.Status.RUNNING or run.pk in going:
            continue
        sound = run.features.filter(current__evaluation__awaits_person_only=True)
        if run.is_replay or not (run.project.has_spec and sound.exclude(state=State.CLOSED)):
            yield ending_of(run)
        elif not run.jobs.filter(step=Step.FINAL_REVIEW, finished_at=None).exists():
            note = f"began the final review of run {run.pk}"
            yield RunMove(run, RunAction.START_FINAL_REVIEW, note)
