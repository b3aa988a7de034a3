"""The commit that a feature is built on, and moving it when that has changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F

from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Approval, Evaluation, Feature, Project, Round, State, Vote
from reviews.text import listed
from reviews.workflow.features import plan_file, runs, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import MoveJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import create, evaluate
from reviews.workflow.state import transitions
from reviews.workflow.state.stack import Node, Stack
from reviews.workflow.state.table import SystemAction


@dataclass(frozen=True)
class BaseCommit:
    commit: str
    # The unmerged rounds that the commit has, each as its feature's key and its number.
    parents: Sequence[Sequence[int]] = ()


class StackConflict(transitions.NeedsAttention):
    """A feature does not fit onto the others that were to be combined with it."""

    def __init__(self, node: Node, others: list[int], files: Sequence[str]) -> None:
        super().__init__(
            f"It needs {node.ident}, which conflicts with other work in {listed(files)}. "
            "Merge or rework that first.",
            State.NEEDS_ROUND,
        )
        self.node = node
        # The features that it could be moved onto, so that the generator resolves the conflict.
        self.others = [] if node.step or node.maker == Round.Maker.BRANCH else others

    def settle(self) -> None:
        """Have the conflicting feature moved onto the others, so that the generator resolves it."""
        feature = transitions.locked(self.node.pk)
        feature.follows = sorted({*feature.follows, *self.others})
        feature.save(update_fields=["follows"])
        transitions.schedule(feature.project_id)


def base_for(clone: Clone, project: Project, feature: Feature) -> BaseCommit:
    """Return the commit that the feature's next round is to be built on."""
    if feature.replays:
        clones.restore(clone, feature.replays)
        return BaseCommit(feature.replays.base)
    stack = Stack(project)
    node = stack[feature.pk]
    if feature.current and stack.build_waits_for(node):  # It is moved once they are ready.
        clones.restore(clone, feature.current)
        return BaseCommit(feature.current.base, feature.current.parents)
    needs = [each for each in stack.needs(node) if each.number and not each.is_over]
    landed = [each.pk for each in stack.declared(node) if each.is_merged]
    heads = Round.objects.filter(feature__in=landed, feature__current=F("pk")).values_list("head")
    holding = [head for (head,) in heads]
    if feature.source == Feature.Source.REVIEW:  # It starts from all that the final review saw.
        holding.append(project.tip)
    commit = combined(clone, project, stack, needs, holding)
    return BaseCommit(commit, [[each.pk, each.number or 0] for each in needs])


def combined(
    clone: Clone, project: Project, stack: Stack, nodes: Sequence[Node], holding: Sequence[str]
) -> str:
    """Return a commit that has the work of these features.

    The topmost one's head is used if it has all of the others, and every commit in `holding`.
    """
    if not nodes:
        return project.tip
    beneath = stack.below(nodes)
    top = _current(beneath[-1])
    clones.restore(clone, top)
    is_one_chain = len(stack.below(beneath[-1:])) == len(beneath)
    if is_one_chain and all(clone.is_ancestor(commit, top.head) for commit in holding):
        return top.head
    commit = project.tip
    for at, node in enumerate(beneath):
        clones.restore(clone, round := _current(node))
        applied = plan_file.apply(clone, project, round.base, round.head, commit)
        if applied.conflicts:
            tried = {*node.follows, *(each.pk for each in stack.below([node]))}
            raise StackConflict(
                node, [n.pk for n in beneath[:at] if n.pk not in tried], applied.conflicts
            )
        commit = clone.commit(applied.tree, [commit], round.feature.text.headline, timeless=True)
    return commit


def _current(node: Node) -> Round:
    return Round.objects.select_related("feature").get(feature=node.pk, number=node.number or 0)


def move(lease: Lease, _: MoveJob) -> None:
    """Make a new round that has the current round's change on the base that it should have."""
    project, feature = lease.job.project, Feature.objects.get(jobs=lease.job)
    round, candidate, is_same = feature.current, None, False
    assert round
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        clones.restore(clone, round)
        onto = base_for(clone, project, feature)
        if (onto.commit, onto.parents) == (round.base, round.parents):
            _skip(lease)  # What it is built on is changing again.
            return
        applied = plan_file.apply(clone, project, round.base, round.head, onto.commit)
        if not applied.conflicts:
            message = f"{feature.text.headline}\n\n{round.notes}"
            head = clone.commit(applied.tree, [onto.commit], message, clone.author(round.head))
            candidate = create.Candidate.pack(
                clone, feature, onto.commit, head, project.tip, onto.parents
            )
            before, after = Change(clone, round.base, round.head), Change(clone, onto.commit, head)
            is_same = _edits(before) == _edits(after)
    conflict = (
        f"What it builds on has changed, and conflicts with it in {listed(applied.conflicts)}."
    )
    if candidate is None and round.is_submitted:
        raise transitions.NeedsAttention(conflict, State.NEEDS_ROUND)
    with lease.finish():
        if not (current := transitions.feature_of(lease.job)):
            return
        lease.require_not_stopped()
        if candidate:
            _add_moved_round(current, round, candidate, is_same)
        else:
            runs.restart_round_count(current)
            note = "sent it back to the generator"
            transitions.apply(current, SystemAction.SEND_TO_GENERATOR, note, reason=conflict)


def _skip(lease: Lease) -> None:
    with lease.finish():
        if feature := transitions.feature_of(lease.job):
            to = State.APPROVED if Approval.pending_on(feature) else State.IN_REVIEW
            transitions.apply(feature, SystemAction.SKIP_MOVE, "left it on its base", to=to)


def _add_moved_round(
    feature: Feature, old: Round, candidate: create.Candidate, is_same: bool
) -> None:
    """Add the new round. Answers and approvals go along if the feature's own diff is the same."""
    new = create.add_round(
        feature, candidate, Round.Maker.MOVE, f"moved from round {old.number}", old.notes,
        **old.source,
    )  # fmt: skip
    runs.restart_round_count(feature)
    for answer in old.answers.all() if is_same else ():
        answer.pk, answer.round = None, new
        answer.save()
    purpose = Evaluation.Purpose.REVIEW if old.is_submitted else Evaluation.Purpose.LOOP
    job, approval = evaluate.job_for(new, purpose), Approval.pending_on(feature)
    lost = feature.project.features.filter(ident__in=feature.dependencies, state=State.CLOSED)
    is_same_text = approval is not None and approval.evaluation.case.feature == feature.text
    goes_along = is_same and is_same_text and not lost.exists()
    assert new.evaluation
    for vote in old.votes.all() if is_same and not lost.exists() else ():
        if vote.evaluation.case.feature == feature.text:
            Vote.objects.create(round=new, author=vote.author, evaluation=new.evaluation)
    if goes_along:
        old.approvals.filter(landed_at=None).update(round=new, evaluation=new.evaluation, tries=[])
    transitions.apply(
        feature, SystemAction.ADD_ROUND, create.describe(new), round=new, job=job,
        keeps_approval=goes_along,
    )  # fmt: skip


def _edits(change: Change) -> bytes:
    """Return the patch without its line numbers and blob ids, which depend on the base."""
    return re.sub(rb"(?m)^(index|@@) .*\n", b"", change.patch(context=0))
