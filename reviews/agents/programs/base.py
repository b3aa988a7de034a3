"""What the harness has to know about an agent program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reviews.agents.session import ReplySettings


@dataclass(frozen=True)
class Assignment:
    task: str
    # The model's name without the provider's prefix.
    model: str
    reply: ReplySettings
    context_tokens: int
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
    """One run of an agent program: how to start it, and how to read its output."""

    # The last thing that its model said.
    last_reply: str
    # Why it gave up, if it said so.
    fault: str

    def invocation(self, assignment: Assignment) -> Invocation: ...

    def read(self, line: str) -> None:
        """Add one line of the program's output to the transcript."""
