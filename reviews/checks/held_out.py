"""Runs tests that the builder never sees, and so cannot tailor its code to."""

import os
import re
from pathlib import Path

from reviews import limits
from reviews.checks.base import Check, CheckInput, Option
from reviews.checks.runner_files import changed_tests, overlay_from, runner_files
from reviews.errors import Problem
from reviews.formats.summaries import tally
from reviews.git.clone import Clone
from reviews.sandbox import host
from reviews.sandbox.base import Mount
from reviews.values import Result, Status, TestOutcome
from reviews.workspace import files
from reviews.workspace.checkout import Overlay
from reviews.workspace.recipe import REPORT

_SKIPS = re.compile(r"\b[1-9]\d{0,8} (skipped|xfailed|ignored)|skipped[= ][1-9]")


def _unavailable_reason(subject: CheckInput) -> str:
    return "" if subject.command else "the line has no command"


def _run(subject: CheckInput) -> Result:
    """Run the held-out tests on the head commit.

    The reason gives away no more than pass or fail. The result has no findings, so it cannot be
    waived.
    """
    assert subject.command_runner
    change, folder = subject.change, Path(subject.options["folder"]).expanduser().resolve()
    held_out = _store_tests(change.clone, folder)
    _require_hidden(subject, folder, held_out)
    # Use the base's helpers and settings, so that editing them cannot make these tests easier.
    test_files = changed_tests(change, subject.plan_path) | runner_files(change, subject.command)
    overlay = {**overlay_from(change, change.base, test_files), **held_out}
    attempts = subject.command_runner.run_with_retry(subject.command, change.head, overlay)
    tests = tuple(attempts.tests)
    if attempts.first.error or not attempts.first.is_set_up:
        return Result(Status.ERROR, "They could not be run. The log says why.", log=attempts.log)
    counts = tally(attempts.first.output)
    report_has_skips = any(test.ending is TestOutcome.SKIPPED for test in tests)
    skips = report_has_skips or _SKIPS.search(attempts.first.output)
    none_ran = not tests if REPORT in subject.command else counts and not counts.passed
    if skips or none_ran or not attempts.ok:
        return Result(Status.FAIL, "They fail, or do not all run.", log=attempts.log, tests=tests)
    reason = "They pass on a rerun (flaky)" if attempts.second else "They pass"
    is_unsandboxed = not subject.command_runner.config.recipe.sandboxed
    remarks = ("With no sandbox, the generator can read them.",) if is_unsandboxed else ()
    return Result(Status.PASS, reason, log=attempts.log, tests=tests, remarks=remarks)


def _require_hidden(subject: CheckInput, folder: Path, held_out: Overlay) -> None:
    """Raise a Problem if the builder could read the tests, in its sandbox or in the repository."""
    assert subject.command_runner
    mounts = (
        Mount.parse(text).path.resolve() for text in subject.command_runner.config.recipe.mounts
    )
    if any(folder.is_relative_to(place) for place in (Path("/usr"), *host.toolchains(), *mounts)):
        raise Problem("The held-out tests are in a folder that the sandbox can read. Move them.")
    committed = {entry.blob for entry in subject.change.clone.files(subject.change.base).values()}
    if all(entry and entry.blob in committed for entry in held_out.values()):
        raise Problem("The held-out tests are in the repository. Move them out of it.")


def _store_tests(clone: Clone, folder: Path) -> Overlay:
    """Store the folder's files in the clone, and return them as an overlay.

    No commit holds these blobs, so they reach only the workspace that they are laid over.
    """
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
    _unavailable_reason,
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
