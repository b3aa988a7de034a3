"""What the harness has to know about an agent program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Assignment:
    task: str
    # As its provider knows it.
    model: str
    gateway_url: str
    command_seconds: int
    # Where the program will find the invocation's files.
    folder: Path


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str]
    variables: Mapping[str, str]
    stdin: str = ""
    files: Mapping[str, str] = field(default_factory=dict)


class Program(Protocol):
    """One run of it."""

    # The last thing that its model said.
    last_word: str
    # Why it gave up, if it said so.
    fault: str

    def invocation(self, assignment: Assignment) -> Invocation: ...

    def read(self, line: str) -> None:
        """Turn a line of its output into transcript."""
