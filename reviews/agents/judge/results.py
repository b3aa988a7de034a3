"""Works out each line's result from the judge's findings. The model never gives a verdict."""

from dataclasses import replace

from reviews.agents.judge.context import NO_LINE, JudgeContext
from reviews.evidence import JudgeReview
from reviews.formats.paths import is_generated, is_lock
from reviews.text import listed, plural
from reviews.values import Finding, Kind, Level, Line, Result, Status


def of(context: JudgeContext) -> dict[str, Result]:
    results = {line.key: _line_result(context, line) for line in context.lines}
    first = context.lines[0].key
    results[first] = _with_what_belongs_to_no_line(context, results[first])
    review = JudgeReview(context.steps, context.follow_ups)
    pictures = tuple(context.app_session.pictures) if context.brief.has_app else ()
    return {
        key: replace(_held_if_unread(context, result), review=review, pictures=pictures)
        for key, result in results.items()
    }


def _line_result(context: JudgeContext, line: Line) -> Result:
    findings = _most_serious_first(context.findings_of(line.key))
    if error := _error(context, line.key):
        return Result(Status.ERROR, error, findings)
    answer = context.answers[line.key]
    if line.kind is not Kind.SCORED:
        status = Level.worst(finding.level for finding in findings).status
        return Result(status, _reason(context, line, status), findings)
    assert answer.score
    if answer.score >= line.threshold and not any(map(_is_proved_fault, findings)):
        notes = tuple(replace(finding, level=Level.NOTE) for finding in findings)
        return Result(Status.PASS, answer.reason, notes, score=answer.score)
    # If nothing is cited, the finding is tied to this commit, so a waiver applies to it alone.
    low = Finding(f"Scored {answer.score}, below {line.threshold:g}.", digest=context.change.head)
    if not any(finding.level is Level.FAULT for finding in findings):
        findings = (low, *findings)
    return Result(Status.FAIL, answer.reason, findings, score=answer.score)


def _error(context: JudgeContext, key: str) -> str:
    """Return why a line cannot be decided. A fault that is proved decides it all the same."""
    is_proved = any(map(_is_proved_fault, context.findings_of(key)))
    return context.errors.get(key) or ("" if is_proved else context.unconfirmed.get(key, ""))


def _is_proved_fault(finding: Finding) -> bool:
    return finding.level is Level.FAULT and finding.is_proved


def _reason(context: JudgeContext, line: Line, status: Status) -> str:
    """Return the judge's reason for a line, unless what came after its report has outdated that."""
    claims = [claim for claim in context.claims if claim.line_key == line.key]
    faults = [claim for claim in claims if claim.finding.level is Level.FAULT]
    if faults and all(claim.is_carried for claim in faults):
        return f"Not fixed from an earlier round: {faults[0].finding.message}"
    if status is Status.PASS and any(c.finding.second_look and not c.is_carried for c in claims):
        return "What the judge first took for a fault did not survive a second look."
    return context.answers[line.key].reason


def _with_what_belongs_to_no_line(context: JudgeContext, own: Result) -> Result:
    """Add the critical faults and the views of changes to a line's result. A fault fails it."""
    shared = context.findings_of(NO_LINE)
    findings = _most_serious_first([*shared, *own.findings])
    if error := _error(context, NO_LINE):
        is_decided = own.status is Status.FAIL and NO_LINE not in context.errors
        return (
            replace(own, findings=findings) if is_decided else Result(Status.ERROR, error, findings)
        )
    level = Level.worst(finding.level for finding in shared)
    if level is Level.FAULT:
        # Without this finding, waiving the fault would turn an unanswered line into a pass.
        unanswered = [Finding(own.reason)] if own.status is Status.ERROR else []
        return replace(
            own, status=Status.FAIL, reason=findings[0].message, findings=(*findings, *unanswered)
        )
    status = level.status if own.status is Status.PASS else own.status
    return replace(own, status=status, findings=findings)


def _held_if_unread(context: JudgeContext, result: Result) -> Result:
    """Keep a line from passing if the judge left part of the diff unread. Failures stand."""
    if result.status not in (Status.PASS, Status.PENDING):
        return result
    unseen = (file.path for file in context.left_unseen if file.new)
    if summarised := [path for path in unseen if is_generated(path) and not is_lock(path)]:
        result = replace(result, remarks=(f"The judge did not read {listed(summarised, 3)}.",))
    if not (unread := context.left_unread):
        return result
    message = "The judge did not read all of this file's diff."
    findings = (Finding(message, f.path, digest=f.digest, level=Level.CONFIRM) for f in unread)
    reason = f"The judge found no fault, but left {plural(len(unread), 'file')} unread."
    return replace(
        result, status=Status.PENDING, reason=reason, findings=(*findings, *result.findings)
    )


def _most_serious_first(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: list(Level).index(finding.level)))
