import json

from markdown_it import MarkdownIt

from reviews.evaluator.ci import as_junit, as_markdown, as_sarif
from reviews.evaluator.report import Report
from reviews.formats.reports import parse_reports
from reviews.values import Finding, Level, Result, Side, Status
from tests.support.evaluation import line

HOSTILE = "<b>x</b> | [a](http://a.example) @team \x1b\uffff\n# ```"
FINDINGS = (Finding(HOSTILE, "a b.py", 3), Finding("Gone", "old.py", 9, Side.OLD))
REPORT = Report(
    [
        (line("size"), Result(Status.PASS, "Small", remarks=("Just",))),
        (line("secrets"), Result(Status.FAIL, HOSTILE, FINDINGS, log=f"```\n{HOSTILE}")),
        (line("scope"), Result(Status.WAIVED, "Waived", (Finding("Fine", "c.py"),))),
        (line("correct"), Result(Status.NOT_RUN, "Later")),
    ],
    ["e2e: there is no end-to-end command"],
    waived={"scope": [Finding("Fine", "c.py").fingerprint]},
)
CHANGED = Finding("Expects 4", "t.py", 2, level=Level.CONFIRM, before="== 3", after="== 4")
AMBER = Report(
    [
        (line("test-integrity"), Result.of([CHANGED], "", "finding")),
        (line("test-strength"), Result.of([Finding("Weak", level=Level.NOTE)], "", "finding")),
    ]
)


def test_markdown_keeps_a_candidates_text_as_text():
    page = MarkdownIt("commonmark").enable("table").render(as_markdown(REPORT))
    assert "<h2>harnessweb: FAIL</h2>" in page
    assert (page.count("<td>"), page.count("<pre>")) == (12, 1)
    prose = page.partition("<pre>")[0]
    assert not any(markup in prose for markup in ("<b>", "<a ", "<h1>", "@team"))
    assert "there is no end-to-end command" in page


def test_sarif_places_each_open_finding():
    (run,) = json.loads(as_sarif(REPORT))["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"]) for p in places] == [
        ("a%20b.py", 3),
        ("old.py", 1),
        (".", 1),
    ]
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]


def test_junit_counts_a_line_with_no_answer_as_an_error():
    tests = parse_reports([as_junit(REPORT).encode()])
    assert [test.ending for test in tests] == ["passed", "failed", "passed", "failed", "skipped"]
    assert 'tests="5" failures="1" errors="1" skipped="1"' in as_junit(REPORT)


def test_every_format_tells_a_change_to_confirm_from_a_fault():
    (run,) = json.loads(as_sarif(AMBER))["runs"]
    assert [result["level"] for result in run["results"]] == ["warning", "note"]
    assert run["invocations"] == [{"executionSuccessful": True}]

    assert 'failures="0" errors="1"' in as_junit(AMBER)
    assert 'type="confirm"' in as_junit(AMBER)

    assert "INCOMPLETE (1 change to confirm)" in as_markdown(AMBER)
    assert "Before: == 3\n  - After: == 4" in as_markdown(AMBER)
