"""What an agent is given for one piece of work: a model, its caps, and where to report."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from reviews import limits
from reviews.agents.service.request import Unsupported
from reviews.agents.spending import Meter
from reviews.errors import AgentStuck

GENERATOR_MODEL = "claude-sonnet-5-5"
JUDGE_MODEL = "claude-haiku-5-5"
PLANNER_MODEL = GENERATOR_MODEL


class Effort(StrEnum):
    """How hard a model thinks. These are the levels of the Messages API."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    XHIGH = "xhigh"
    MAX = "max"


@dataclass(frozen=True)
class ReplySettings:
    # The most that one reply may hold. The model's thinking counts towards it.
    tokens: int
    effort: Effort


# Anthropic advises the largest size for coding. A plan is written in one reply, and a report is
# short. At a lower effort, a model more often stops early or leaves its work unchecked.
GENERATOR_REPLY = ReplySettings(128_000, Effort.HIGH)
PLANNER_REPLY = ReplySettings(64_000, Effort.HIGH)
JUDGE_REPLY = ReplySettings(32_000, Effort.HIGH)


def unusual_effort(effort: str) -> list[str]:
    """Return the judge's effort as part of a hash. The default adds nothing to stored hashes."""
    return [] if effort == JUDGE_REPLY.effort else [effort]


class Speaker(StrEnum):
    """Who a transcript entry comes from."""

    TASK = "task"
    MODEL = "model"
    THINKING = "thinking"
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
    tries: int = limits.MODEL_TRIES
    context_tokens: int = limits.CONTEXT_TOKENS
    reply: ReplySettings = JUDGE_REPLY
    unsupported: Unsupported = field(default_factory=Unsupported)

    @property
    def context_chars(self) -> int:
        """About how many characters fit in the context."""
        return self.context_tokens * limits.CHARS_A_TOKEN

    @property
    def answer_chars(self) -> int:
        """The longest that a tool's answer may be. It is shorter in a small context."""
        return min(limits.TOOL_RESULT_CHARS, max(self.context_chars // 8, 2_000))

    @cached_property
    def clock(self) -> Clock:
        """The clock for the time limit. It starts when it is first used."""
        return Clock(self.seconds)

    def new_notes(self) -> list[str]:
        """Wait out any pause. Then record people's new notes, and return them for the model."""
        with self.clock.stopped():
            notes = [f"A person who is watching says: {note}" for note in self.poll_notes()]
        for note in notes:
            self.transcript.begin(Speaker.HARNESS, note)
        return notes

    def check(self) -> None:
        """Raise if the work has been stopped or is out of time."""
        self.checkpoint()
        self.clock.check()
