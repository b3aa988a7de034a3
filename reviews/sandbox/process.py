"""Follows one process to its end, within bounds on time and output."""

import codecs
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reviews import limits
from reviews.values import storable


@dataclass(frozen=True)
class Outcome:
    # None if the command was ended for it, or never began.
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


class _Output:
    """Keeps the start and the end of a stream."""

    def __init__(self, listener: Callable[[str], None]) -> None:
        self.total = 0
        self._head, self._tail = bytearray(), bytearray()
        self._listener = listener
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def add(self, chunk: bytes) -> None:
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
    stdin: str,
    seconds: float,
    checkpoint: Callable[[], None],
    listener: Callable[[str], None],
    pass_fds: Sequence[int] = (),
) -> Outcome:
    """`checkpoint` is called often, and may raise to end the process."""
    started, output, fault = time.monotonic(), _Output(listener), ""
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        process = subprocess.Popen(
            args, cwd=cwd, env=env, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            start_new_session=True, pass_fds=pass_fds,
        )  # fmt: skip
    with process:
        try:
            while not fault and _is_alive_after_reading(process, output):
                checkpoint()
                if time.monotonic() - started > seconds:
                    fault = f"did not finish in {seconds:g} s"
                elif output.total > limits.OUTPUT_FLOOD_BYTES:
                    fault = f"printed more than {limits.OUTPUT_FLOOD_BYTES // limits.MB} MB"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Outcome(None if fault else code, str(output), time.monotonic() - started, fault)


def _is_alive_after_reading(process: subprocess.Popen[bytes], output: _Output) -> bool:
    assert process.stdout
    exited = process.poll() is not None
    if select.select([process.stdout], [], [], 0 if exited else 0.1)[0]:
        if chunk := os.read(process.stdout.fileno(), limits.MB):
            output.add(chunk)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    # One read empties a pipe, and a child left in the background must not hold us up.
    return not exited
