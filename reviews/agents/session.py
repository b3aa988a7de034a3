"""What an agent is given for one piece of work: a model, its caps, and where to report."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from reviews import limits
from reviews.agents.spending import Meter
from reviews.errors import AgentStuck

# The newest of each size whose price is published in genai-prices.
GENERATOR_MODEL = "claude-sonnet-5-5"
JUDGE_MODEL = "claude-haiku-5-5"
PLANNER_MODEL = GENERATOR_MODEL


class Speaker(StrEnum):
    """Who a transcript entry comes from."""

    TASK = "task"
    MODEL = "model"
    TOOL = "tool"
    HARNESS = "harness"


class Transcript(Protocol):
    def begin(self, speaker: Speaker, title: str = "") -> None:
        """Start an entry."""

    def write(self, text: str) -> None:
        """Add to the newest entry."""


class NoTranscript:
    def begin(self, speaker: Speaker, title: str = "") -> None:
        pass

    def write(self, text: str) -> None:
        pass


class OutOfTime(AgentStuck):
    """The agent has used up its time limit."""


@dataclass
class Clock:
    seconds: float
    _started: float = field(default_factory=time.monotonic)

    def check(self) -> None:
        if time.monotonic() - self._started > self.seconds:
            raise OutOfTime(f"The model reached its cap of {self.seconds / 60:.3g} minutes.")

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Stop the clock, so that an outage or a pause uses none of the agent's time."""
        since = time.monotonic()
        yield
        self._started += time.monotonic() - since


@dataclass(frozen=True)
class Session:
    model: str
    meter: Meter
    turns: int
    seconds: float
    transcript: Transcript = field(default_factory=NoTranscript)
    # Called often. It raises if the work has been stopped.
    checkpoint: Callable[[], None] = lambda: None
    # Called between turns to fetch new notes from people. It blocks while the work is paused.
    poll_notes: Callable[[], list[str]] = list
    # How long to keep retrying during a model outage. With zero, only the usual few tries are made.
    outage_seconds: float = 0
    context_tokens: int = limits.CONTEXT_TOKENS

    @cached_property
    def clock(self) -> Clock:
        """The clock for the time limit. It starts when it is first used."""
        return Clock(self.seconds)

    def check(self) -> None:
        """Raise if the work has been stopped or is out of time."""
        self.checkpoint()
        self.clock.check()
