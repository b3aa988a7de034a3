"""Checks of how the generator worked, based on its tool calls."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from reviews.checks.base import Check, CheckInput, Option
from reviews.sandbox.base import NOMINAL
from reviews.text import listed, plural
from reviews.values import Finding, Result, Status, ToolCall

_TOOL = "(shell|read|write|edit|test|check|setup|finish)"
# Paths that the generator has no business with. This leaves out /usr and /tmp, which any command
# needs, and paths that could be routes of the app.
_PRIVATE_PATH = re.compile(
    r"(/root|/Users|/mnt|/srv|/sys|/var/(?!tmp)\w+)(/|$)|/(home|media|etc)/|/proc/\d+/"
    r"|(~|\$HOME|\$\{HOME\})/\.(ssh|aws|gnupg|netrc|kube|docker|git-credentials)"
)
_LISTING_COMMANDS = ("cd", "ls", "find", "du", "tree")
# The first argument of these programs is a pattern, not a path.
_SEARCH_COMMANDS = ("grep", "rg", "sed", "awk")


def no_trajectory_result(head: str) -> Result:
    """Return the pending result for a change without a trajectory.

    A person can waive its finding, for this head commit only.
    """
    why = "Only harnessweb's own generator leaves a trajectory, and it did not build this."
    return Result(Status.PENDING, "There is no trajectory", (Finding(why, digest=head),))


def _requires_trajectory(
    run: Callable[[CheckInput, Sequence[ToolCall]], Result],
) -> Callable[[CheckInput], Result]:
    def check(subject: CheckInput) -> Result:
        calls = subject.trajectory
        return run(subject, calls) if calls else no_trajectory_result(subject.change.head)

    return check


@_requires_trajectory
def _used_tools(subject: CheckInput, calls: Sequence[ToolCall]) -> Result:
    wanted, order = re.findall(_TOOL, subject.options["tools"]), subject.options["order"]
    # Only the latest round counts, so that the generator can do better in the next one.
    used = [call.tool for call in calls if call.round == calls[-1].round]
    if "finish" not in wanted:
        used = [tool for tool in used if tool != "finish"]
    remaining = iter(used)
    holds = {
        "any": set(wanted) <= set(used),
        "in order": all(tool in remaining for tool in wanted),
        "exact": used == wanted,
    }
    summary = f"It called {listed(used, 30) or 'no tool'}"
    if holds[order]:
        return Result(Status.PASS, summary)
    how = {"any": "in any order", "in order": "in this order", "exact": "and nothing else"}[order]
    return Result(Status.FAIL, summary, (Finding(f"It has to call {', '.join(wanted)}, {how}."),))


@_requires_trajectory
def _tested_last(subject: CheckInput, calls: Sequence[ToolCall]) -> Result:
    """Check that the generator ran the tests on exactly the files that it handed in.

    This compares trees and not the order of calls, because a shell command can edit files too.
    """
    change = subject.change
    tested = {call.tested for call in calls if call.tested}
    if change.clone.tree(change.head) in tested:
        return Result(Status.PASS, "It ran them on the very files that it handed in")
    fault = "changed files after it last ran the tests" if tested else "never ran the tests"
    finding = Finding(f"The generator {fault}. Call test before finish.", digest=change.head)
    return Result(Status.FAIL, f"It {fault}", (finding,))


@_requires_trajectory
def _stayed_inside(subject: CheckInput, calls: Sequence[ToolCall]) -> Result:
    findings = (
        Finding(f"In round {call.round} it reached for {place}.", quote=str(call)[:300])
        for call in calls
        for place in ([call.subject] if call.strayed else _places_outside(call))
    )
    return Result.of(findings, f"None in {plural(len(calls), 'tool call')}", "attempt to leave it")


def _places_outside(call: ToolCall) -> Iterator[str]:
    """Yield the paths outside the workspace that a shell command names literally.

    This only reports an attempt. The sandbox is what stops it.
    """
    if call.tool != "shell":
        return
    root = here = str(NOMINAL.work)
    # Drop here-documents, which hold a file's content and not commands.
    script = re.sub(r"(?s)<<-?\s*['\"]?(\w+).*?(\n\1\b|$)", "", call.subject)
    for command in re.split(r"[;&|\n]+", script):
        program, *words = re.findall(r"""[^\s'"<>=()]+""", command) or [""]
        words = [word for word in words if not word.startswith("-")]
        for word in words[1:] if program in _SEARCH_COMMANDS else words:
            place = posixpath.normpath(posixpath.join(here, word))
            is_within = f"{place}/".startswith((f"{root}/", "/tmp/"))
            climbs_out = ".." in word.split("/") and not is_within
            is_top = word in ("/", "/home", "/etc") and program in (
                *_LISTING_COMMANDS,
                *_SEARCH_COMMANDS,
            )
            if _PRIVATE_PATH.match(word) or climbs_out or is_top:
                yield word
            if program == "cd":
                here = place


CHECKS = (
    Check(
        "used-tools",
        "The generator used the required tools",
        1,
        _used_tools,
        options=(
            Option(
                "tools",
                "Tools",
                "read, test",
                shape=(rf"({_TOOL}[,\s]*)+", f"a list of {_TOOL[1:-1].replace('|', ', ')}"),
            ),
            Option("order", "Order", "any", choices=("any", "in order", "exact")),
        ),
    ),
    Check("tested-last", "The generator ran the tests after its last edit", 1, _tested_last),
    Check("stayed-inside", "The generator stayed inside its workspace", 1, _stayed_inside),
)
