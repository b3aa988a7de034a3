"""Test reports: JUnit XML in its many dialects, and TRX."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from reviews.errors import Problem
from reviews.formats.xml import parse_xml
from reviews.values import ReportedTest, TestOutcome, clipped

_MESSAGE_CHARS = 2_000
_NOT_RUN = ("notrun", "disabled", "skipped", "ignored")
# The schema's other outcomes, such as Timeout and Aborted, are failures.
_TRX_OUTCOMES = {
    **dict.fromkeys(("Passed", "PassedButRunAborted", "Warning", "Completed"), TestOutcome.PASSED),
    **dict.fromkeys(("NotExecuted", "NotRunnable", "Inconclusive", "Pending"), TestOutcome.SKIPPED),
}


def parse_reports(documents: Iterable[bytes]) -> tuple[ReportedTest, ...]:
    """Return the tests of one run, numbering repeated names so that each id is unique.

    Other XML files, which runners leave beside their reports, are ignored.
    """
    roots = [root for root in map(parse_xml, documents) if root.tag in _READERS]
    if not roots:
        raise Problem("It is neither JUnit XML nor TRX.")
    seen: Counter[str] = Counter()
    tests = []
    for test in (test for root in roots for test in _READERS[root.tag](root)):
        seen[test.id] += 1
        count = seen[test.id]
        tests.append(replace(test, name=f"{test.name} [{count}]") if count > 1 else test)
    return tuple(tests)


def is_named(test: ReportedTest, typed: str) -> bool:
    """Whether a name that a person typed refers to this test, in any runner's notation."""

    def dotted(text: str) -> str:
        return "." + re.sub(r"(\.py)?::|[/#]| > ", ".", text.strip())

    return dotted(test.id).endswith(dotted(typed))


def _junit(root: Element) -> Iterator[ReportedTest]:
    pending: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while pending:
        element, suites = pending.pop()
        if element.tag == "testcase":
            yield _junit_test(element, suites)
            continue
        if element.tag == "testsuite":
            suites = (*suites, element.get("name", ""))
        pending += ((child, suites) for child in reversed(element))


def _junit_test(case: Element, suites: tuple[str, ...]) -> ReportedTest:
    group = case.get("classname", "")
    if group == "test":  # Node gives every test this class, and nests suites instead.
        group = " > ".join(suites)
    outcome, message = _junit_outcome(case)
    seconds = _seconds(case.get("time", "").replace(",", ""))
    return ReportedTest(
        group, case.get("name", ""), outcome, message, seconds, case.get("file", "")
    )


def _junit_outcome(case: Element) -> tuple[TestOutcome, str]:
    # Node writes a failure beside `skipped` for a test that is marked as to do.
    is_to_do = case.find("skipped[@type='todo']") is not None
    for tags, outcome in (
        (() if is_to_do else ("failure", "error"), TestOutcome.FAILED),
        (("skipped",), TestOutcome.SKIPPED),
        (("flakyFailure", "flakyError"), TestOutcome.FLAKY),
    ):
        for child in case:
            if child.tag in tags:
                return outcome, _message(child.get("message", ""), child.text or "")
    if case.get("status", "").lower() in _NOT_RUN:
        return TestOutcome.SKIPPED, ""
    return TestOutcome.PASSED, ""


def _trx(root: Element) -> Iterator[ReportedTest]:
    classes = {
        test.get("id"): method.get("className", "").partition(",")[0]
        for test in root.iterfind("TestDefinitions/*")
        for method in test.iterfind("TestMethod")
    }
    for result in root.iter("UnitTestResult"):
        if result.find("InnerResults/*") is not None:  # It only sums up its inner results.
            continue
        group = classes.get(result.get("testId"), "")
        error = (
            result.findtext(f"Output/ErrorInfo/{part}", "") for part in ("Message", "StackTrace")
        )
        yield ReportedTest(
            group,
            result.get("testName", "").removeprefix(f"{group}."),
            _TRX_OUTCOMES.get(result.get("outcome", ""), TestOutcome.FAILED),
            _message(*error),
            _seconds(result.get("duration", "")),
        )


def _message(summary: str, detail: str) -> str:
    return clipped(f"{summary.strip()}\n{detail.strip()}".strip(), _MESSAGE_CHARS)


def _seconds(text: str) -> float:
    """Parse a duration written as 1.5 or as 00:00:01.5. Anything else counts as zero."""
    if not re.fullmatch(r"(\d{1,9}:){0,2}\d{1,9}(\.\d*)?", text):
        return 0
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


_READERS = {"testsuites": _junit, "testsuite": _junit, "TestRun": _trx}
