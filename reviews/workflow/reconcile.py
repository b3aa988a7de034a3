"""Makes up for lost messages and dead workers. Any number of these may run at once."""

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from reviews import limits
from reviews.models import Feature, Job, Project, Step
from reviews.workflow.features import sync
from reviews.workflow.jobs import queue
from reviews.workflow.merging import pull_cleanup
from reviews.workflow.state import transitions


def reconcile() -> None:
    due = Job.objects.filter(due_at__lte=Now())
    idle = due.filter(status__in=[Job.Status.RUNNING, Job.Status.WAITING])
    if idle.exists():
        with transaction.atomic():
            idle.update(status=Job.Status.QUEUED, lease=None, messages_sent=0)
    # Each machine reminds itself of its own, so they get there even if its broker is not ours.
    ours = due.filter(status=Job.Status.QUEUED, project__in=Project.objects.workable_here())
    for job in ours.select_related("project"):
        queue.send_message_again(job)


def watch_targets() -> None:
    """Fetch the projects in which something hangs on what the repository holds today."""
    now = timezone.now()
    reviewing = Feature.objects.filter(state__in=transitions.UP_FOR_DECISION).values("project")
    fetching = Job.objects.active().filter(step=Step.FETCH).values("project")
    left_over = pull_cleanup.left_over().values("project")
    wanted = Q(pk__in=reviewing) | Q(pk__in=left_over) | ~Q(watched_branches="")
    for project in Project.objects.filter(wanted).exclude(pk__in=fetching):
        pause = limits.WATCH_PATH_SECONDS if project.origin.path else limits.WATCH_URL_SECONDS
        if project.fetched_at and (now - project.fetched_at).total_seconds() > pause:
            sync.refresh(project)
