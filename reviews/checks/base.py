"""What a built-in check is."""

from collections.abc import Callable
from dataclasses import dataclass

from reviews.git.change import Change
from reviews.values import FeatureText, Result


@dataclass(frozen=True)
class Subject:
    """All that a check may look at."""

    change: Change
    feature: FeatureText | None = None


@dataclass(frozen=True)
class Check:
    """Reads a change, executes none of it, and gives the same result every time."""

    key: str
    # The rubric line that it stands for.
    text: str
    # Raise it when a result could differ: stored results are reused until then.
    version: int
    run: Callable[[Subject], Result]
    # Why this subject cannot be checked, or nothing if it can.
    obstacle: Callable[[Subject], str] = lambda subject: ""
