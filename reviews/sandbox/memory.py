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

# Each measurement reads the machine's whole process list. The pause after it is this many times
# what it cost, so that a slow machine is measured less often.
_PAUSE_TO_COST_RATIO = 50


@contextmanager
def watching(pid: int, megabytes: int, on_excess: Callable[[], None]) -> Iterator[None]:
    """Call `on_excess` if the descendants of `pid` together use more than `megabytes`.

    It runs in a thread, because the caller's checkpoint can block for minutes on a model call.
    """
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
            pause = max(limits.MEMORY_WATCH_SECONDS, min(cost * _PAUSE_TO_COST_RATIO, 2))

    thread = Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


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
