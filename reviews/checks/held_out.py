"""Tests that whoever builds never sees, and so cannot write code for."""

import os
from pathlib import Path

from reviews import limits
from reviews.checks.base import Check, Option, Subject
from reviews.checks.runner_files import as_in, runner_files
from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.values import Ending, Result, Status
from reviews.workspace import files
from reviews.workspace.checkout import Overlay
from reviews.workspace.recipe import REPORT


def _obstacle(subject: Subject) -> str:
    return "" if subject.command else "the line has no command"


def _run(subject: Subject) -> Result:
    """The reason says only pass or fail. It has no findings, so it cannot be waived."""
    assert subject.bench
    change = subject.change
    overlay = {
        **as_in(change, change.base, runner_files(change, [subject.command])),
        **_held_out(change.clone, Path(subject.options["folder"]).expanduser()),
    }
    trial = subject.bench.trial(subject.command, change.head, overlay)
    tests = tuple(trial.tests)
    if trial.first.trouble or not trial.first.is_set_up:
        return Result(Status.ERROR, "They could not be run. The log says why.", log=trial.log)
    none_ran = REPORT in subject.command and all(test.ending is Ending.SKIPPED for test in tests)
    if none_ran or not trial.ok:
        return Result(Status.FAIL, "They fail.", log=trial.log, tests=tests)
    reason = "They pass on a rerun (flaky)" if trial.second else "They pass"
    return Result(Status.PASS, reason, log=trial.log, tests=tests)


def _held_out(clone: Clone, folder: Path) -> Overlay:
    """No commit holds these blobs, so they reach no workspace but the one they are laid over."""
    folder = folder.resolve()
    try:
        found = files.gather(folder, [folder], limits.HELD_OUT_BYTES) if folder.is_dir() else {}
    except Problem as problem:
        raise Problem(f"The folder of held-out tests cannot be used. {problem}") from None
    if not found:
        raise Problem("The folder of held-out tests is missing or empty where the worker runs.")
    return {
        str(path): clone.store(content, executable=os.access(folder / path, os.X_OK))
        for path, content in found.items()
        if not {".git", "__pycache__"} & set(path.parts)
    }


CHECK = Check(
    "held-out",
    "The held-out tests pass",
    1,
    _run,
    _obstacle,
    options=(
        Option(
            "folder",
            "Folder",
            help="Outside the repository. Its files are laid over the checkout after set-up.",
            shape=(r"[/~].*", "a full path"),
        ),
    ),
    executes=True,
    command_help="Runs the held-out tests, and only those.",
    private=True,
)
