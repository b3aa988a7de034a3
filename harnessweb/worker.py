"""A Celery worker, with the pulse that reports it alive and runs the reconciler."""

import itertools
import logging
import os
import socket
import time
import warnings
from collections.abc import Sequence
from threading import Thread

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import connection

from harnessweb.celery import app
from harnessweb.supervisor import end_with_supervisor
from reviews import limits
from reviews.workflow import reconcile, runs
from reviews.workflow.lease import shutting_down

logger = logging.getLogger(__name__)

_PULSES_BETWEEN_WATCHING, _PULSES_BETWEEN_TIDYING = 5, 60


def work(queues: Sequence[str], threads: int) -> None:
    name = f"{'+'.join(queues)}.{os.getpid()}@{socket.gethostname()}"
    pulse = Thread(target=_pulse, args=[name], daemon=True)
    signals.worker_ready.connect(lambda **_: pulse.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: shutting_down.set(), weak=False)
    # Logging stays as Django set it up.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Celery warns of root because of pickle, which this app does not accept.
    warnings.simplefilter("ignore", SecurityWarning)
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    end_with_supervisor()
    try:
        # Threads, since a job mostly waits: for git, a command or a model.
        app.Worker(
            hostname=name, queues=list(queues), pool_cls="threads", concurrency=threads, quiet=True,
            without_gossip=True, without_mingle=True, without_heartbeat=True,
        ).start()  # fmt: skip
    finally:
        shutting_down.set()
        if pulse.is_alive():
            pulse.join()
        reconcile.report_gone(name)


def _pulse(name: str) -> None:
    last = time.time()
    for count in itertools.count():
        # After the machine has slept, living jobs get a moment to renew their leases.
        has_slept, last = time.time() - last > limits.LEASE_SECONDS / 2, time.time()
        try:
            reconcile.report_alive(name)
            if not has_slept:
                reconcile.reconcile()
            if count % _PULSES_BETWEEN_WATCHING == 0:
                reconcile.watch_targets()
            if count % _PULSES_BETWEEN_TIDYING == 0:
                reconcile.tidy()
                runs.resume_on_a_new_day()
        except Exception:
            logger.exception("The reconciler failed, and will try again")
            connection.close()
        if shutting_down.wait(1):
            return
