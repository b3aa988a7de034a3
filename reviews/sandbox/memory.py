"""Watches how much memory a tree of processes holds.

A limit on address space would be simpler, but node, Java, Go and Chromium reserve far more than
they use.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil  # type: ignore[import-untyped]

from reviews import limits

# A look reads the machine's whole list of processes. Where that is slow, looks are made rarer.
_PAUSE_PER_LOOK = 50


@contextmanager
def watching(pid: int, megabytes: int, on_excess: Callable[[], None]) -> Iterator[None]:
    """What descends from `pid`. In a thread, since a checkpoint can wait minutes for a model."""
    root, done = psutil.Process(pid), Event()

    def watch() -> None:
        pause = limits.MEMORY_WATCH_SECONDS
        while not done.wait(pause):
            before = time.thread_time()
            with suppress(psutil.Error):
                if _exceeds(root.children(recursive=True), megabytes * limits.MB):
                    on_excess()
                    return
            cost = time.thread_time() - before
            pause = max(limits.MEMORY_WATCH_SECONDS, min(cost * _PAUSE_PER_LOOK, 2))

    thread = Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _exceeds(tree: list[psutil.Process], most: int) -> bool:
    """The first sum is cheap, but counts a shared page once for each process that has it."""
    return sum(map(_resident, tree)) > most and sum(map(_share, tree)) > most


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _share(process: psutil.Process) -> int:
    if psutil.LINUX:
        with suppress(psutil.Error):
            return int(process.memory_full_info().pss)
    return _resident(process)
