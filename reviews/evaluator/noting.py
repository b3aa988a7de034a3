"""Turns the result of a line that only notes into notes."""

from dataclasses import replace

from reviews.values import Finding, Level, Result, Status, fingerprint


def as_notes(result: Result) -> Result:
    """Return the result with a note in place of each objection.

    A line that could not be checked still says so.
    """
    if result.status is Status.PENDING and not result.findings:
        return Result(Status.NOT_RUN, "No person has checked it, and it only notes.")
    objects = result.status in (Status.FAIL, Status.PENDING)
    findings = result.findings or ((Finding(result.reason),) if objects else ())
    return replace(
        result,
        status=Status.PASS if objects else result.status,
        findings=tuple(map(_as_note, findings)),
        blames_project=False,
        review=None,
    )


def _as_note(finding: Finding) -> Finding:
    if finding.level is Level.NOTE:
        return finding
    # With a cause of its own, it stays out of the groups that people waive or confirm.
    return replace(finding, level=Level.NOTE, cause=fingerprint("note", finding.group))
