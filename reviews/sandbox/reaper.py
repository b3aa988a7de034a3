"""A program that runs a command, and then kills every process that the command left behind.

Its arguments are a lifeline and the command. The lifeline is a socket whose other end the worker
holds, so it closes when the worker is done with the command or dies in any way. This program starts
for every command, so it imports little: neither pathlib nor anything outside the standard library.
"""

# `signal` only wraps this module in enums, whose import would take a third of the start.
import _signal as signal  # type: ignore[import-not-found]
import os
import select
import sys
import time

# The command's variables arrive with this prefix, so that none of them affects this program.
PREFIX = "FOR_COMMAND_"
SWEEP_SECONDS = 5
_PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, args: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    _adopt_orphans()
    signals = _signal_pipe()
    env = {k.removeprefix(PREFIX): v for k, v in os.environ.items() if k.startswith(PREFIX)}
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        command = os.posix_spawn(args[0], args, env, setpgroup=0, setsigdef=ignored_by_python)
    except OSError as error:
        print(f"{args[0]}: {error.strerror}", file=sys.stderr)
        return 127
    codes: dict[int, int] = {}
    while _reap(codes) and command not in codes:
        woken = select.select([lifeline, signals], [], [])[0]
        if lifeline in woken or signal.SIGTERM in os.read(signals, 256):
            break
        codes.clear()
    code = codes.get(command, -signal.SIGKILL)
    _kill_all(command)
    return code if code >= 0 else 128 - code


def _adopt_orphans() -> None:
    """Become the parent of orphans, so that a daemon stays our descendant. Linux only."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _signal_pipe() -> int:
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    signal.set_wakeup_fd(sink, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda number, frame: None)
    return source


def _reap(codes: dict[int, int]) -> bool:
    """Record the exit codes of children that have ended, and return whether any are left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _kill_all(group: int) -> None:
    # List them all before killing any. Where orphans are not adopted, a process cannot be found
    # once its parent has died.
    targets = [*_descendants(), -group] if _reap({}) else [-group]
    # Give up after a while, since a process that has changed its user cannot be killed.
    deadline = time.monotonic() + SWEEP_SECONDS
    while targets and time.monotonic() < deadline:
        for pid in targets:
            try:
                os.kill(pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                continue
        time.sleep(0.001)
        targets = _descendants() if _reap({}) else []


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _parents_from_proc() if sys.platform == "linux" else _parents_from_ps():
        children.setdefault(parent, []).append(pid)
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def _parents_from_proc() -> list[tuple[int, int]]:
    pairs = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb", buffering=0) as stat:  # noqa: PTH123
                pairs.append((int(name), int(stat.read().rpartition(b")")[2].split()[1])))
        except (OSError, IndexError):  # It has just ended.
            continue
    return pairs


def _parents_from_ps() -> list[tuple[int, int]]:
    with os.popen("exec /bin/ps -A -o pid= -o ppid=") as listing:
        return [(int(pid), int(parent)) for pid, parent in map(str.split, listing)]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
