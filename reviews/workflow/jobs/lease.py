"""A worker's hold on a job. Every write goes through it, so one that lost it writes nothing."""

import logging
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

from django.conf import settings
from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Expression, F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from reviews import limits
from reviews.errors import Interrupted
from reviews.models import Job, Project
from reviews.text import storable

logger = logging.getLogger(__name__)

# Set when this process has been asked to end.
shutting_down = Event()


class LeaseLost(Interrupted):
    def __str__(self) -> str:
        return "Another worker has taken it over."


class Stopped(Interrupted):
    def __str__(self) -> str:
        return "A person stopped it."


class ShuttingDown(Interrupted):
    """The job goes back to the queue."""

    def __str__(self) -> str:
        return "The worker was shut down."


class NoRoom(ShuttingDown):
    def __str__(self) -> str:
        return "The worker's disk was full."


class Waiting(Interrupted):
    """The job starts again later, from its beginning. The message says what it waits for."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Paused(Interrupted):
    """The job is set aside until it is resumed. The message says why."""


class Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._stop_requested = job.stop_requested
        self._lost = False

    @classmethod
    def claim(cls, job_id: int) -> "Lease | None":
        """Take a job. Return None if it is taken, over, another machine's, or behind a lock."""
        token, ours = uuid.uuid4(), Project.objects.workable_here()
        try:
            with transaction.atomic():
                Job.objects.filter(pk=job_id, status=Job.Status.QUEUED, project__in=ours).update(
                    status=Job.Status.RUNNING,
                    lease=token,
                    due_at=_expiry(),
                    claims=F("claims") + 1,
                    started_at=timezone.now(),
                )
        except IntegrityError:
            return None
        job = Job.objects.select_related("project").filter(pk=job_id, lease=token).first()
        return cls(job) if job else None

    def checkpoint(self) -> None:
        """Raise if the job should not go on. Long steps call this often."""
        if self._lost:
            raise LeaseLost
        if self._stop_requested:
            raise Stopped
        if shutting_down.is_set():
            raise ShuttingDown
        require_room()

    @property
    def outage_seconds(self) -> float:
        """Seconds to wait out a model outage. Zero unless the job is part of an unattended run."""
        return limits.OUTAGE_SECONDS if self.job.run and self.job.run.is_open else 0

    def is_pause_requested(self) -> bool:
        return self._held.filter(pause_requested=True).exists()

    def hold_while_paused(self, seconds: float) -> None:
        """Wait while the job is paused, and raise Paused if that lasts longer than `seconds`.

        A short pause keeps an agent's context, while a long one frees the worker's thread.
        """
        until = time.monotonic() + seconds
        while self.is_pause_requested():
            self.checkpoint()
            if time.monotonic() >= until:
                raise Paused("It was paused.")
            time.sleep(0.25)

    def set_aside(self, reason: str) -> None:
        """Release the job as paused, unless it has been resumed or stopped in the meantime."""
        is_paused = self._held.filter(pause_requested=True, stop_requested=False).update(
            status=Job.Status.PAUSED, message=reason, lease=None, claims=F("claims") - 1
        )
        if not is_paused:
            self.release()

    def wait(self, waiting: Waiting) -> None:
        """Release the job and retry it after a delay, unless it has been stopped."""
        is_waiting = self._held.filter(stop_requested=False).update(
            status=Job.Status.WAITING,
            message=storable(str(waiting)),
            lease=None,
            claims=0,
            due_at=from_now(waiting.seconds),
        )
        if not is_waiting:
            self.release()

    def is_stop_requested(self) -> bool:
        """Ask the database, since a stop may have come after the last checkpoint."""
        return Job.objects.filter(pk=self.job.pk, stop_requested=True).exists()

    def require_not_stopped(self) -> None:
        if self.is_stop_requested():
            raise Stopped

    @contextmanager
    def write(self) -> Iterator[None]:
        """Open a transaction, or raise LeaseLost if another worker has taken the job over."""
        with transaction.atomic():
            if not self._held.update(due_at=_expiry()):
                raise LeaseLost
            yield

    @contextmanager
    def finish(self, message: str = "", status: Job.Status = Job.Status.DONE) -> Iterator[None]:
        """Open the job's last transaction. It ends the job too, so no crash can fall in between."""
        with self.write():
            now = timezone.now()
            seconds = (now - (self.job.started_at or now)).total_seconds()
            self._held.update(
                status=status,
                message=storable(message),
                lease=None,
                finished_at=now,
                seconds=seconds,
            )
            yield

    def release(self, counts_as_a_try: bool = False) -> None:
        """Put the job back in the queue."""
        claims = F("claims") if counts_as_a_try else F("claims") - 1
        self._held.update(status=Job.Status.QUEUED, lease=None, due_at=Now(), claims=claims)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew the lease, and watch for a stop, on another thread while the block runs."""
        done = Event()
        heartbeat = Thread(target=self._renew_until, args=[done], daemon=True)
        heartbeat.start()
        try:
            yield
        finally:
            done.set()
            heartbeat.join()

    def _renew_until(self, done: Event) -> None:
        # This uses the wall clock, as leases do. The monotonic one stops while a laptop sleeps.
        renewed = time.time()
        while not done.wait(0.25):
            try:
                if time.time() - renewed > limits.LEASE_SECONDS / 4:
                    self._held.update(due_at=_expiry())
                    renewed = time.time()
                stop_requested = self._held.values_list("stop_requested", flat=True).first()
                self._lost, self._stop_requested = stop_requested is None, bool(stop_requested)
            except Error:
                logger.exception("Could not renew the lease on job %s", self.job.pk)
                connection.close()
        connection.close()

    @property
    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, status=Job.Status.RUNNING, lease=self.job.lease)


def from_now(seconds: float) -> Expression:
    """Return a time by the database's clock, since the machines' own clocks may differ."""
    return Now() + timedelta(seconds=seconds)


def _expiry() -> Expression:
    return from_now(limits.LEASE_SECONDS)


def has_room(times: int = 1) -> bool:
    return shutil.disk_usage(settings.DATA_FOLDER).free >= times * limits.DISK_FREE_BYTES


def require_room() -> None:
    """Raise NoRoom if the disk is full, since a failure then says nothing of the candidate."""
    if not has_room():
        raise NoRoom
