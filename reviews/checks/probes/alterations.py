"""Checks that what was tested is what would be merged: no tracked file was rewritten on the way."""

from reviews.checks.probes.trials import Trials
from reviews.formats import paths
from reviews.git.change import is_source
from reviews.values import Finding, Level, Result, Status, fingerprint, listed


def alterations(trials: Trials) -> Result:
    """Report the tracked files that set-up or the test command changed only with this change."""
    change, now = trials.change, trials.plain(trials.change.head).altered
    altered = [path for path in now if not paths.is_lock(path)]
    if not altered:
        return Result(Status.PASS, "")
    before = trials.plain(change.base).altered
    edited = {path for file in change.files for path in file.paths}

    def is_as_on_base(path: str) -> bool:
        if path not in before:
            return False
        # What is built from the source differs with that, but a test is no such product.
        is_a_test = paths.is_test(path) and is_source(path)
        return not is_a_test or before[path] == now[path] or path in edited

    new = [path for path in altered if not is_as_on_base(path)]
    usual = [path for path in altered if path not in new]
    is_code = any(paths.is_test(path) or is_source(path) for path in new)
    findings = tuple(
        Finding(
            "Set-up or the test command rewrites this file, so what was tested is not what would "
            "be merged.",
            path,
            digest=now[path],
            level=Level.FAULT if is_code else Level.CONFIRM,
            cause=fingerprint("altered", *(f"{path} {now[path]}" for path in new)),
        )
        for path in new
    )
    remarks = (f"As on the base, running the tests rewrites {listed(usual)}.",) if usual else ()
    if not findings:
        return Result(Status.PASS, "", remarks=remarks)
    reason = f"Running the tests rewrites {listed(new, 3)}"
    return Result(findings[0].level.status, reason, findings, remarks=remarks)
