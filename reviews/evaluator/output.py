"""Writes a report as text for people, and as JSON for programs."""

import json
from collections.abc import Callable, Iterator
from textwrap import indent

from reviews.evaluator import ci
from reviews.evaluator.explanations import explanation
from reviews.evaluator.report import Report
from reviews.values import Finding, Line, Result, Status, clipped, printable

_FINDINGS_SHOWN = 20
_EVIDENCE_CHARS = 400
_LOG_LINES_SHOWN = 20


def as_json(report: Report) -> str:
    document = {
        "verdict": report.verdict,
        "score": report.score,
        "fix_first": report.fix_first,
        "not_checked": report.not_checked,
        "lines": [
            {
                "key": line.key,
                "text": line.text,
                "status": result.status,
                "reason": result.reason,
                "score": result.score,
                "findings": [
                    {
                        "fingerprint": finding.fingerprint,
                        "message": finding.message,
                        "path": finding.path or None,
                        "line": finding.line,
                        "side": finding.side,
                        "quote": finding.evidence,
                    }
                    for finding in result.findings
                ],
                "remarks": result.remarks,
                "figures": result.figures,
                "tests": [
                    {"id": test.id, "status": test.ending, "label": test.label or None}
                    for test in result.tests
                ],
                "log": result.log,
            }
            for line, result in report.results
        ],
    }
    return json.dumps(document, indent=2)


def as_text(report: Report) -> str:
    lines = [
        text for line, result in report.results for text in _result_text(line, result, report.notes)
    ]
    if report.not_checked:
        lines += ["", "Not checked:", *(f"  {item}" for item in report.not_checked)]
    score = "" if report.score is None else f" (score {report.score:g})"
    lines += ["", f"Verdict: {report.verdict.upper()}{score}"]
    if any(line.kind.asks_judge and r.status is not Status.NOT_RUN for line, r in report.results):
        lines.append(
            "The judge's part of this is not calibrated: that takes a project with samples."
        )
    if report.fix_first:
        lines.append(f"Fix first: {report.fix_first}")
    if report.incomplete_reason:
        lines.append(report.incomplete_reason)
    return printable("\n".join(lines).strip())


def _result_text(line: Line, result: Result, notes: str) -> Iterator[str]:
    yield f"{result.status.replace('_', ' ').upper():8}{line.text}"
    details = [
        result.reason,
        *(_finding_text(line, f, notes) for f in result.findings[:_FINDINGS_SHOWN]),
    ]
    if (more := len(result.findings) - _FINDINGS_SHOWN) > 0:
        details.append(f"- and {more:,} more")
    details += (f"Note: {remark}" for remark in result.remarks)
    if result.status in (Status.FAIL, Status.ERROR):
        details += (f"| {text}" for text in result.log.splitlines()[-_LOG_LINES_SHOWN:])
    yield indent("\n".join(details), " " * 8)


def _finding_text(line: Line, finding: Finding, notes: str) -> str:
    explained = explanation(notes, line, finding)
    below = [clipped(finding.evidence, _EVIDENCE_CHARS)]
    if explained:
        below.append(f"The builder says: {explained}")
    name = f" [{finding.fingerprint}]" if line.kind.waivable else ""
    return "\n".join([f"- {finding}{name}", *(indent(text, "    ") for text in below if text)])


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": as_text,
    "json": as_json,
    "markdown": ci.as_markdown,
    "sarif": ci.as_sarif,
    "junit": ci.as_junit,
}
