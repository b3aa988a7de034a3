"""Chores that every worker repeats. Any number of workers may do them at once."""

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from reviews.forges.values import PullState
from reviews.models import Feature, IncomingPull, Job, Project, states
from reviews.workflow.features import sync
from reviews.workflow.jobs import queue
from reviews.workflow.merging import pull_cleanup


def reconcile() -> None:
    """Make up for lost messages and dead workers, by sending each overdue job again."""
    due = Job.objects.filter(due_at__lte=Now())
    idle = due.filter(status__in=[Job.Status.RUNNING, Job.Status.WAITING])
    if idle.exists():
        with transaction.atomic():
            idle.update(status=Job.Status.QUEUED, lease=None, messages_sent=0)
    # Each machine sends its own jobs, so they arrive even if the machines use different brokers.
    ours = due.filter(status=Job.Status.QUEUED, project__in=Project.objects.workable_here())
    for job in ours.select_related("project"):
        queue.send_message_again(job)


def watch_targets() -> None:
    """Fetch each project that has a review, pull requests to attend to, or watched branches."""
    reviewing = Feature.objects.filter(state__in=states.UP_FOR_DECISION).values("project")
    left_over = pull_cleanup.left_over().values("project")
    incoming = IncomingPull.objects.filter(state=PullState.OPEN).values("project")
    wanted = Q(pk__in=reviewing) | Q(pk__in=left_over) | Q(pk__in=incoming)
    wanted |= Q(takes_pull_requests=True) | ~Q(watched_branches="")
    for project in Project.objects.filter(wanted):
        sync.refresh_if_due(project)
