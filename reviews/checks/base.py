"""The types that define a built-in check: its input, its options and the check itself."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from reviews.formats.plan_location import PLAN_FILE
from reviews.git.change import Change
from reviews.values import FeatureText, Result, ToolCall
from reviews.workspace.command_runner import CommandRunner, Request


@dataclass(frozen=True)
class CheckInput:
    """The input of a check: the change, and everything else that the check may look at."""

    change: Change
    feature: FeatureText | None = None
    # The rubric line's own command, and a value for each of the check's options.
    command: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    # The runner is set only for a check that sets `executes`.
    command_runner: CommandRunner | None = None
    known_failures: tuple[str, ...] = ()
    # The generator's tool calls. None if harnessweb's own generator did not build the change.
    trajectory: tuple[ToolCall, ...] | None = None
    # The folder of a monorepo that the project is, or "" for the whole repository.
    folder: str = ""
    # The path that the project names for its plan, if any, and where the plan is before the change.
    plan_file: str = ""
    plan_path: str = PLAN_FILE


@dataclass(frozen=True)
class Option:
    """A setting of a check, which a person can choose on a rubric line."""

    name: str
    label: str
    default: str = ""
    help: str = ""
    choices: tuple[str, ...] = ()
    # What a value must look like, as a regular expression and in words.
    shape: tuple[str, str] = (".+", "filled in")

    def validation_error(self, value: str) -> str:
        """Return a message that says why the value is invalid, or "" if it is valid."""
        if self.choices:
            is_valid, description = value in self.choices, f"one of: {', '.join(self.choices)}"
        else:
            is_valid, description = (
                bool(re.fullmatch(self.shape[0], value, re.DOTALL)),
                self.shape[1],
            )
        return "" if is_valid else f"“{self.name}” must be {description}."


COUNT = (r"\d{1,9}", "a whole number")
PERCENT = (r"(100|\d{1,2}(\.\d+)?) ?%?", "a number from 0 to 100")


@dataclass(frozen=True)
class Check:
    """A built-in check, which decides a rubric line without a model."""

    key: str
    # The text of the rubric line that the check decides.
    text: str
    # Raise the version whenever a result could differ. Stored results are reused until then.
    version: int
    run: Callable[[CheckInput], Result]
    # Returns why the subject cannot be checked, or "" if it can.
    unavailable_reason: Callable[[CheckInput], str] = lambda subject: ""
    options: tuple[Option, ...] = ()
    # Whether the check runs the candidate's code. The others only read it, and give the same result
    # every time.
    executes: bool = False
    # The help text for the line's own command, if the check takes one.
    command_help: str = ""
    # Whether the check's log and tests are shown to reviewers only, and never to the builder.
    private: bool = False
    # Whether the check only adds notes. It then has no say in the verdict, and runs after that.
    only_notes: bool = False
    # Returns the runs that the check is sure to need once the project's own commands have passed.
    # They are started together with those of other checks.
    first_runs: Callable[[CheckInput], Iterable[Request]] = lambda subject: ()
