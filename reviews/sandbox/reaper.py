"""A program that runs a command, and sees to it that nothing of the command is left.

Its arguments are a lifeline and the command. The lifeline is a socket whose other end the worker
holds, so it is cut when the worker lets go or dies, however it dies. This starts for every command,
so it imports little: neither pathlib nor anything outside the standard library.
"""

import os
import select
import signal
import sys
import time

# In front of the names of the command's variables, so that none of them acts on this program.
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
    _sweep(command)
    return code if code >= 0 else 128 - code


def _adopt_orphans() -> None:
    """A daemon then stays a descendant. Only Linux offers this."""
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
    """Notes how children have ended, and tells whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _sweep(group: int) -> None:
    # Listed before any is ended: where orphans are not adopted, they are lost with their parent.
    doomed = [*_descendants(), -group] if _reap({}) else [-group]
    # One that has become another user's cannot be ended.
    deadline = time.monotonic() + SWEEP_SECONDS
    while doomed and time.monotonic() < deadline:
        for pid in doomed:
            try:
                os.kill(pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                continue
        time.sleep(0.001)
        doomed = _descendants() if _reap({}) else []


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
