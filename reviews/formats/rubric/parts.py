"""What each part of a rubric file became."""

from dataclasses import dataclass
from enum import StrEnum

from reviews.values import Line, RubricText


class Fate(StrEnum):
    LINE = "line"
    INSTRUCTIONS = "for the judge"
    CONTEXT = "context"  # It shapes other lines, as a heading or a legend does.
    LEFT_OUT = "left out"


@dataclass
class Part:
    # The number of the file's line at which the part begins, and its words there.
    number: int
    text: str
    fate: Fate
    explanation: str = ""
    # What a person should look at, because it can be read in two ways or could not be kept.
    warning: str = ""
    line: Line | None = None


@dataclass(frozen=True)
class Reading:
    text: RubricText
    parts: tuple[Part, ...]
    # Whether harnessweb wrote the file. It may have been edited since.
    is_export: bool
