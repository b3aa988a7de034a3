"""What a built-in check is."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reviews.git.change import Change
from reviews.values import FeatureText, Result, ToolCall
from reviews.workspace.command_runner import CommandRunner


@dataclass(frozen=True)
class Subject:
    """All that a check may look at."""

    change: Change
    feature: FeatureText | None = None
    # The line's own command, and a value for each of the check's options.
    command: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    # Only for a check that executes.
    command_runner: CommandRunner | None = None
    known_failures: tuple[str, ...] = ()
    # None if harnessweb's own generator did not build the change.
    trajectory: tuple[ToolCall, ...] | None = None


@dataclass(frozen=True)
class Option:
    """Something that a person may choose on a line."""

    name: str
    label: str
    default: str = ""
    help: str = ""
    choices: tuple[str, ...] = ()
    # What a value must look like, as a regular expression and in words.
    shape: tuple[str, str] = (".+", "filled in")

    def fault(self, value: str) -> str:
        if self.choices:
            fits, words = value in self.choices, f"one of: {', '.join(self.choices)}"
        else:
            fits, words = bool(re.fullmatch(self.shape[0], value, re.DOTALL)), self.shape[1]
        return "" if fits else f"“{self.name}” must be {words}."


COUNT = (r"\d{1,9}", "a whole number")
PERCENT = (r"(100|\d{1,2}(\.\d+)?) ?%?", "a number from 0 to 100")


@dataclass(frozen=True)
class Check:
    key: str
    # The rubric line that it stands for.
    text: str
    # Raise it when a result could differ: stored results are reused until then.
    version: int
    run: Callable[[Subject], Result]
    # Why this subject cannot be checked, or nothing if it can.
    unavailable_reason: Callable[[Subject], str] = lambda subject: ""
    options: tuple[Option, ...] = ()
    # It runs the candidate's code. The others only read, and give the same result every time.
    executes: bool = False
    # What to tell a person about the line's own command, if the check takes one.
    command_help: str = ""
    # Its log and its tests are for reviewers, never for whoever builds.
    private: bool = False
