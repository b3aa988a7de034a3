"""The choices under a line's "Checked by", and the settings that each of them takes."""

from dataclasses import dataclass

from reviews.checks import CHECKS, pages
from reviews.checks.base import Option
from reviews.errors import Problem
from reviews.formats.paths import expand_globs
from reviews.text import listed
from reviews.values import Kind, Line


@dataclass(frozen=True)
class Checker:
    label: str
    options: tuple[Option, ...] = ()
    command_help: str = ""

    def option_values(self, line: Line) -> dict[str, str]:
        """Return the line's value for each option, or the option's default."""
        return {
            option.name: line.options.get(option.name, option.default) for option in self.options
        }

    def faults(self, line: Line) -> dict[str, str]:
        """Return what is wrong with a line's settings, by option name, "command" or "paths"."""
        chosen = self.option_values(line)
        faults = {
            option.name: option.validation_error(chosen[option.name]) for option in self.options
        }
        for name in line.options.keys() - chosen.keys():
            faults[name] = f"It has no option “{name}”. It has {listed(list(chosen)) or 'none'}."
        if not line.command and (line.kind is Kind.COMMAND or is_private(line)):
            faults["command"] = "Say which command checks this line."
        if line.command and not self.command_help:
            faults["command"] = "It takes no command."
        if line.paths and all(glob.startswith("!") for glob in expand_globs(line.paths)):
            faults["paths"] = "These patterns only leave files out. Put ** before them."
        return {name: fault for name, fault in faults.items() if fault}


_ABOUT_OPTION = Option(
    "about",
    "What the judge looks at",
    "code",
    "Choose trajectory to show it the generator's tool calls too, but not its messages.",
    choices=("code", "trajectory"),
)
_CHECK_LABELS = {
    "test-integrity": "Look for weakened tests",
    "test-runs": "Run the existing tests against the change",
    "test-probes": "Break a copy, to see that the tests notice",
    "test-strength": "Try small bugs on the tests (only notes)",
    "feature-unchanged": "Look for edits to the feature's text",
    "scope": "Look for edits outside the feature's files",
    "protected-paths": "Look for edits to protected files",
    "secrets": "Look for added secrets",
    "suppressions": "Look for suppressed warnings",
    "size": "Measure the size of the diff",
    "colour-tokens": "Look for hard-coded colours",
    "coverage": "Measure test coverage",
    "held-out": "Run the held-out tests",
    "page-loads": "Load the app and look for errors",
    "accessible": "Check the app's accessibility",
    "fits-phone": "Check that the app fits a phone",
    "used-tools": "Check which tools the generator used",
    "tested-last": "Check that the generator tested last",
    "stayed-inside": "Check that the generator stayed in its workspace",
}
# The key is the line's kind or, for a built-in check, the check's key.
CHECKERS = {
    Kind.JUDGE.value: Checker("The judge", (_ABOUT_OPTION,)),
    Kind.SCORED.value: Checker("The judge, scoring 1 to 5"),
    Kind.PERSON.value: Checker("A person"),
    Kind.TEST.value: Checker("The test command"),
    Kind.E2E.value: Checker("The end-to-end command"),
    Kind.COMMAND.value: Checker("A command of its own", command_help="Exit code 0 is a pass."),
    **{
        key: Checker(_CHECK_LABELS.get(key, check.text), check.options, check.command_help)
        for key, check in CHECKS.items()
    },
}


def checker_of(line: Line) -> Checker:
    return CHECKERS[line.checker]


def require_valid(line: Line) -> None:
    """Raise a Problem if the line names an unknown check or has settings that cannot be used."""
    if line.checker not in CHECKERS:
        raise Problem(
            f"The line “{line.text}” names the check “{line.check}”. "
            f"There is {listed(list(CHECKERS), 30)}."
        )
    for fault in checker_of(line).faults(line).values():
        raise Problem(f"The line “{line.text}” cannot be used. {fault}")


def executes(line: Line) -> bool:
    """Return whether checking the line runs the project's code."""
    return line.kind.runs_command or (line.kind is Kind.CHECK and CHECKS[line.check].executes)


def is_private(line: Line) -> bool:
    """Return whether the line's findings are hidden from builders, as held-out tests' are."""
    return line.check in CHECKS and CHECKS[line.check].private


def only_notes(line: Line) -> bool:
    """Return whether the line only adds notes, and so has no say in the verdict."""
    return line.only_notes or (line.check in CHECKS and CHECKS[line.check].only_notes)


def uses_app(line: Line) -> bool:
    return any(line.check == check.key for check in pages.CHECKS)
