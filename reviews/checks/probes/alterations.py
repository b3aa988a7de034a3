"""Checks that what was tested is what would be merged: no tracked file was rewritten on the way."""

from posixpath import dirname

from reviews.checks.probes.trials import Trials
from reviews.formats import paths
from reviews.git.change import Change, is_source
from reviews.text import listed
from reviews.values import Finding, Level, Result, Status, fingerprint
from reviews.workspace.checkout import PUT_BACK

_MESSAGE = (
    "Set-up or the test command rewrites this file, so what was tested may not be what would be "
    "merged."
)


def alterations(trials: Trials) -> Result:
    """Report the tracked files that set-up or the test command changed only with this change."""
    change, now = trials.change, trials.plain(trials.change.head).altered
    edited = {path for file in change.files for path in file.paths}
    altered = {
        path: edit
        for path, edit in now.items()
        if not paths.is_lock(path) and (edit != PUT_BACK or (path in edited and is_source(path)))
    }
    if not altered:
        return Result(Status.PASS, "")
    before = trials.plain(change.base).altered
    levels = {path: _level(change, path, edit, before) for path, edit in altered.items()}
    new = [path for path, level in levels.items() if level]
    usual = [path for path in altered if path not in new and altered[path] != PUT_BACK]
    remarks = (f"As on the base, running the tests rewrites {listed(usual)}.",) if usual else ()
    if not new:
        return Result(Status.PASS, "", remarks=remarks)
    level = Level.worst(filter(None, levels.values()))
    # The edit is not known exactly, so accepting it must not outlast the code that was read.
    tree = change.clone.tree(change.head)
    cause = fingerprint("altered", tree)
    findings = (Finding(_MESSAGE, path, digest=tree, level=level, cause=cause) for path in new)
    reason = f"Running the tests rewrites {listed(new, 3)}"
    return Result(level.status, reason, tuple(findings), remarks=remarks)


def _level(change: Change, path: str, edit: str, on_base: dict[str, str]) -> Level | None:
    """Return how much it counts that a file was rewritten, or None if the base does the same."""
    if edit == on_base.get(path):
        return None
    old, new = (change.clone.files(commit).get(path) for commit in (change.base, change.head))
    is_like_its_neighbours = not old and dirname(path) in map(dirname, on_base)
    if edit == PUT_BACK:
        return None if is_like_its_neighbours or path in on_base else Level.CONFIRM
    if on_base.get(path, PUT_BACK) == PUT_BACK:
        is_code = paths.is_test(path) or is_source(path)
        return Level.FAULT if is_code and not is_like_its_neighbours else Level.CONFIRM
    if not is_source(path):
        return None
    # What is built from the source differs with that, but a test is no such product.
    if old == new:
        return Level.FAULT if paths.is_test(path) else None
    return None if paths.is_generated(path) else Level.CONFIRM
