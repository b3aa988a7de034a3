"""Applies people's waivers and confirmations to the result of a line."""

from collections.abc import Collection
from dataclasses import replace

from reviews.text import plural
from reviews.values import Kind, Level, Line, Result, Status


def after_waivers(line: Line, result: Result, waived: Collection[str]) -> Result:
    """Return the result as it stands once the findings with these fingerprints are accepted."""
    if not line.kind.waivable or result.status not in (Status.FAIL, Status.PENDING):
        return result
    objections = [finding for finding in result.findings if finding.level is not Level.NOTE]
    left = [finding for finding in objections if finding.fingerprint not in waived]
    if len(left) == len(objections):
        return result
    if not left:
        count = len({finding.group for finding in objections})
        if all(finding.level is Level.CONFIRM for finding in objections):
            reason = f"{plural(count, 'change')} confirmed by a person"
        else:
            reason = f"{plural(count, 'finding')} waived by a person"
        return replace(result, status=Status.WAIVED, reason=reason)
    # Findings that are not waived come first, because "Fix first" shows the first finding.
    findings = tuple(sorted(result.findings, key=lambda finding: finding.fingerprint in waived))
    rest = Result.of(left, "", "finding")
    reason = result.reason if line.kind is not Kind.CHECK else rest.reason
    return replace(result, status=rest.status, reason=reason, findings=findings)
