from argparse import ArgumentParser
from typing import Any

from reviews import limits
from reviews.management import base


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

    def handle(self, *, queue: list[str] | None, threads: int | None, **_: Any) -> None:
        from harnessweb.worker import work  # Celery is slow to import, and --help can spare it.

        queues = queue or list(limits.QUEUE_THREADS)
        work(queues, threads or sum(limits.QUEUE_THREADS[name] for name in queues))
