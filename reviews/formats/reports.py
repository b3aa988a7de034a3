"""Test reports: JUnit XML in its many dialects, and TRX."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from xml.etree.ElementTree import Element

from reviews.errors import Problem
from reviews.formats.packages import Documents, Packages, with_places
from reviews.formats.xml import parse_xml
from reviews.text import clipped
from reviews.values import ReportedTest, TestOutcome

_MESSAGE_CHARS = 2_000
_COLOUR = re.compile("\N{SYMBOL FOR ESCAPE}" r"\[[0-9;]*[A-Za-z]")
# Surefire, nextest and Playwright write a try that was not the deciding one as one of these.
_OTHER_TRIES = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
# Microsoft.Testing.Platform keeps the reports of earlier tries in Retries/ID/NUMBER/.
_EARLIER_TRY = re.compile(r"/Retries/([^/]+)/(\d{1,9})/")
_NOT_RUN = ("notrun", "disabled", "skipped", "ignored")
# The schema's other outcomes, such as Timeout and Aborted, are failures.
_TRX_OUTCOMES = {
    **dict.fromkeys(("Passed", "PassedButRunAborted", "Warning", "Completed"), TestOutcome.PASSED),
    **dict.fromkeys(("NotExecuted", "NotRunnable", "Inconclusive", "Pending"), TestOutcome.SKIPPED),
}


def parse_reports(documents: Documents, paths: Iterable[str] = ()) -> tuple[ReportedTest, ...]:
    """Return the tests of one run, numbering repeated names so that each id is unique.

    The tries of a retried test are one test. `paths` are the repository's files, by which the
    reports of its packages are told apart. Other XML files, which runners leave beside their
    reports, are ignored.
    """
    packages, reports = Packages(paths), []
    for place, document in with_places(documents):
        if (root := parse_xml(document)).tag in _READERS:
            package = packages.of(_without_try(place))
            reports.append((place, [replace(t, package=package) for t in _READERS[root.tag](root)]))
    if not reports:
        raise Problem("It is neither JUnit XML nor TRX.")
    seen: Counter[str] = Counter()
    tests = []
    for test in _across_tries(reports):
        seen[test.id] += 1
        count = seen[test.id]
        tests.append(replace(test, name=f"{test.name} [{count}]") if count > 1 else test)
    return tuple(tests)


def is_named(test: ReportedTest, typed: str) -> bool:
    """Whether a name that a person typed refers to this test, in any runner's notation."""

    def dotted(text: str) -> str:
        return "." + re.sub(r"(\.py)?::|[/#]| > ", ".", text.strip())

    return dotted(test.id).endswith(dotted(typed))


def _without_try(place: Path) -> Path:
    return Path(_EARLIER_TRY.sub("/", place.as_posix()))


def _across_tries(reports: Sequence[tuple[Path, list[ReportedTest]]]) -> list[ReportedTest]:
    """Return the tests of all reports, where a later try's report repeats those that failed."""
    runs: dict[str, dict[int, list[ReportedTest]]] = defaultdict(lambda: defaultdict(list))
    last: list[ReportedTest] = []
    for place, tests in reports:
        if found := _EARLIER_TRY.search(place.as_posix()):
            runs[found[1]][int(found[2])] += tests
        else:
            last += tests
    earlier: list[ReportedTest] = []
    for tries in runs.values():
        earlier += reduce(_updated, (tries[number] for number in sorted(tries)))
    return _updated(earlier, last)


def _updated(earlier: list[ReportedTest], later: list[ReportedTest]) -> list[ReportedTest]:
    """Let each later test take the place of an earlier one with its id, a failed one first."""
    tests, places = list(earlier), defaultdict(list)
    for place, test in sorted(enumerate(earlier), key=lambda each: not each[1].has_passed):
        places[test.id].append(place)
    for test in later:
        if not places[test.id]:
            tests.append(test)
            continue
        before = tests[place := places[test.id].pop()]
        has_failed = before.ending in (TestOutcome.FAILED, TestOutcome.FLAKY)
        is_flaky = has_failed and test.has_passed
        tests[place] = replace(before, ending=TestOutcome.FLAKY) if is_flaky else test
    return tests


def _junit(root: Element) -> Iterator[ReportedTest]:
    pending: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while pending:
        element, suites = pending.pop()
        if element.tag == "testcase":
            yield _junit_test(element, suites)
            continue
        if element.tag == "testsuite":
            suites = (*suites, element.get("name", ""))
            if _lists_each_try(root, element):
                yield from _pytest_tests(element, suites)
                continue
        pending += ((child, suites) for child in reversed(element))


def _lists_each_try(root: Element, suite: Element) -> bool:
    """Whether a repeated id in this suite is one test tried again, as it is with pytest.

    Other runners let different tests share a name. A renamed suite of an older pytest is known by
    its count, which leaves the extra tries out.
    """
    if suite.find("testsuite") is not None:
        return False
    if root.get("name") == "pytest tests" or suite.get("name") == "pytest":
        return True
    ids = [(case.get("classname"), case.get("name")) for case in suite.iterfind("testcase")]
    return len(set(ids)) < len(ids) and suite.get("tests") == str(len(set(ids)))


def _pytest_tests(suite: Element, suites: tuple[str, ...]) -> Iterator[ReportedTest]:
    """Yield one test for each id.

    pytest-rerunfailures writes a failed try as if it had passed, and pytest writes a second entry
    for a failed test whose teardown fails too. The suite's count has a test twice only if it was
    asked for twice, which is no retry.
    """
    cases = suite.findall("testcase")
    has_retries = suite.get("tests") != str(len(cases))
    entries: dict[str, list[ReportedTest]] = defaultdict(list)
    for test in (_junit_test(case, suites) for case in cases):
        entries[test.id].append(test)
    for tries in entries.values():
        test = next((each for each in tries if each.ending is TestOutcome.FAILED), tries[-1])
        is_flaky = has_retries and len(tries) > 1 and test.has_passed
        yield replace(test, ending=TestOutcome.FLAKY) if is_flaky else test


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
        (_OTHER_TRIES, TestOutcome.FLAKY),
    ):
        for child in case:
            if child.tag in tags:
                detail = child.findtext("stackTrace") or child.text or ""
                return outcome, _message(child.get("message", ""), detail)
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
    text = _COLOUR.sub("", f"{summary.strip()}\n{detail.strip()}")
    return clipped(text.strip(), _MESSAGE_CHARS)


def _seconds(text: str) -> float:
    """Parse a duration written as 1.5 or as 00:00:01.5. Anything else counts as zero."""
    if not re.fullmatch(r"(\d{1,9}:){0,2}\d{1,9}(\.\d*)?", text):
        return 0
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


_READERS = {"testsuites": _junit, "testsuite": _junit, "TestRun": _trx}
