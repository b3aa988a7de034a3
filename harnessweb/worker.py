"""A Celery worker, with its chores: the heartbeat, the reconciler and the housekeeping."""

import logging
import os
import socket
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error, connection

from harnessweb.celery import app
from harnessweb.supervisor import end_with_supervisor
from reviews import limits
from reviews.workflow import reconcile
from reviews.workflow.admin import health, housekeeping
from reviews.workflow.features import runs
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.lease import shutting_down

logger = logging.getLogger(__name__)

# On a busy machine, pages go before jobs and the commands that those run.
_NICENESS = 5


def work(queues: Sequence[str], threads: int) -> None:
    name = f"{'+'.join(queues)}.{os.getpid()}@{settings.MACHINE or socket.gethostname()}"
    # Each on a thread of its own, so that a slow disk or a dead broker silences no heartbeat.
    pulse = _every(1, lambda: health.report_alive(name, queues))
    for chore in (_every(1, reconcile.reconcile), _every(5, _look_around)):
        signals.worker_ready.connect(lambda start=chore.start, **_: start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: shutting_down.set(), weak=False)
    # Logging stays as Django set it up.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Celery warns of root because of pickle, which this app does not accept.
    warnings.simplefilter("ignore", SecurityWarning)
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    end_with_supervisor()
    _lower_priority()
    own = (queue.queue_on(settings.MACHINE, name) for name in queues)
    pulse.start()
    try:
        # Threads, since a job mostly waits: for git, a command or a model.
        app.Worker(
            hostname=name, queues=[*{*queues, *own}], pool_cls="threads", concurrency=threads,
            quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True,
        ).start()  # fmt: skip
    finally:
        shutting_down.set()
        pulse.join()
        health.report_gone(name)


def _lower_priority() -> None:
    os.nice(_NICENESS)
    # Linux may share the processor out by session, and then heeds only a session's own value.
    if os.getsid(0) != os.getpid():
        return
    with suppress(OSError):
        for _ in range(10):
            try:
                Path("/proc/self/autogroup").write_text(str(_NICENESS))
                return
            except BlockingIOError:  # It takes one such change in a tenth of a second.
                time.sleep(0.11)


def _look_around() -> None:
    reconcile.watch_targets()
    runs.resume_on_a_new_day()
    housekeeping.clear_workspaces()
    housekeeping.tidy_if_due()


def _every(seconds: float, chore: Callable[[], None]) -> Thread:
    def repeat() -> None:
        while not shutting_down.is_set():
            try:
                chore()
            except Error as error:
                logger.warning("The database failed, and will be tried again: %s", error)
                connection.close()
            except Exception:
                logger.exception("A chore failed, and will be tried again")
            asleep_at = time.time()
            shutting_down.wait(seconds)
            # After the machine has slept, living jobs get a moment to renew their leases.
            if time.time() - asleep_at > seconds + limits.LEASE_SECONDS / 2:
                shutting_down.wait(1)

    return Thread(target=repeat, daemon=True)
