"""Checks that the change touches only the files that the feature names."""

from collections.abc import Callable
from dataclasses import replace

from reviews.checks.base import Check, CheckInput
from reviews.formats import paths
from reviews.git.change import Action, FileChange
from reviews.text import listed, plural
from reviews.values import Finding, Level, Result, Status, fingerprint


def _unavailable_reason(subject: CheckInput) -> str:
    if subject.folder:
        return ""
    if not subject.feature:
        return "no feature was named"
    return "" if subject.feature.files else "the feature names no files"


def _run(subject: CheckInput) -> Result:
    if not (subject.feature and subject.feature.files):
        return _within_folder(subject)
    matches = paths.matcher(subject.feature.files)

    def named(path: str) -> bool:
        # A monorepo's plan may name files from the project's folder, or from the top.
        return matches(path) or matches(path.removeprefix(f"{subject.folder}/"))

    files = subject.change.files
    findings = tuple(_finding(f) for f in files if not _in_scope(f, named, subject.plan_path))
    if not findings:
        return Result(Status.PASS, f"{plural(len(files), 'changed file')}, all in scope")
    reason = f"{plural(len(findings), 'file')} outside {listed(subject.feature.files, 4)}"
    cause = fingerprint("scope", *(finding.fingerprint for finding in findings))
    return Result(Status.FAIL, reason, tuple(replace(each, cause=cause) for each in findings))


def _within_folder(subject: CheckInput) -> Result:
    """Have a person confirm edits to the rest of a monorepo, whose tests have not been run."""
    folder, files = subject.folder, subject.change.files
    message = f"This is outside {folder}, so the project's commands may not have checked it."
    findings = [
        Finding(message, file.path, digest=file.digest, level=Level.CONFIRM)
        for file in files
        if not all(paths.is_within(path, folder) or paths.is_lock(path) for path in file.paths)
    ]
    cause = fingerprint("folder", *(finding.fingerprint for finding in findings))
    passed = f"{plural(len(files), 'changed file')}, all in {folder}"
    return Result.of((replace(each, cause=cause) for each in findings), passed, "file")


def _in_scope(file: FileChange, named: Callable[[str], bool], plan_path: str) -> bool:
    if file.action is Action.ADDED and paths.is_test(file.path):
        return True
    return all(named(path) or is_in_any_scope(path, plan_path) for path in file.paths)


def is_in_any_scope(path: str, plan_path: str) -> bool:
    """Whether every feature may change this file: the plan, a manifest or a lock file."""
    # Another rubric line checks the plan, and a merge never takes the candidate's copy of it.
    return path == plan_path or paths.is_manifest(path) or paths.is_lock(path)


def _finding(file: FileChange) -> Finding:
    action = f"renamed from {file.old_path}" if file.action is Action.RENAMED else file.action
    return Finding(
        f"This file was {action}, which is outside the feature's files.",
        file.path,
        digest=file.digest,
    )


CHECK = Check("scope", "Only the feature's files are touched", 3, _run, _unavailable_reason)
