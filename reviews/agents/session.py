"""What an agent is given for one piece of work: a model, its caps, and where to report."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from reviews.agents.spending import Meter

# The newest of each size whose price is published in genai-prices.
GENERATOR_MODEL = "claude-sonnet-5-5"
JUDGE_MODEL = "claude-haiku-5-5"
NO_KEY = "ANTHROPIC_API_KEY is not set"


def has_key() -> bool:
    return bool(os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"))


class Voice(StrEnum):
    """Who a transcript entry comes from."""

    TASK = "task"
    MODEL = "model"
    TOOL = "tool"
    HARNESS = "harness"


class Transcript(Protocol):
    def begin(self, voice: Voice, title: str = "") -> None:
        """Start an entry."""

    def write(self, text: str) -> None:
        """Add to the newest entry."""


class NoTranscript:
    def begin(self, voice: Voice, title: str = "") -> None:
        pass

    def write(self, text: str) -> None:
        pass


@dataclass(frozen=True)
class Session:
    model: str
    meter: Meter
    turns: int
    seconds: float
    transcript: Transcript = field(default_factory=NoTranscript)
    # Raises once the work is no longer wanted.
    checkpoint: Callable[[], None] = lambda: None
