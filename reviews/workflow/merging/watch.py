"""Noticing what people did to the target by hand, and what that means for open reviews."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.models import Approval, Decision, Feature, Project, Round, states
from reviews.workflow.features import plan_file, sync
from reviews.workflow.incoming import polling
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.merging import pull_cleanup, watched_branches
from reviews.workflow.people import webhooks
from reviews.workflow.rounds import viewed
from reviews.workflow.state import table, transitions
from reviews.workflow.state.table import SystemAction

# How many of the target's latest commits to a round's files are searched for a squash of it.
_COMMITS_SEARCHED = 30
_REVERTED_BY_HAND = "has had its merge reverted by hand"


def fetch(lease: Lease, _: FetchJob) -> None:
    """Read the repository, and act on whatever has changed there."""
    project, began = lease.job.project, timezone.now()
    with clones.open_clone(project) as clone:
        try:
            tips = sync.sync_project(lease, clone)
        except Problem as problem:
            pull_cleanup.note_host_unreachable(lease, problem)
            raise
        with_a_request = polling.take_all(lease, tips)
        watched_branches.take_in(lease, clone, tips, with_a_request)
        pull_cleanup.clear_up(lease, tips)
        if project.watched_tips.get(project.branch) != project.tip:
            pull_cleanup.notice_merged(lease)
            _notice_undone(lease, clone)
        waiting = project.features.filter(state__in=states.UP_FOR_DECISION)
        rounds = Round.objects.filter(pk__in=waiting.values("current"))
        unmerged = project.features.exclude(state__in=states.ON_TARGET)
        unmerged_keys = set(unmerged.values_list("pk", flat=True))
        for round in rounds.exclude(compared_with=project.tip):
            lease.checkpoint()
            # Without the rounds that it is built on, it would only seem to conflict.
            if unmerged_keys.isdisjoint(pk for pk, _ in round.parents):
                _compare(lease, clone, round, began)
    with lease.finish():
        _set_watched_tip(project, project.tip)


def note_own_commit(project: Project, commit: str) -> None:
    """Count a commit that harnessweb has just landed as searched, if all before it has been.

    Otherwise a reset that comes before the next fetch would look as if nothing had happened.
    """
    if Project.objects.get(pk=project.pk).watched_tips.get(project.branch) == project.tip:
        _set_watched_tip(project, commit)


def _set_watched_tip(project: Project, commit: str) -> None:
    row = Project.objects.filter(pk=project.pk)
    row.update(watched_tips={**row.get().watched_tips, project.branch: commit})


def record_conflicts(round: Round, conflicts: Sequence[str], tip: str) -> None:
    Round.objects.filter(pk=round.pk).update(conflicts=conflicts, compared_with=tip)


def _compare(lease: Lease, clone: Clone, round: Round, fetched_at: datetime) -> None:
    """Find out whether the target has a round already, and if not, where the two conflict."""
    project = lease.job.project
    is_merged, conflicts = False, tuple[str, ...]()
    if round.base != project.tip:
        try:
            clones.restore(clone, round)
        except Problem:  # Whoever tries to merge it will be told.
            return
        is_merged = _has_round(clone, round, project.tip)
        if not is_merged:
            conflicts = plan_file.apply(
                clone, project, round.base, round.head, project.tip
            ).conflicts
    undone = round.approvals.exclude(undone_at=None).last()
    if undone and undone.undone_at and undone.undone_at > fetched_at:
        return  # It was reverted after the tip was read. The revert has queued another fetch.
    is_ours_again = is_merged and undone and clone.is_ancestor(undone.commit, project.tip)
    with lease.write():
        record_conflicts(round, conflicts, project.tip)
        feature = transitions.locked(round.feature_id)
        is_waiting = feature.current == round and feature.state in states.UP_FOR_DECISION
        if not (is_merged and is_waiting and feature.project.branch == project.branch):
            return
        if undone and is_ours_again:
            round.approvals.filter(pk=undone.pk).update(undone_at=None)
            viewed.note_decision(round, Decision.MERGED)
            note = f"found its merge back in {project.branch}"
            transitions.apply(feature, SystemAction.NOTICE_MERGE_BY_HAND, note)
            webhooks.about_merge(feature)
        else:
            note_merged_by_hand(feature, round)


def note_merged_by_hand(feature: Feature, round: Round) -> None:
    reason = f"Round {round.number} is in {feature.project.branch} already: it was merged by hand."
    viewed.note_decision(round, Decision.MERGED)
    transitions.apply(feature, SystemAction.NOTICE_MERGE_BY_HAND, "found it merged", reason=reason)
    webhooks.about_merge(feature)


def _has_round(clone: Clone, round: Round, tip: str) -> bool:
    """Return whether somebody has merged a round into the target, in whatever way."""
    was_undone = round.feature.rounds.filter(approvals__undone_at__isnull=False).exists()
    if not was_undone and clone.is_ancestor(round.head, tip):
        return True
    # A squash or a rebase leaves no trace but the change itself, and later commits may have edited
    # its lines. So the answer comes from the latest commit with which it does not conflict.
    for commit in [tip] if was_undone else _latest_commits(clone, round, tip):
        applied = clone.apply(round.base, clone.tree(round.head), commit)
        if not applied.conflicts:
            return applied.tree == clone.tree(commit)
    return False


def _latest_commits(clone: Clone, round: Round, tip: str) -> Iterator[str]:
    """Yield the tip, and then the target's commits to the files in which the round conflicts."""
    yield tip
    files = clone.apply(round.base, clone.tree(round.head), tip).conflicts
    yield from clone.git(
        "rev-list", "--topo-order", f"--max-count={_COMMITS_SEARCHED}", f"{round.base}..{tip}",
        "--", *files, env={"GIT_LITERAL_PATHSPECS": "1"},
    ).text.split()  # fmt: skip


def _notice_undone(lease: Lease, clone: Clone) -> None:
    """Put a feature up for review again if its merge has been reset or reverted by hand."""
    project = lease.job.project
    before, now = project.watched_tips.get(project.branch), project.tip
    if not (before and clone.has(before)):
        return
    dropped = clone.git("rev-list", f"{now}..{before}").text.split()
    messages = "\n".join(clone.messages(before, now))
    reverted = re.findall(r"This reverts commit ([0-9a-f]{40,64})", messages)
    for approval in _landed(project):
        if approval.commit not in dropped and approval.commit not in reverted:
            continue
        round = approval.round
        clones.restore(clone, round)
        if plan_file.apply(clone, project, round.base, round.head, now).tree == clone.tree(now):
            continue  # History was rewritten, but the change is still there.
        how = "no longer has its merge" if approval.commit in dropped else _REVERTED_BY_HAND
        with lease.write():
            feature, move = transitions.locked(round.feature_id), SystemAction.NOTICE_UNDO_BY_HAND
            if table.following(feature.state, move):
                _landed(project).filter(pk=approval.pk).update(undone_at=timezone.now())
                viewed.note_decision(round, Decision.SENT_BACK)
                reason = f"{project.branch} {how}."
                transitions.apply(feature, move, "put it up for review again", reason=reason)


def _landed(project: Project) -> QuerySet[Approval]:
    """Return the approvals that landed on the project's target, and have not been undone."""
    approvals = Approval.objects.filter(round__feature__project=project, branch=project.branch)
    return approvals.filter(undone_at=None).exclude(landed_at=None)
