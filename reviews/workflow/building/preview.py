"""Running a round, or a run's whole app, for a person to try."""

import time

from django.conf import settings
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.models import Job, Project, Round, Run, Step
from reviews.models.store import from_json
from reviews.workflow.building import final_review
from reviews.workflow.features import sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import PreviewJob
from reviews.workflow.jobs.lease import Lease, ShuttingDown, Stopped
from reviews.workspace.app import running
from reviews.workspace.preview_proxy import PreviewProxy


def running_in(project: Project) -> Job | None:
    return project.jobs.active().filter(step=Step.PREVIEW).last()


@transaction.atomic
def request(project: Project, subject: Round | Run) -> Job:
    """Start a preview and return its job. A project has one at a time, so any other is stopped."""
    if not project.start_command:
        raise Problem(f"{project} has no start command. Set one in its settings.")
    wanted = (
        PreviewJob(round_id=subject.pk)
        if isinstance(subject, Round)
        else PreviewJob(run_id=subject.pk)
    )
    for job in project.jobs.active().filter(step=Step.PREVIEW, stop_requested=False):
        if from_json(PreviewJob, job.arguments) == wanted:
            return job
        queue.stop(job)
    return queue.enqueue(wanted, project)


def serve(lease: Lease, arguments: PreviewJob) -> None:
    """Run the app until the preview ends. Meanwhile the job's message is the app's address."""
    project = lease.job.project
    with clones.open_clone(project) as clone:
        if arguments.round_id:
            clones.restore(clone, round := Round.objects.get(pk=arguments.round_id))
            commit = round.head
        else:
            sync.sync_project(lease, clone)
            run = Run.objects.get(pk=arguments.run_id or 0)
            commit, _ = final_review.whole_app(clone, project, run, can_wait=False)
        config = clones.workspace_config(lease, clone, project.recipe)
        with running(config, commit) as app, PreviewProxy(app, settings.PREVIEW_DOMAIN) as proxy:
            with lease.write():
                Job.objects.filter(pk=lease.job.pk).update(message=proxy.url)
            ending = _wait(lease, proxy)
    with lease.finish(ending):
        pass


def _wait(lease: Lease, proxy: PreviewProxy) -> str:
    """Wait for the preview to end, and return why it did."""
    began = time.monotonic()
    while time.monotonic() - began < limits.PREVIEW_SECONDS:
        try:
            lease.checkpoint()
        except (Stopped, ShuttingDown) as ending:
            return str(ending)
        if proxy.app.has_ended:
            return f"The app has ended.\n{proxy.app.log[-800:]}"
        if time.monotonic() - proxy.used_at > limits.PREVIEW_IDLE_SECONDS:
            return "The preview stopped, since nobody was using it."
        time.sleep(0.2)
    return f"The preview stopped after {limits.PREVIEW_SECONDS // 60} minutes."
