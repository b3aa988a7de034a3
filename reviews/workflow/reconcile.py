"""Makes up for lost messages and dead workers. Any number of these may run at once."""

from datetime import timedelta

from django.utils import timezone

from reviews import limits
from reviews.agents import providers
from reviews.models import Feature, Job, Project, Step, Worker
from reviews.workflow import jobs, projects, repository, states
from reviews.workspace.files import remove_tree


def reconcile() -> None:
    now = timezone.now()
    due = Job.objects.filter(due_at__lte=now)
    due.filter(status=Job.Status.RUNNING).update(status=Job.Status.QUEUED, lease=None, nudges=0)
    for job in due.filter(status=Job.Status.QUEUED):
        jobs.nudge_again(job)


def watch_targets() -> None:
    """Fetch the projects that have something under review, so that pages tell of today's target."""
    now = timezone.now()
    reviewing = Feature.objects.filter(state__in=states.UP_FOR_DECISION).values("project")
    fetching = Job.objects.active().filter(step=Step.FETCH).values("project")
    for project in Project.objects.filter(pk__in=reviewing).exclude(pk__in=fetching):
        pause = limits.WATCH_PATH_SECONDS if project.origin.path else limits.WATCH_URL_SECONDS
        if project.fetched_at and (now - project.fetched_at).total_seconds() > pause:
            projects.refresh(project)


def tidy() -> None:
    """Delete what dead workers left on this host, and records that nobody will read."""
    # Listed first: a folder made after the query would look like one without a lease.
    folders = list(repository.scratch_folder().glob("*"))
    held = {str(lease) for lease in Job.objects.active().values_list("lease", flat=True)}
    for folder in folders:
        if folder.name not in held:
            remove_tree(folder)
    yesterday = timezone.now() - timedelta(days=1)
    Job.objects.filter(step=Step.FETCH, finished_at__lt=yesterday).delete()
    Worker.objects.filter(seen_at__lt=yesterday).delete()


def report_alive(worker: str) -> None:
    Worker(name=worker, providers=providers.available(), seen_at=timezone.now()).save()


def report_gone(worker: str) -> None:
    Worker.objects.filter(name=worker).delete()
