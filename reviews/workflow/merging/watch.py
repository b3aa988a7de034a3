"""Noticing what people did to the target by hand, and what that means for open reviews."""

import re

from django.db.models import QuerySet
from django.utils import timezone

from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.models import Approval, Decision, Feature, Project, Round, State
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.merging import pull_cleanup, watched_branches
from reviews.workflow.rounds import viewed
from reviews.workflow.state import scheduler, transitions


def fetch(lease: Lease, _: FetchJob) -> None:
    project = lease.job.project
    with clones.open_clone(project) as clone:
        try:
            tips = sync.sync_project(lease, clone)
        except Problem as problem:
            pull_cleanup.note_out_of_reach(lease, problem)
            raise
        watched_branches.take_in(lease, clone, tips)
        pull_cleanup.clear_up(lease, tips)
        if project.watched_tip != project.tip:
            pull_cleanup.notice_merged(lease)
            _notice_undone(lease, clone)
        waiting = project.features.filter(state__in=transitions.UP_FOR_DECISION)
        rounds = Round.objects.filter(pk__in=waiting.values("current"))
        unmerged = set(project.features.exclude(state=State.MERGED).values_list("pk", flat=True))
        for round in rounds.exclude(compared_with=project.tip):
            lease.checkpoint()
            # Without what it stands on, it would only seem to conflict.
            if unmerged.isdisjoint(pk for pk, _ in round.parents):
                _compare(lease, clone, round)
    with lease.finish():
        Project.objects.filter(pk=project.pk).update(watched_tip=project.tip)


def _compare(lease: Lease, clone: Clone, round: Round) -> None:
    project = lease.job.project
    is_merged, conflicts = False, tuple[str, ...]()
    if round.base != project.tip:
        try:
            clones.restore(clone, round)
        except Problem:  # Whoever tries to merge it will be told.
            return
        is_merged, conflicts = _outlook(clone, round, project.tip)
    with lease.write():
        Round.objects.filter(pk=round.pk).update(conflicts=conflicts, compared_with=project.tip)
        feature = transitions.locked(round.feature_id)
        if is_merged and feature.current == round and feature.state in transitions.UP_FOR_DECISION:
            note_merged_by_hand(feature, round)


def note_merged_by_hand(feature: Feature, round: Round) -> None:
    reason = f"Round {round.number} is in {feature.project.branch} already: it was merged by hand."
    viewed.note_decision(round, Decision.MERGED)
    transitions.move(feature, State.MERGED, reason)
    scheduler.advance(feature.project)


def _outlook(clone: Clone, round: Round, tip: str) -> tuple[bool, tuple[str, ...]]:
    """Whether the target has the round already, and if not, where the two conflict."""
    was_undone = round.feature.rounds.filter(approvals__undone_at__isnull=False).exists()
    if not was_undone and clone.is_ancestor(round.head, tip):
        return True, ()
    # A squash or a rebase leaves no trace but the change itself.
    whole = clone.apply(round.base, clone.tree(round.head), tip)
    if not whole.conflicts:
        return whole.tree == clone.tree(tip), ()
    return False, plan_file.apply(clone, round.base, round.head, tip).conflicts


def _notice_undone(lease: Lease, clone: Clone) -> None:
    project = lease.job.project
    if not clone.has(project.watched_tip):
        return
    before, now = project.watched_tip, project.tip
    dropped = clone.git("rev-list", f"{now}..{before}").text.split()
    said = "\n".join(clone.messages(before, now))
    reverted = re.findall(r"This reverts commit ([0-9a-f]{40,64})", said)
    for approval in _standing(project):
        if approval.commit not in dropped and approval.commit not in reverted:
            continue
        round = approval.round
        clones.restore(clone, round)
        if plan_file.apply(clone, round.base, round.head, now).tree == clone.tree(now):
            continue  # History was rewritten, but the change is still there.
        with lease.write():
            feature = transitions.locked(round.feature_id)
            if feature.state == State.MERGED and feature.job is None:
                _standing(project).filter(pk=approval.pk).update(undone_at=timezone.now())
                _reopen(feature, approval.commit in dropped)


def _reopen(feature: Feature, was_reset: bool) -> None:
    how = "no longer has its merge" if was_reset else "has had its merge reverted by hand"
    transitions.move(feature, State.IN_REVIEW, f"{feature.project.branch} {how}.")


def _standing(project: Project) -> QuerySet[Approval]:
    approvals = Approval.objects.filter(round__feature__project=project, undone_at=None)
    return approvals.exclude(landed_at=None)
