"""Merging a pull request that somebody else opened, at exactly the commit that was judged.

The job runs many times. Each time it looks at the request, takes the next step, and waits.
"""

from collections.abc import Callable

from reviews.errors import Problem
from reviews.forges.base import Behind
from reviews.forges.connection import Unavailable
from reviews.forges.values import Pull, PullState
from reviews.git.clone import Clone
from reviews.models import Approval, Feature, IncomingPull, Round, State
from reviews.values import Verdict
from reviews.workflow.features import sync
from reviews.workflow.incoming import intake, report
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.merging import approvals, host_waits
from reviews.workflow.state.transitions import NeedsAttention


class MergedOtherCommit(Exception):
    """Somebody merged the request on the host, at a commit that was not judged."""


def request_of(lease: Lease, clone: Clone, approval: Approval) -> IncomingPull | None:
    """Return the pull request to merge, or None if harnessweb has to open one of its own."""
    feature, project = Feature.objects.get(pk=approval.round.feature_id), lease.job.project
    if not (project.forge and approval.round.is_submitted) or approval.pull:
        return None
    try:
        if approval.round.is_uploaded:
            _require_no_request(feature, approval.round, project.forge.open_pulls(project.branch))
        elif not feature.open_pull:
            intake.tie_to_its_request(lease, feature, sync.sync_project(lease, clone))
    except Unavailable as trouble:
        raise _waiting(lease, str(trouble), trouble.seconds) from None
    return Feature.objects.get(pk=feature.pk).open_pull


def _require_no_request(feature: Feature, round: Round, pulls: list[Pull]) -> None:
    """Refuse to open a second request for uploaded work, since the first may hold objections."""
    branch = round.branch.rpartition(" ")[2]  # An upload names its source, and the branch last.
    tied = feature.pull.number if feature.pull else None
    for pull in pulls:
        if pull.number == tied or pull.branch == branch != feature.project.branch:
            advice = "Push this work there, and merge that."
            raise Problem(f"{pull.branch} has pull request {pull.number}. {advice}")


def land(
    lease: Lease,
    clone: Clone,
    approval: Approval,
    row: IncomingPull,
    check: Callable[[], str],
    message: str,
) -> None:
    """Have the host merge it, and store the commit in the approval. Until then, raise Waiting.

    `check` tests the round together with the project's tip.
    """
    try:
        approval.commit = _advance(lease, clone, approval, row, check, message)
    except Unavailable as trouble:
        raise _waiting(lease, str(trouble), trouble.seconds) from None
    with lease.write():
        lease.require_not_stopped()  # If it was withdrawn as the host merged, a fetch records that.
        approval.save(update_fields=["commit"])


def _advance(
    lease: Lease,
    clone: Clone,
    approval: Approval,
    row: IncomingPull,
    check: Callable[[], str],
    message: str,
) -> str:
    project, forge = lease.job.project, intake.forge_of(lease.job.project)
    tips, readiness = sync.sync_project(lease, clone), forge.readiness(row.number)
    pull = readiness.pull
    if pull.state is PullState.MERGED:
        return _merge_commit(lease, approval, pull)
    _require_judged_commit(lease, approval, row, pull)
    if readiness.needs_update:
        raise _behind(row, project.branch)
    if not host_waits.checks_have_passed(readiness, row.pushed_at):
        raise _waiting(lease, f"{forge.name} runs its checks.")
    approvals.require_still_valid(approval)
    # The job is named too, since another try may be under other commands.
    tested_with = f"{lease.job.pk} {project.tip[:40]}"
    if row.checked_on != tested_with:
        check()
        with lease.write():
            IncomingPull.objects.filter(pk=row.pk).update(checked_on=tested_with)
        tip = project.tip
        if (tips := sync.sync_project(lease, clone))[project.branch] != tip:
            raise _waiting(lease, "The target has moved again, so the tests run once more.")
    # An objection that was made there a moment ago becomes a flag, and so stops this job.
    feature = intake.look_at(lease, pull := forge.pull(row.number), tips)
    lease.require_not_stopped()
    # The tests took a while, in which the request may have been edited or pointed elsewhere.
    if pull.state is PullState.MERGED:
        return _merge_commit(lease, approval, pull)
    _require_judged_commit(lease, approval, row, pull)
    approvals.require_still_valid(approval)
    assert feature.pull
    if (
        feature.pull.status_sent != report.status_of(feature, feature.pull).digest
        and not feature.pull.fault
    ):
        raise Waiting(f"{forge.name} is being told the verdict.", 1)
    is_squash = project.merge_method == "squash"
    subject, _, trailers = message.partition("\n")
    subject = (
        f"{subject} (#{row.number})"
        if is_squash
        else f"Merge pull request #{row.number}: {subject}"
    )
    try:
        refusal = forge.merge(row.number, pull.head, is_squash, f"{subject}\n{trailers}")
    except Behind:
        raise _behind(row, project.branch) from None
    if refusal:
        raise _waiting(lease, f"{forge.name} will not merge it yet: {refusal}")
    return _merge_commit(lease, approval, forge.pull(row.number))


def _require_judged_commit(lease: Lease, approval: Approval, row: IncomingPull, pull: Pull) -> None:
    project, round = lease.job.project, approval.round
    if pull.state is not PullState.OPEN or pull.target != project.branch:
        raise Problem(f"Pull request {pull.number} is no longer open for {project.branch}.")
    if pull.head != round.commit_on_host:
        is_on_its_way = round.maker in round.EDITS and row.head in (pull.head, round.pushed_as)
        if is_on_its_way and pull.head == row.taken_head and not row.fault:
            raise _waiting(lease, f"The edit is being pushed to {row}.")
        reason = (
            f"Pull request {pull.number} is at {pull.head[:10]}, and not at round {round.number}."
        )
        raise NeedsAttention(f"{reason} {row.fault}".strip(), State.NEEDS_ROUND)
    # The host merges all of the request, so its edit to the plan cannot be left out.
    if approval.evaluation.verdict != Verdict.PASS and project.plan_path in (round.paths or ()):
        reason = f"It edits {project.plan_path}, where only a pass may mark a feature as done."
        raise NeedsAttention(f"{reason} Have its author take that edit out.", State.NEEDS_ROUND)


def _behind(row: IncomingPull, target: str) -> NeedsAttention:
    reason = f"The author of {row} has to bring it up to date with {target} first."
    return NeedsAttention(reason, State.NEEDS_ROUND)


def _merge_commit(lease: Lease, approval: Approval, pull: Pull) -> str:
    if pull.target != lease.job.project.branch:
        raise Problem(f"Pull request {pull.number} was merged into {pull.target} instead.")
    if pull.head != approval.round.commit_on_host:
        raise MergedOtherCommit(
            f"Pull request {pull.number} was merged at {pull.head[:10]}, which was not judged."
        )
    if not pull.merge_commit:
        raise _waiting(lease, "The code host is merging it.")
    return pull.merge_commit


def _waiting(lease: Lease, why: str, at_least: float = 0) -> Waiting:
    return host_waits.pause(why, lease.job.created_at, at_least)
