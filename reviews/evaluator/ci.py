"""Writes a report in the formats that CI systems show: Markdown, SARIF and JUnit XML."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from textwrap import indent
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree as ET

from reviews.evaluator import wording
from reviews.evaluator.checkers import only_notes
from reviews.evaluator.groups import Group
from reviews.evaluator.report import Report
from reviews.text import clipped, fenced, plural, printable
from reviews.values import Finding, Level, Line, Result, Side, Status

_GROUPS_SHOWN = 50
_SARIF_LEVELS = {Level.FAULT: "error", Level.CONFIRM: "warning", Level.NOTE: "note"}
_LOG_CHARS = 3_000


def as_markdown(report: Report) -> str:
    blocks = [f"## harnessweb: {wording.headline(report)}"]
    if report.fix_first:
        blocks.append(f"**Fix first:** {_escape(report.fix_first)}")
    if report.incomplete_reason:
        blocks.append(_escape(report.incomplete_reason))
    if report.to_confirm:
        heading = f"### {wording.heading_for(report.to_confirm)}"
        blocks += [heading, "\n".join(_group_items(report.to_confirm, report.notes))]
    if report.basis:
        blocks.append(_escape(report.basis))
    rows = (
        f"| {_status(line, result)} | {_escape(line.text)} | {_escape(result.reason)} |"
        for line, result in report.results
    )
    blocks.append("\n".join(["| Result | Line | Reason |", "|---|---|---|", *rows]))
    for line, result in report.results:
        if details := list(_details(report, line, result)):
            blocks += [f"### {_escape(line.text)}", *details]
    if steps := report.judge_review.steps:
        rows = (f"| {' | '.join(map(_escape, (s.step, *wording.places_of(s))))} |" for s in steps)
        table = "\n".join(["| Step | Code | Test |", "|---|---|---|", *rows])
        blocks += ["### The feature's steps, as the judge traced them", table]
    return _join_with_not_checked(blocks, report)


def as_public_summary(report: Report) -> str:
    """Return Markdown with only the verdict and each line's status, for posting in public.

    It leaves out what commands printed, because that may hold the project's secrets.
    """
    rows = (
        f"| {_status(line, result)} | {_escape(line.text)} |" for line, result in report.results
    )
    table = "\n".join(["| Result | Line |", "|---|---|", *rows])
    # Why a line was not checked is left out too, since that describes the server's set-up.
    unchecked = (
        [f"Not checked: {plural(len(report.not_checked), 'line')}."] if report.not_checked else []
    )
    return printable("\n\n".join([f"## harnessweb: {report.verdict.upper()}", table, *unchecked]))


def _join_with_not_checked(blocks: list[str], report: Report) -> str:
    if report.not_checked:
        blocks += ["### Not checked", "\n".join(f"- {_escape(x)}" for x in report.not_checked)]
    return printable("\n\n".join(blocks))


def _status(line: Line, result: Result) -> str:
    word = wording.status_word(line, result)
    return word if result.status.holds else f"**{word}**"


def _group_items(groups: Sequence[Group], notes: str) -> Iterator[str]:
    for group in groups[:_GROUPS_SHOWN]:
        if group.level is Level.NOTE:
            yield f"- Note: {_escape(str(group.lead))}"
        else:
            yield f"- {_escape(str(group.lead))}" + (f" ({group.id})" if group.is_waivable else "")
        for label, text in wording.details_of(group, notes):
            if label == wording.REPRODUCED_WITH:
                # Every kind of line end is replaced, so that no line falls out of the list item.
                block = fenced("\n".join(text.splitlines()), "sh")
                yield f"  - {label}:\n" + indent(block, "    ", lambda line: True)
            else:
                yield f"  - {label}: {_escape(text)}"
    if (more := len(groups) - _GROUPS_SHOWN) > 0:
        yield f"- And {more:,} more findings."


def _details(report: Report, line: Line, result: Result) -> Iterator[str]:
    items = [
        *_group_items(wording.groups_to_show(report, line), report.notes),
        *(f"- {_escape(remark)}" for remark in result.remarks),
    ]
    if items:
        yield "\n".join(items)
    if result.log and result.status in (Status.FAIL, Status.ERROR):
        yield fenced(clipped(result.log.strip(), _LOG_CHARS))


def _escape(text: str) -> str:
    """Put text on one line, escaped so that it cannot become markup, a link or a mention."""
    escaped = re.sub(
        r"[\\`*_{}\[\]<>#|~&!$]|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", " ".join(text.split())
    )
    return re.sub(r"@|://|www\.", lambda found: f"{found[0]}&#8203;", escaped)


def as_sarif(report: Report) -> str:
    run = {
        "tool": {
            "driver": {
                "name": "harnessweb",
                "version": version("harnessweb"),
                "rules": [
                    {"id": line.key, "shortDescription": {"text": line.text}}
                    for line, _ in report.results
                ],
            }
        },
        "invocations": [{"executionSuccessful": not report.incomplete_reason}],
        "results": [
            *(_sarif_group(group) for group in report.groups),
            *(
                _sarif_result(line, Finding(f"{line.text}: {result.reason}"), _sarif_level(result))
                for line, result in report.deciding
                if not (result.status.holds or result.findings)
            ),
        ],
        "properties": {"verdict": report.verdict, "notChecked": report.not_checked},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_group(group: Group) -> dict[str, Any]:
    line, lead = group.members[0][0], group.lead
    opening = "To confirm: " if group.level is Level.CONFIRM else ""
    details = (f"\n{label}: {text}" for label, text in wording.details_of(group, ""))
    result = _sarif_result(line, lead, _SARIF_LEVELS[group.level], opening, "".join(details))
    return result | {"properties": {"level": group.level, "group": group.id}}


def _sarif_level(result: Result) -> str:
    return "error" if result.status is Status.FAIL else "warning"


def _sarif_result(
    line: Line, finding: Finding, level: str, opening: str = "", ending: str = ""
) -> dict[str, Any]:
    # GitHub's code scanning refuses a result with no location, so each gets one. It knows only
    # the line numbers of the new side of the diff.
    number = finding.line if finding.side is Side.NEW else None
    place = {
        "artifactLocation": {"uri": quote(finding.path or ".")},
        "region": {"startLine": number or 1},
    }
    return {
        "ruleId": line.key,
        "level": level,
        # Brackets are escaped, because SARIF reads them as a link.
        "message": {"text": re.sub(r"[\[\]]", r"\\\g<0>", opening + finding.message + ending)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"harnessweb/v1": finding.fingerprint},
    }


def as_junit(report: Report) -> str:
    """Return JUnit XML with a test case for each line.

    A line that gave no answer, or that waits for a confirmation, is written as an error, because CI
    systems treat a skip as a pass. The error's type tells the two apart.
    """
    root = ET.Element("testsuites")
    suite = ET.SubElement(root, "testsuite", name="harnessweb")
    for line, result in report.results:
        case = _add_testcase(suite, line.key, line.text, result.seconds)
        notes = [f"Note: {each}" for each in result.findings if each.level is Level.NOTE]
        if not (result.status.holds or only_notes(line)):
            tag = "failure" if result.status is Status.FAIL else "error"
            fault = ET.SubElement(case, tag, message=_xml_text(result.reason))
            fault.set("type", wording.status_word(line, result))
            objections = (each for each in result.findings if each.level is not Level.NOTE)
            fault.text = _xml_text("\n".join(map(str, objections)))
        if output := "\n".join([*notes, *result.remarks, result.log]).strip():
            ET.SubElement(case, "system-out").text = _xml_text(output)
    for key, _, why in (item.partition(": ") for item in report.not_checked):
        ET.SubElement(
            _add_testcase(suite, key, "Not checked", 0), "skipped", message=_xml_text(why)
        )
    if not report.deciding:
        ET.SubElement(
            _add_testcase(suite, "rubric", "A line is checked", 0),
            "error",
            message=report.incomplete_reason,
        )
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.attrib |= {name: str(len(list(suite.iter(tag)))) for name, tag in counted.items()}
    ET.indent(root)
    return ET.tostring(root).decode()


def _add_testcase(suite: ET.Element, key: str, text: str, seconds: float) -> ET.Element:
    return ET.SubElement(
        suite, "testcase", classname=key, name=_xml_text(text), time=f"{seconds:.3f}"
    )


def _xml_text(text: str) -> str:
    return re.sub("[\\ufffe\\uffff]", "", printable(text))
