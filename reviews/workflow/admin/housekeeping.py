"""Deleting what nobody needs: this machine's stale caches, and records that have expired."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from shutil import disk_usage

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from reviews import limits
from reviews.models import Disk, Invitation, Job, Notification, Project, Step, Worker
from reviews.workflow.jobs import clones
from reviews.workspace.files import remove_tree

_MEASURE_EVERY = timedelta(minutes=5)


def clear_workspaces() -> None:
    """Delete the workspaces that dead workers left behind."""
    # The folders are listed first. One made after the query would seem to have no lease.
    if folders := list(clones.scratch_folder().glob("*")):
        held = {str(lease) for lease in Job.objects.active().values_list("lease", flat=True)}
        for folder in folders:
            if folder.name not in held:
                remove_tree(folder)


def tidy_if_due() -> None:
    lately = timezone.now() - _MEASURE_EVERY
    if not Disk.objects.filter(machine=settings.MACHINE, measured_at__gt=lately).exists():
        with suppress(Timeout), FileLock(settings.DATA_FOLDER / "tidy.lock", timeout=0):
            tidy()


def tidy() -> None:
    _delete_expired_rows()
    folders = _caches_in_use()
    packages = {folder: _size([folder / "packages"]) for folder in folders}
    clone_bytes = _size(folder / "clone.git" for folder in folders)
    for folder in folders:
        if clone_bytes + sum(packages.values()) > settings.CACHE_GB * 1024 * limits.MB:
            with suppress(Timeout), FileLock(folder / "packages.lock", timeout=0):
                _discard(folder / "packages")
                packages[folder] = 0
    workspaces, free = _size([clones.scratch_folder()]), disk_usage(settings.DATA_FOLDER).free
    Disk(settings.MACHINE, clone_bytes, sum(packages.values()), workspaces, free).save()


def database_bytes() -> int:
    of_postgres = "SELECT pg_database_size(current_database())"
    of_sqlite = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    with connection.cursor() as cursor:
        cursor.execute(of_sqlite if connection.vendor == "sqlite" else of_postgres)
        return int(cursor.fetchone()[0])


@transaction.atomic
def _delete_expired_rows() -> None:
    now = timezone.now()
    yesterday = now - timedelta(days=1)
    Job.objects.filter(step__in=[Step.FETCH, Step.NOTIFY], finished_at__lt=yesterday).delete()
    # A person's account page shows their last delivery, however old it is.
    Job.objects.filter(step=Step.DELIVER, finished_at__lt=yesterday, addresses=None).delete()
    long_ago = now - timedelta(days=limits.NOTIFICATION_DAYS)
    Notification.objects.filter(created_at__lt=long_ago).delete()
    Worker.objects.filter(seen_at__lt=yesterday).delete()
    Disk.objects.filter(measured_at__lt=yesterday).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()


def _caches_in_use() -> list[Path]:
    """Delete the caches that are too old or have no project. Return the rest, oldest first."""
    used_at = {folder: folder.stat().st_mtime for folder in clones.caches_folder().glob("*")}
    known = {key.hex for key in Project.objects.values_list("key", flat=True)}
    busy = {key.hex for key in Job.objects.active().values_list("project__key", flat=True)}
    oldest = time.time() - timedelta(days=settings.CACHE_DAYS).total_seconds()
    for folder, moment in used_at.items():
        if folder.name not in known or (moment < oldest and folder.name not in busy):
            _discard(folder)
    return sorted(filter(Path.exists, used_at), key=used_at.__getitem__)


def _discard(folder: Path) -> None:
    """Delete a folder. It is moved away first, so that a job finds either all of it or nothing."""
    trash = clones.scratch_folder() / f"discarded-{time.time_ns()}"
    trash.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        folder.rename(trash)
    remove_tree(trash)


def _size(folders: Iterable[Path]) -> int:
    blocks = 0
    for parent, _, names in (found for folder in folders for found in os.walk(folder)):
        for name in names:
            with suppress(OSError):  # Jobs go on while this counts.
                blocks += Path(parent, name).lstat().st_blocks
    return blocks * 512
