"""The commit that a feature is built on, and moving it when that has changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F

from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Approval, Evaluation, Feature, Project, Remedy, Round, State
from reviews.values import listed
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import MoveJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import create, evaluate
from reviews.workflow.state import scheduler, transitions
from reviews.workflow.state.stack import Node, Stack


@dataclass(frozen=True)
class BaseCommit:
    commit: str
    parents: Sequence[Sequence[int]] = ()


class StackConflict(transitions.NeedsAttention):
    """A feature does not fit onto the others that were to be combined with it."""

    def __init__(self, node: Node, others: list[int], files: Sequence[str]) -> None:
        super().__init__(
            f"It needs {node.ident}, which conflicts with other work in {listed(files)}. "
            "Merge or rework that first.",
            Remedy.BUILD,
        )
        self.node = node
        # Those that it could be moved onto, for the generator to resolve that.
        self.others = [] if node.step or node.maker == Round.Maker.BRANCH else others

    def settle(self) -> None:
        feature = transitions.locked(self.node.pk)
        feature.follows = sorted({*feature.follows, *self.others})
        feature.save(update_fields=["follows"])
        scheduler.advance(feature.project)


def base_for(clone: Clone, project: Project, feature: Feature) -> BaseCommit:
    """For its next round."""
    if feature.replays:
        clones.restore(clone, feature.replays)
        return BaseCommit(feature.replays.base)
    stack = Stack(project)
    node = stack[feature.pk]
    if feature.current and stack.build_waits_for(node):  # It is moved once they are ready.
        clones.restore(clone, feature.current)
        return BaseCommit(feature.current.base, feature.current.parents)
    needs = [each for each in stack.needs(node) if each.number and not each.is_over]
    landed = [each.pk for each in stack.declared(node) if each.state == State.MERGED]
    heads = Round.objects.filter(feature__in=landed, feature__current=F("pk")).values_list("head")
    # What mends the whole app has to start from all that the final review saw.
    holding = [head for (head,) in heads] + [project.tip] * (
        feature.source == Feature.Source.REVIEW
    )
    commit = combined(clone, project, stack, needs, holding)
    return BaseCommit(commit, [[each.pk, each.number or 0] for each in needs])


def combined(
    clone: Clone, project: Project, stack: Stack, nodes: Sequence[Node], holding: Sequence[str]
) -> str:
    """A commit with these features' work. One of their heads will do, if it holds the rest."""
    if not nodes:
        return project.tip
    beneath = stack.below(nodes)
    top = _current(beneath[-1])
    clones.restore(clone, top)
    is_one_pile = len(stack.below(beneath[-1:])) == len(beneath)
    if is_one_pile and all(clone.is_ancestor(commit, top.head) for commit in holding):
        return top.head
    commit = project.tip
    for at, node in enumerate(beneath):
        clones.restore(clone, round := _current(node))
        applied = plan_file.apply(clone, round.base, round.head, commit)
        if applied.conflicts:
            tried = {*node.follows, *(each.pk for each in stack.below([node]))}
            raise StackConflict(
                node, [n.pk for n in beneath[:at] if n.pk not in tried], applied.conflicts
            )
        commit = clone.commit(applied.tree, [commit], round.feature.text.headline, timeless=True)
    return commit


def _current(node: Node) -> Round:
    return Round.objects.select_related("feature").get(feature=node.pk, number=node.number or 0)


def move(lease: Lease, arguments: MoveJob) -> None:
    approval_id = arguments.approval_id
    project, feature = lease.job.project, Feature.objects.get(jobs=lease.job)
    round, candidate, is_same = feature.current, None, False
    assert round
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        clones.restore(clone, round)
        onto = base_for(clone, project, feature)
        if (onto.commit, onto.parents) == (round.base, round.parents):
            _stay(lease, approval_id)  # What it stands on is changing again.
            return
        applied = plan_file.apply(clone, round.base, round.head, onto.commit)
        if not applied.conflicts:
            message = f"{feature.text.headline}\n\n{round.notes}"
            head = clone.commit(applied.tree, [onto.commit], message, clone.author(round.head))
            candidate = create.Candidate.pack(clone, onto.commit, head, project.tip, onto.parents)
            before, after = Change(clone, round.base, round.head), Change(clone, onto.commit, head)
            is_same = _edits(before) == _edits(after)
    if candidate is None and round.is_submitted:
        files = listed(applied.conflicts)
        raise transitions.NeedsAttention(
            f"What it builds on has changed, and conflicts with it in {files}.", Remedy.BUILD
        )
    with lease.finish():
        if driven := transitions.feature_of(lease.job):
            if candidate:
                _go_on_with(driven, round, candidate, is_same, approval_id)
            else:
                scheduler.start(driven, count_again=True)


def _stay(lease: Lease, approval_id: int | None) -> None:
    with lease.finish():
        if feature := transitions.feature_of(lease.job):
            stands = Approval.objects.filter(pk=approval_id or 0).exists()
            transitions.move(feature, State.APPROVED if stands else State.IN_REVIEW)
            scheduler.advance(feature.project)


def _go_on_with(
    feature: Feature,
    old: Round,
    candidate: create.Candidate,
    is_same: bool,
    approval_id: int | None,
) -> None:
    """What people said of the feature's own diff holds for as long as that is the same."""
    new = feature.current = create.add(
        feature, candidate, Round.Maker.MOVE, f"moved from round {old.number}", old.notes,
        branch=old.branch, branch_tip=old.branch_tip,
    )  # fmt: skip
    feature.counted_after = new.number
    for answer in old.answers.all() if is_same else ():
        answer.pk, answer.round = None, new
        answer.save()
    purpose = Evaluation.Purpose.REVIEW if old.is_submitted else Evaluation.Purpose.LOOP
    evaluate.request(feature, purpose)
    approval = old.approvals.filter(pk=approval_id or 0).first()
    lost = feature.project.features.filter(ident__in=feature.dependencies, state=State.CLOSED)
    holds = approval and not (evaluate.is_stale(feature, approval.evaluation) or lost.exists())
    if is_same and approval and holds:
        assert new.evaluation
        new.approvals.create(evaluation=new.evaluation, author=approval.author)


def _edits(change: Change) -> bytes:
    """Without the line numbers and blob ids, which follow from the base."""
    return re.sub(rb"(?m)^(index|@@) .*\n", b"", change.patch(context=0))
