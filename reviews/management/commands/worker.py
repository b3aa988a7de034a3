from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from harnessweb import supervisor
from reviews import limits
from reviews.management import base
from reviews.models import Project
from reviews.text import plural
from reviews.workflow.admin import health


class Command(base.Command):
    help = "Run a worker beside those that “serve” starts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            action="append",
            choices=list(limits.QUEUE_THREADS),
            help="may be given several times; default: all",
        )
        parser.add_argument("--threads", type=int, help="how many jobs it runs at once")

    def prepare(self) -> None:
        # “serve” has migrated, and would end if its workers could not start during an outage.
        if not supervisor.is_supervised():
            super().prepare()
            self._greet()

    def handle(self, *, queue: list[str] | None, threads: int | None, **_: Any) -> None:
        from harnessweb.worker import work  # Celery is slow to import, and --help can spare it.

        queues = queue or list(limits.QUEUE_THREADS)
        work(queues, threads or sum(limits.QUEUE_THREADS[name] for name in queues))

    def _greet(self) -> None:
        """Say which storage is in use. With a variable missing, it would idle on an empty one."""
        projects = plural(Project.objects.workable_here().count(), "project")
        store = "PostgreSQL" if settings.DATABASE_URL else settings.DATA_FOLDER
        broker = "Redis" if settings.REDIS_URL else "a file in the data folder"
        self.say(f"Working for {projects} in {store}. Jobs come through {broker}.")
        self.stdout.flush()
        if trouble := health.broker_trouble():
            self.warn(f"This machine {trouble}.")
