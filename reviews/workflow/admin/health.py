"""Which workers are up, and why work is not getting done."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from reviews import limits
from reviews.agents import providers
from reviews.models import Job, Project, Step, Worker
from reviews.models.prepared import prepared
from reviews.workflow.jobs.lease import has_room


def report_alive(name: str, queues: Sequence[str]) -> None:
    trouble = "has a full disk" if not has_room(times=2) else broker_trouble()
    Worker(name, settings.MACHINE, list(queues), providers.available(), trouble, Now()).save()


def report_gone(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def broker_trouble() -> str:
    if not settings.REDIS_URL:
        return ""
    from redis import Redis, RedisError

    try:
        with Redis.from_url(
            settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1
        ) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        return f"cannot reach Redis ({str(error).rstrip('.')})"
    return ""


def why_stalled(project: Project | None = None) -> str:
    """Return why some job of this project, or of any, will not get done as things stand."""
    # Active jobs are few, so they are filtered here. SQLite would read all of a project's jobs.
    ours = (row for row in _active_jobs() if project is None or row[0] == project.pk)
    return _unserved({(machine, Step(step).queue) for _, machine, step in ours})


@prepared
def _active_jobs() -> QuerySet[Job, tuple[int, str, str]]:
    return Job.objects.active().order_by().values_list("project", "project__machine", "step")


def why_workers_are_lacking() -> str:
    """Return why a job that might be queued would not get done, if there is such a reason."""
    machines = {"", *Project.objects.values_list("machine", flat=True)}
    return _unserved({(machine, queue) for machine in machines for queue in limits.QUEUE_THREADS})


def _unserved(wanted: set[tuple[str, str]]) -> str:
    alive = Worker.alive() if wanted else []
    for machine, queue in sorted(wanted):
        there = [each for each in alive if not each.machine or machine in ("", each.machine)]
        able = [each for each in there if queue in each.queues]
        if any(not each.trouble for each in able):
            continue
        if able:
            where = f" on {able[0].machine}" if able[0].machine else ""
            return f"The worker{where} {able[0].trouble}. Work goes on once that is fixed."
        if there:
            return f"No worker takes the {queue} queue. Start one with “harnessweb worker”."
        if machine and alive:
            return f"No worker is alive on {machine}. Start one there with “harnessweb worker”."
        return "No worker is alive, so the work stays queued. Start one with “harnessweb serve”."
    return ""
