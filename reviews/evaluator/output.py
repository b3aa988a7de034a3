"""Writes a report as text for people, and as JSON for programs."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from textwrap import indent

from reviews.evaluator import ci, wording
from reviews.evaluator.checkers import only_notes
from reviews.evaluator.groups import Group
from reviews.evaluator.report import Report
from reviews.evidence import StepEvidence
from reviews.text import clipped, printable
from reviews.values import Finding, Level, Line, Result, Status

_GROUPS_SHOWN = 20
_EVIDENCE_CHARS = 400
_LOG_LINES_SHOWN = 20


def as_json(report: Report) -> str:
    document = {
        "verdict": report.verdict,
        "score": report.score,
        "fix_first": report.fix_first,
        "basis": report.basis,
        "to_confirm": [
            {
                **_finding_json(group.lead),
                "builder_says": group.explanation_in(report.notes),
                "judge_says": group.judge_view,
            }
            for group in report.to_confirm
        ],
        "incomplete_reason": report.incomplete_reason,
        "not_checked": report.not_checked,
        **asdict(report.judge_review),
        "lines": [
            {
                "key": line.key,
                "text": line.text,
                "status": result.status,
                "only_notes": only_notes(line),
                "reason": result.reason,
                "score": result.score,
                "findings": list(map(_finding_json, result.findings)),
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


def _finding_json(finding: Finding) -> dict[str, object]:
    return {
        "fingerprint": finding.fingerprint,
        "level": finding.level,
        "group": finding.group,
        "message": finding.message,
        "path": finding.path or None,
        "line": finding.line,
        "side": finding.side,
        "quote": finding.evidence,
        "before": finding.before,
        "after": finding.after,
        "reproduction": finding.reproduction and asdict(finding.reproduction),
        "second_look": finding.second_look,
    }


def as_text(report: Report) -> str:
    lines = [text for pair in report.results for text in _result_text(report, *pair)]
    if steps := report.judge_review.steps:
        lines += ["", "The feature's steps, as the judge traced them:", *_steps_text(steps)]
    if report.not_checked:
        lines += ["", "Not checked:", *(f"  {item}" for item in report.not_checked)]
    if report.to_confirm:
        lines += ["", f"{wording.heading_for(report.to_confirm)}:"]
        lines += (indent(_group_text(group, report.notes), "  ") for group in report.to_confirm)
        lines.append("  If that was meant, confirm each with --waive and its id.")
    lines += ["", f"Verdict: {wording.headline(report)}", report.basis]
    if any(line.kind.asks_judge and r.status is not Status.NOT_RUN for line, r in report.results):
        lines.append(
            "The judge's part of this is not calibrated: that takes a project with samples."
        )
    if report.fix_first:
        lines.append(f"Fix first: {report.fix_first}")
    if report.incomplete_reason:
        lines.append(report.incomplete_reason)
    return printable("\n".join(lines).strip())


def _result_text(report: Report, line: Line, result: Result) -> Iterator[str]:
    yield f"{wording.status_word(line, result).upper():8}{line.text}"
    groups = wording.groups_to_show(report, line)
    details = [result.reason, *(_group_text(g, report.notes) for g in groups[:_GROUPS_SHOWN])]
    if (more := len(groups) - _GROUPS_SHOWN) > 0:
        details.append(f"- and {more:,} more")
    details += (f"Note: {remark}" for remark in result.remarks)
    if result.status in (Status.FAIL, Status.ERROR):
        details += (f"| {text}" for text in result.log.splitlines()[-_LOG_LINES_SHOWN:])
    yield indent("\n".join(details), " " * 8)


def _steps_text(steps: Sequence[StepEvidence]) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        code, tests = wording.places_of(step)
        yield f"  {number}. {step.step}"
        yield f"     Code: {code}. Test: {tests}."


def _group_text(group: Group, notes: str) -> str:
    lead = group.lead
    shows_evidence = not lead.is_about_behaviour
    below = [clipped(lead.evidence, _EVIDENCE_CHARS)] if shows_evidence else []
    below += (f"{label}: {text}" for label, text in wording.details_of(group, notes))
    opening = "- Note: " if group.level is Level.NOTE else "- "
    name = f" [{group.id}]" if group.is_waivable and group.level is not Level.NOTE else ""
    return "\n".join([f"{opening}{lead}{name}", *(indent(text, "    ") for text in below if text)])


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": as_text,
    "json": as_json,
    "markdown": ci.as_markdown,
    "sarif": ci.as_sarif,
    "junit": ci.as_junit,
}
