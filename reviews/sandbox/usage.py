"""Watches what a command uses: its memory, its number of processes and its room on disk.

A limit on address space would be simpler than watching memory, but node, Java, Go and Chromium
reserve far more than they use.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil  # type: ignore[import-untyped]

from reviews import limits

# Each measurement reads the machine's whole process list. The pause after it is this many times
# what it cost, so that a slow machine is measured less often.
_PAUSE_TO_COST_RATIO = 50
# The folders that a sandbox on Linux may keep in memory.
_IN_MEMORY = ("dev", "dev/shm", "run", "tmp", "var/tmp")


@dataclass(frozen=True)
class Caps:
    memory_mb: int
    # The folders that the command can write to, which are all on one disk.
    folders: Sequence[Path]


@contextmanager
def watching(pid: int, caps: Caps, on_excess: Callable[[str], None]) -> Iterator[None]:
    """Call `on_excess` if the descendants of `pid` pass a cap, with words that say which.

    It runs in a thread, because the caller's checkpoint can block for minutes on a model call.
    """
    root, done, disk = psutil.Process(pid), Event(), _Disk(caps.folders)

    def excess() -> str:
        tree = root.children(recursive=True)
        if len(tree) > limits.COMMAND_PROCESSES:
            return f"ran more than {limits.COMMAND_PROCESSES:,} processes at once"
        if _exceeds(tree, caps.memory_mb * limits.MB - _files_in_memory(tree, caps.folders[0])):
            return f"used more than {caps.memory_mb} MB of memory"
        return disk.excess()

    def watch() -> None:
        pause = limits.USAGE_WATCH_SECONDS
        while not done.wait(pause):
            before = time.thread_time()
            with suppress(psutil.Error, OSError):
                if fault := excess():
                    on_excess(fault)
                    return
            cost = time.thread_time() - before
            pause = max(limits.USAGE_WATCH_SECONDS, min(cost * _PAUSE_TO_COST_RATIO, 2))

    thread = Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class _Disk:
    """Adds up a command's files. That is slow, so it waits until the whole disk has got fuller."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders, self._cap = folders, limits.workspace_bytes()
        self._free = self._free_at_start = shutil.disk_usage(folders[0]).free

    def excess(self) -> str:
        free = shutil.disk_usage(self._folders[0]).free
        # A command may take most of a small disk, but has to leave room for the database.
        if free < min(limits.DISK_FREE_BYTES * 4, self._free_at_start // 2):
            return "was ended because the disk was nearly full"
        self._free = max(self._free, free)
        if self._free - free < self._cap // 20:
            return ""
        self._free = free
        if sum(map(_size_of, self._folders)) > self._cap:
            return f"filled its workspace with more than {self._cap / limits.GB:g} GB"
        return ""


def _size_of(folder: Path) -> int:
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = Path(parent, name).lstat()
                sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def _files_in_memory(tree: list[psutil.Process], workspace: Path) -> int:
    """Return the size of what is in the sandbox's own folders in memory."""
    if not (psutil.LINUX and tree):
        return 0
    sizes, shared = {}, set()
    for path in (workspace, *(Path("/", name) for name in _IN_MEMORY)):
        with suppress(OSError):
            shared.add(path.stat().st_dev)
    for name in _IN_MEMORY:
        with suppress(OSError):
            inside = Path(f"/proc/{tree[-1].pid}/root", name)
            if not inside.is_symlink() and (device := inside.stat().st_dev) not in shared:
                sizes[device] = shutil.disk_usage(inside).used
    return sum(sizes.values())


def _exceeds(tree: list[psutil.Process], limit: int) -> bool:
    """Whether the processes together use more than `limit` bytes.

    Resident size is cheap to read, but counts a shared page once for each process. So the exact sum
    is taken only when that one is over the limit.
    """
    return sum(map(_resident_size, tree)) > limit and sum(map(_proportional_size, tree)) > limit


def _resident_size(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _proportional_size(process: psutil.Process) -> int:
    if psutil.LINUX:
        with suppress(psutil.Error):
            return int(process.memory_full_info().pss)
    return _resident_size(process)
