"""Applies a line's `paths` to its result, so that it reports only findings in those paths."""

from collections.abc import Collection
from dataclasses import replace

from reviews.formats import paths
from reviews.git.change import Change
from reviews.text import listed, plural
from reviews.values import Finding, Kind, Level, Line, Result, Status


def with_paths_in_text(line: Line) -> Line:
    """Return the line as the judge is asked it: with its paths, if it has any."""
    if not line.paths:
        return line
    limit = f"This line is only about files that match: {', '.join(line.paths)}"
    return replace(line, text=f"{line.text} ({limit})")


def within_paths(
    line: Line, result: Result, change: Change, always_kept: Collection[Finding] = ()
) -> Result:
    """Return the result without the findings that lie outside the line's paths.

    A finding with no path is kept, because nothing shows that it lies outside them. This is for
    built-in checks and the judge: a command's exit code decides its line, whatever it prints.
    """
    if not line.paths or result.status is Status.ERROR:
        return result
    matches = paths.matcher(line.paths)
    # A file that was moved into the paths or out of them counts under both of its names.
    touched = {
        path for file in change.files if any(map(matches, file.paths)) for path in file.paths
    }
    kept = tuple(
        finding
        for finding in result.findings
        if not finding.path
        or matches(finding.path)
        or finding.path in touched
        or finding in always_kept
    )
    left_out = len(result.findings) - len(kept)
    if not left_out:
        return result

    where = listed(line.paths, 4)
    remark = f"Left out: {plural(left_out, 'finding')} outside {where}."
    result = replace(result, findings=kept, remarks=(*result.remarks, remark))
    if line.kind is Kind.SCORED and result.status is not Status.PENDING:
        # The score decides the line. A failure needs a finding, so that a person can waive it.
        if result.status is Status.FAIL and all(each.level is Level.NOTE for each in kept):
            low = Finding(f"Scored {result.score}, below {line.threshold:g}.", digest=change.head)
            return replace(result, findings=(low, *kept))
        return result
    if result.status not in (Status.FAIL, Status.PENDING):
        return result
    rest = Result.of(kept, f"Nothing was found in {where}", "finding")
    keeps_reason = always_kept and rest.status is result.status
    return replace(
        result, status=rest.status, reason=result.reason if keeps_reason else rest.reason
    )
