"""Waiting for a code host, while a pull request is on its way to being merged."""

from datetime import datetime

from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.forges.values import Checks, Readiness
from reviews.text import listed
from reviews.workflow.jobs.lease import Waiting


def pause(why: str, since: datetime, at_least: float = 0) -> Waiting:
    """Return the pause before the next look. It grows with the wait, to spare the host's limits."""
    least, most = limits.PULL_SECONDS
    return Waiting(why, max(min(max(_seconds_since(since) / 10, least), most), at_least))


def checks_have_passed(readiness: Readiness, pushed_at: datetime) -> bool:
    """Return whether the host's checks are done. If one has failed, raise a Problem.

    Just after a push they do not count as done, since some may not have been started yet.
    """
    if readiness.checks is Checks.FAILED:
        failed = listed(readiness.failed)
        raise Problem(f"Checks failed in pull request {readiness.pull.number}: {failed}.")
    more_may_come = _seconds_since(pushed_at) < limits.PULL_CHECKS_SECONDS
    return not (readiness.checks is Checks.PENDING or more_may_come)


def _seconds_since(moment: datetime) -> float:
    return (timezone.now() - moment).total_seconds()
