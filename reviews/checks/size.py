"""Checks that the diff is small enough for a person to review."""

from reviews.checks.base import COUNT, Check, CheckInput, Option
from reviews.formats import paths
from reviews.git.change import Change
from reviews.text import plural
from reviews.values import Finding, Result, Status


def changed_lines(change: Change) -> int:
    """Count the added and removed lines, leaving out lock files and generated files."""
    return sum(
        len(edit.old) + len(edit.new)
        for file in change.files
        if not paths.is_generated(file.path)
        for edit in change.edits(file)
    )


def _run(subject: CheckInput) -> Result:
    change = subject.change
    files = [file for file in change.files if not paths.is_generated(file.path)]
    sizes = {"line": changed_lines(change), "file": len(files)}
    reason = f"{plural(sizes['line'], 'changed line')} in {plural(len(files), 'file')}"
    reason += f". The limits are {subject.options['lines']} and {subject.options['files']}"
    findings = tuple(
        Finding(f"The change has {plural(size, unit)}, and the limit is {limit:,}. Split it.")
        for unit, size in sizes.items()
        if size > (limit := int(subject.options[f"{unit}s"]))
    )
    return Result(Status.FAIL if findings else Status.PASS, reason, findings)


CHECK = Check(
    "size",
    "The diff is small enough to review",
    1,
    _run,
    options=(
        Option("lines", "Most lines", "800", "Lock and generated files do not count.", shape=COUNT),
        Option("files", "Most files", "40", shape=COUNT),
    ),
)
