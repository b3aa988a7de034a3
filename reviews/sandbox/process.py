"""Runs one process to its end, within limits on its time, its output and what it uses."""

import codecs
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from reviews import limits
from reviews.sandbox import reaper, usage
from reviews.text import storable


@dataclass(frozen=True)
class Outcome:
    # None if the harness ended the command, or if it never started.
    exit_code: int | None
    output: str
    seconds: float
    # Why there is no exit code, as words that follow "The command".
    fault: str = ""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def summary(self) -> str:
        return self.fault or f"exited with {self.exit_code}"

    @property
    def ending(self) -> str:
        """The last few lines, where the cause of a failure tends to be."""
        return "\n".join(self.output.strip().splitlines()[-6:])[-800:]


class _OutputBuffer:
    """Keeps the start and the end of a stream, and passes its start on to a listener."""

    def __init__(
        self, listener: Callable[[str], None], shows_result: Callable[[str], bool] | None
    ) -> None:
        self.total = 0
        self._head, self._tail = bytearray(), bytearray()
        self._listener = listener
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._shows_result, self._has_shown_result = shows_result, False
        self._last_heard = time.monotonic()

    @property
    def is_over(self) -> bool:
        pause = time.monotonic() - self._last_heard
        return self._has_shown_result and pause > limits.BROKEN_RUN_SILENCE_SECONDS

    def add(self, chunk: bytes) -> None:
        self._last_heard = time.monotonic()
        if self._shows_result and not self._has_shown_result:
            line_so_far = (self._tail or self._head).rpartition(b"\n")[2]
            text = (line_so_far + chunk).decode(errors="replace")
            self._has_shown_result = self._shows_result(text)
        if self.total < limits.OUTPUT_KEPT_BYTES:
            self._listener(storable(self._decoder.decode(chunk)))
        self.total += len(chunk)
        room = limits.OUTPUT_KEPT_BYTES // 4 - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -limits.OUTPUT_KEPT_BYTES * 3 // 4]

    def __str__(self) -> str:
        lost = self.total - len(self._head) - len(self._tail)
        gap = f"\n[… {lost:,} bytes left out …]\n" if lost else ""
        return storable((self._head + gap.encode() + self._tail).decode(errors="replace"))


def follow(
    args: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: str | socket.socket,
    seconds: float,
    checkpoint: Callable[[], None],
    listener: Callable[[str], None],
    caps: usage.Caps | None = None,
    shows_result: Callable[[str], bool] | None = None,
) -> Outcome:
    """Run a process until it exits or passes a limit.

    `checkpoint` is called often, and may raise to end the process. `listener` gets the output as it
    arrives. Once `shows_result` has held for a piece of the output, a pause ends the process.
    """
    started, fault, excesses = time.monotonic(), "", list[str]()
    output = _OutputBuffer(listener, shows_result)
    with ExitStack() as stack:
        source = stack.enter_context(_as_file(stdin)) if isinstance(stdin, str) else stdin
        process = stack.enter_context(_under_reaper(args, cwd, env, source.fileno()))

        def on_excess(excess: str) -> None:
            excesses.append(excess)
            process.terminate()

        if caps:
            stack.enter_context(usage.watching(process.pid, caps, on_excess))
        while not fault and _is_alive_after_reading(process, output):
            checkpoint()
            if time.monotonic() - started > seconds:
                fault = f"did not finish in {seconds:g} s"
            elif output.total > limits.OUTPUT_FLOOD_BYTES:
                fault = f"printed more than {limits.OUTPUT_FLOOD_BYTES // limits.MB} MB"
            elif output.is_over:
                fault = "went on running after it had given its result"
    fault = excesses[0] if excesses else fault
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Outcome(None if fault else code, str(output), time.monotonic() - started, fault)


@contextmanager
def _as_file(text: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        yield file


@contextmanager
def _under_reaper(
    args: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: int
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command under the reaper.

    Everything that the command started is killed when the context exits or this process dies.
    """
    variables = {reaper.PREFIX + name: value for name, value in env.items()}
    if libraries := os.environ.get("LD_LIBRARY_PATH"):  # Some builds of Python need it to start.
        variables["LD_LIBRARY_PATH"] = libraries
    ours, theirs = socket.socketpair()
    with ours, theirs, subprocess.Popen(
        [sys.executable, "-I", "-S", reaper.__file__, str(theirs.fileno()), *args],
        cwd=cwd, env=variables, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        start_new_session=True, pass_fds=[theirs.fileno()],
    ) as process:  # fmt: skip
        try:
            yield process
        finally:
            ours.shutdown(socket.SHUT_WR)
            with suppress(subprocess.TimeoutExpired):
                process.wait(2 * reaper.SWEEP_SECONDS)
            process.kill()


def _is_alive_after_reading(process: subprocess.Popen[bytes], output: _OutputBuffer) -> bool:
    assert process.stdout
    exited = process.poll() is not None
    if select.select([process.stdout], [], [], 0 if exited else 0.1)[0]:
        if chunk := os.read(process.stdout.fileno(), limits.MB):
            output.add(chunk)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    # Do not wait for the end of the stream, which a background child may hold open. One read after
    # the exit is enough to empty the pipe.
    return not exited
