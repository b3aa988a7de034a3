"""Pull requests that no job attends to: those held for another try, and those left over."""

from contextlib import suppress
from http import HTTPStatus

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews.errors import Problem
from reviews.forges.base import Forge
from reviews.forges.connection import Refused, Unavailable
from reviews.forges.values import PullState
from reviews.models import (
    Approval,
    Feature,
    Project,
    PullRequest,
    Revert,
    State,
)
from reviews.text import storable
from reviews.workflow.jobs.arguments import RevertJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.state import table, transitions
from reviews.workflow.state.table import SystemAction

_BAD_TOKEN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


def notice_merged(lease: Lease) -> None:
    """Find requests that a person merged on the host after harnessweb had given up on them."""
    project = lease.job.project
    if (forge := project.forge) is None:
        return
    for row in _unattended().filter(_may_be_retried(), project=project):
        with suppress(Problem):  # The fetch then goes by what the target holds.
            if row.number and forge.pull(row.number).state is PullState.MERGED:
                _have_it_recorded(lease, row)


def _have_it_recorded(lease: Lease, row: PullRequest) -> None:
    """Run the merge or the revert again. Its job finds the request merged, and records that."""
    with lease.write():
        if not _unattended().filter(_may_be_retried()).contains(row):
            return
        assert row.job.feature_id
        feature = transitions.locked(row.job.feature_id)
        move, note = SystemAction.NOTICE_HOST_MERGE, f"found pull request {row.number} merged"
        if feature.state == State.MERGE_FAILED:
            transitions.apply(feature, move, note)
        elif feature.state == State.REVERT_FAILED and (revert := Revert.pending_on(feature)):
            transitions.apply(feature, move, note, job=RevertJob(revert.pk))


def left_over() -> QuerySet[PullRequest]:
    """Return the open requests that no merge or revert needs any longer."""
    return _unattended().exclude(_may_be_retried())


def _unattended() -> QuerySet[PullRequest]:
    return PullRequest.objects.filter(is_settled=False, job__finished_at__isnull=False)


def _may_be_retried() -> Q:
    """Return the condition that a request's merge or revert may be tried again."""
    to_merge = Feature.objects.filter(state__in=table.STATES_WITH_AN_APPROVAL)
    approvals = Approval.objects.filter(round__in=to_merge.values("current"), landed_at=None)
    to_revert = Feature.objects.filter(state__in=[State.REVERTING, State.REVERT_FAILED])
    later = Revert.objects.filter(approval=OuterRef("approval"), pk__gt=OuterRef("pk"))
    reverts = Revert.objects.filter(~Exists(later), approval__round__in=to_revert.values("current"))
    of_merges, of_reverts = (
        each.filter(pull__isnull=False).values("pull") for each in (approvals, reverts)
    )
    return Q(pk__in=of_merges) | Q(pk__in=of_reverts)


def clear_up(lease: Lease, tips: dict[str, str]) -> None:
    """Close the left-over requests, so that nobody merges there what was sent back here."""
    project = lease.job.project
    for row in left_over().filter(project=project):
        try:
            _withdraw(project.forge, row, tips.get(row.branch))
        except Problem as problem:
            _record(lease, row, str(problem), is_settled=not _is_temporary(problem))
        else:
            _record(lease, row, "", is_settled=True)


def note_host_unreachable(lease: Lease, problem: Problem) -> None:
    for row in left_over().filter(project=lease.job.project):
        _record(lease, row, str(problem), is_settled=False)


def _record(lease: Lease, row: PullRequest, fault: str, is_settled: bool) -> None:
    with lease.write():
        PullRequest.objects.filter(pk=row.pk).update(is_settled=is_settled, fault=storable(fault))
        if fault and not row.fault:
            _note_left(row, fault)


def _is_temporary(problem: Problem) -> bool:
    is_the_token = isinstance(problem, Refused) and problem.status in _BAD_TOKEN
    return is_the_token or isinstance(problem, Unavailable)


def _withdraw(forge: Forge | None, row: PullRequest, tip: str | None) -> None:
    if forge is None:
        raise Problem("The project no longer lands by pull request. Close it on the host.")
    if row.number:
        forge.close(row.number, "This is no longer approved in harnessweb.")
    if tip == row.head:  # What somebody else has pushed there is not ours to delete.
        forge.remove_branch(row.branch)


def forget_open(project: Project) -> list[str]:
    """Forget a project's open requests, before it leaves its host or its target.

    This is refused while a request can still be merged or closed from here. It returns the others.
    """
    rows = list(project.pull_requests.filter(is_settled=False))
    for row in rows:
        if not left_over().contains(row):
            page = row.job.feature or "the plan"
            raise Problem(f"{row} may be open. Call it off first, on the page of {page}.")
        if not row.fault:
            raise Problem(f"{row} is being closed. Try again in a moment.")
        PullRequest.objects.filter(pk=row.pk).update(is_settled=True)
        _note_left(row, "Close it on the host.")
    return list(map(str, rows))


def _note_left(row: PullRequest, why: str) -> None:
    about = row.job.feature or row.project
    history.record(about, None, f"could not clear away {row}", why)
