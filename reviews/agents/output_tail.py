"""Reads a program's standard output, line by line, from the file that it is redirected to.

A command's listener gets only the start of the output, mixed with standard error. An agent program
prints far more than that, and its last line matters most.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from reviews import limits
from reviews.errors import AgentStuck


class OutputTail(ExitStack):
    def __init__(self, path: Path) -> None:
        super().__init__()
        # Open the file before the program starts, so that a link put in its place is never
        # followed.
        self._file = self.enter_context(path.open("x+b", buffering=0))
        self._unfinished = b""

    def new_lines(self) -> Iterator[str]:
        while chunk := self._file.read(limits.MB):
            if self._file.tell() > limits.OUTPUT_FLOOD_BYTES:
                most = limits.OUTPUT_FLOOD_BYTES // limits.MB
                raise AgentStuck(f"The agent program printed more than {most} MB.")
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)
