"""Chooses which pull requests to look at in each fetch, within the host's limits."""

from datetime import timedelta

from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.forges.connection import Refused, Unavailable
from reviews.forges.values import Checks, Pull, PullState
from reviews.models import IncomingPull, Project
from reviews.workflow.incoming import intake
from reviews.workflow.jobs.lease import Lease


def take_all(lease: Lease, tips: intake.Tips) -> set[str]:
    """Look at the requests that are new or have changed. Return the branches that have one.

    Only a few are looked at each time, to keep within the host's limits. The next fetch goes on.
    """
    project, error, branches = lease.job.project, "", set[str]()
    is_wanted = project.takes_pull_requests or _untied_branches(project)
    if project.forge and (
        is_wanted or project.incoming_pulls.filter(state=PullState.OPEN).exists()
    ):
        try:
            listed = [
                pull
                for pull in project.forge.open_pulls(project.branch)
                if not intake.is_ours(pull)
            ]
            branches = {pull.branch for pull in listed if not pull.is_from_a_fork}
            faults = _look_at_those_due(lease, {pull.number: pull for pull in listed}, tips)
            error = next(iter(faults), "")
        except Problem as problem:
            error = str(problem)
    if error != project.host_error:
        with lease.write():
            Project.objects.filter(pk=project.pk).update(host_error=error)
    return branches if project.takes_pull_requests else set()


def _look_at_those_due(lease: Lease, listed: dict[int, Pull], tips: intake.Tips) -> list[str]:
    """Return what went wrong with single requests, which does not hold up the others."""
    project, faults = lease.job.project, []
    rows = {row.number: row for row in project.incoming_pulls.defer("frozen_remarks", "body")}
    untied = _untied_branches(project)
    gone = [number for number, row in rows.items() if row.is_open and number not in listed]
    changed = [n for n, pull in listed.items() if n in rows and _has_changed(rows[n], pull)]
    new = [
        number
        for number, pull in listed.items()
        if number not in rows and (project.takes_pull_requests or untied & intake.names_of(pull))
    ]
    unsettled = [number for number in listed if number in rows and _is_unsettled(rows[number])]
    # Of those that are known, the one that has waited longest for a look comes first.
    known = sorted({*gone, *changed}, key=lambda number: rows[number].looked_at)
    unsettled.sort(key=lambda number: rows[number].looked_at)
    looks = pushes = 0
    for number in dict.fromkeys([*known, *new, *unsettled]):
        is_push = number in listed and (
            number not in rows or rows[number].head != listed[number].head
        )
        if looks == limits.PULLS_A_FETCH:
            break
        if not (is_push and pushes == limits.PUSHES_A_FETCH):
            looks, pushes = looks + 1, pushes + is_push
            lease.checkpoint()
            try:
                _look_at_number(lease, number, listed.get(number), tips)
            except Unavailable:
                raise
            except Problem as problem:
                faults.append(f"Pull request {number} could not be read. {problem}")
                with lease.write():
                    project.incoming_pulls.filter(number=number).update(looked_at=timezone.now())
    return faults


def _look_at_number(lease: Lease, number: int, listed: Pull | None, tips: intake.Tips) -> None:
    try:
        pull = listed or intake.forge_of(lease.job.project).pull(number)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        intake.note_end(lease, number, f"Pull request {number} was deleted.")
    else:
        intake.look_at(lease, pull, tips)


def _has_changed(row: IncomingPull, pull: Pull) -> bool:
    is_untaken = row.taken_head != pull.head and (
        row.is_by_a_writer or row.awaited_head != pull.head
    )
    return is_untaken or (row.updated_at, row.head, row.state) != (
        pull.updated_at,
        pull.head,
        pull.state,
    )


def _is_unsettled(row: IncomingPull) -> bool:
    """Return whether to look again unprompted. A check ends without changing `updated_at`."""
    is_recent = timezone.now() - row.pushed_at < timedelta(seconds=limits.PULL_CHECKS_WATCH_SECONDS)
    return bool(row.fault) or (is_recent and set(row.checks.values()) != {Checks.PASSED})


def _untied_branches(project: Project) -> set[str]:
    return set(
        intake.untied(project)
        .filter(current__branch__gt="")
        .values_list("current__branch", flat=True)
    )
