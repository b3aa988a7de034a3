"""Starts whatever has become possible. Call these inside a transaction.

`advance` looks at how things stand, not at what has just happened, so it is safe to call any time.
"""

from django.utils import timezone

from reviews.models import Feature, Job, Project, Run, State, Step
from reviews.values import listed, storable
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import BuildJob, FinalReviewJob, MergeJob, MoveJob
from reviews.workflow.people import webhooks
from reviews.workflow.state import transitions
from reviews.workflow.state.stack import Node, Stack


def advance(project: Project) -> None:
    project = Project.objects.select_for_update().get(pk=project.pk)
    stack, runs = Stack(project), project.runs.in_bulk()
    for node in stack.open:
        _go_on_with(stack, node)
    if any(map(stack.is_stale, stack.open)):  # Those are at work now.
        stack = Stack(project)

    def may_start(node: Node) -> bool:
        is_paused = node.run is not None and runs[node.run].status == Run.Status.PAUSED
        return node.wanted and not is_paused and not stack.build_waits_for(node)

    ready = [node for node in stack.open if may_start(node)]
    room = project.max_parallel - sum(n.is_at_work and _is_the_generator_s(n) for n in stack.open)
    for node in ready[: max(room, 0)]:
        if node.run:  # It may have finished while this one was held up.
            project.runs.filter(pk=node.run).update(status=Run.Status.RUNNING, finished_at=None)
        start(transitions.locked(node.pk))
    going = {node.run for node in stack.open if node.is_at_work} | {node.run for node in ready}
    for run in runs.values():
        if run.status == Run.Status.RUNNING and run.pk not in going:
            _wind_up(project, run)


def _go_on_with(stack: Stack, node: Node) -> None:
    if node.source == Feature.Source.REPLAY and not (node.wanted or node.step):
        feature = transitions.locked(node.pk)
        transitions.move(
            feature, State.CLOSED, f"Built again only to compare. {feature.reason}".strip()
        )
    elif stack.is_stale(node):
        _hand_on(node, State.EVALUATING)
    elif node.state == State.APPROVED and not node.step and not stack.merge_waits_for(node):
        _hand_on(node, State.APPROVED)


def _hand_on(node: Node, state: State) -> None:
    feature = transitions.locked(node.pk)
    assert feature.current
    standing = feature.current.approvals.filter(undone_at=None)
    approval_id = standing.latest("pk").pk if node.state == State.APPROVED else None
    transitions.start_job(
        feature,
        state,
        MergeJob(approval_id or 0) if state == State.APPROVED else MoveJob(approval_id),
    )


def _is_the_generator_s(node: Node) -> bool:
    return node.state == State.BUILDING or node.maker in ("model", "command")


def start(feature: Feature, count_again: bool = False) -> None:
    if count_again:
        feature.counted_after = feature.next_round_number - 1
    transitions.start_job(feature, State.BUILDING, BuildJob())


def _wind_up(project: Project, run: Run) -> None:
    sound = run.features.filter(current__evaluation__awaits_person_only=True).exclude(
        state=State.CLOSED
    )
    if run.is_replay or not (project.has_spec and sound.exists()):
        end(run)
    elif not run.jobs.filter(step=Step.FINAL_REVIEW, finished_at=None).exists():
        queue.enqueue(FinalReviewJob(), project, run=run)


def pause(run: Run | None, reason: str, lacks_money: bool = False) -> None:
    if run and run.is_open:
        is_news = lacks_money and run.status != Run.Status.PAUSED  # Any other cause is a feature's.
        run.status, run.reason = Run.Status.PAUSED, storable(reason)
        run.out_of_budget_since = timezone.now() if lacks_money else None
        run.save(update_fields=["status", "reason", "out_of_budget_since"])
        queue.pause(Job.objects.filter(run=run))
        if is_news:
            webhooks.about_run(run)


def end(run: Run, reason: str = "", status: Run.Status = Run.Status.FINISHED) -> None:
    if left := list(run.features.filter(wanted=True).values_list("ident", flat=True)):
        reason = f"{reason} Not built, for want of what they depend on: {listed(left)}.".strip()
    unfinished = Run.objects.filter(pk=run.pk, finished_at=None)
    unfinished.update(status=status, reason=storable(reason), finished_at=timezone.now())
