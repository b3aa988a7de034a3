"""Whatever can check a line, and what each lets a person choose."""

from dataclasses import dataclass

from reviews.checks import CHECKS, pages
from reviews.checks.base import Option
from reviews.errors import Problem
from reviews.formats.paths import expand_globs
from reviews.values import Kind, Line, listed


@dataclass(frozen=True)
class Checker:
    label: str
    options: tuple[Option, ...] = ()
    command_help: str = ""

    def chosen(self, line: Line) -> dict[str, str]:
        return {
            option.name: line.options.get(option.name, option.default) for option in self.options
        }

    def faults(self, line: Line) -> dict[str, str]:
        """By option, or under "command" or "paths"."""
        chosen = self.chosen(line)
        faults = {option.name: option.fault(chosen[option.name]) for option in self.options}
        for name in line.options.keys() - chosen.keys():
            faults[name] = f"It has no option “{name}”. It has {listed(list(chosen)) or 'none'}."
        if not line.command and (line.kind is Kind.COMMAND or is_private(line)):
            faults["command"] = "Say which command checks this line."
        if line.command and not self.command_help:
            faults["command"] = "It takes no command."
        if line.paths and all(glob.startswith("!") for glob in expand_globs(line.paths)):
            faults["paths"] = "These patterns only leave files out. Put ** before them."
        return {name: fault for name, fault in faults.items() if fault}


_ABOUT = Option(
    "about",
    "About",
    "code",
    "The trajectory is the generator's tool calls, without its words.",
    choices=("code", "trajectory"),
)
# By kind or, for a built-in check, by its key.
CHECKERS = {
    Kind.JUDGE.value: Checker("The judge", (_ABOUT,)),
    Kind.SCORED.value: Checker("The judge, scoring 1 to 5"),
    Kind.PERSON.value: Checker("A person"),
    Kind.TEST.value: Checker("The test command"),
    Kind.E2E.value: Checker("The end-to-end command"),
    Kind.COMMAND.value: Checker("A command of its own", command_help="Exit code 0 is a pass."),
    **{k: Checker(f"Built in: {k}", c.options, c.command_help) for k, c in CHECKS.items()},
}


def checker_of(line: Line) -> Checker:
    return CHECKERS[line.checker]


def require_sound(line: Line) -> None:
    if line.checker not in CHECKERS:
        raise Problem(
            f"The line “{line.text}” names the check “{line.check}”. "
            f"There is {listed(list(CHECKERS), 30)}."
        )
    for fault in checker_of(line).faults(line).values():
        raise Problem(f"The line “{line.text}” cannot be used. {fault}")


def executes(line: Line) -> bool:
    return line.kind.runs_command or (line.kind is Kind.CHECK and CHECKS[line.check].executes)


def is_private(line: Line) -> bool:
    return line.check in CHECKS and CHECKS[line.check].private


def uses_app(line: Line) -> bool:
    return any(line.check == check.key for check in pages.CHECKS)
