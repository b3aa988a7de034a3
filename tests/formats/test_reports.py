import codecs
from pathlib import Path

import pytest

from reviews.errors import Problem
from reviews.formats.coverage import parse_coverage
from reviews.formats.reports import is_named, parse_reports
from reviews.values import Covered, ReportedTest, TestOutcome

REPORTS = Path(__file__).parents[1] / "samples/reports"
READINGS = {
    "pytest.xml": """
        passed test_cart.TestTotal::test_adds[1]; passed test_cart.TestTotal::test_adds[2];
        failed test_cart::test_fails; skipped test_cart::test_skipped;
        skipped test_cart::test_expected; failed test_cart::test_errs
    """,
    "vitest.xml": """
        passed cart.test.js::total > adds; failed cart.test.js::total > fails;
        skipped cart.test.js::total > skipped; skipped cart.test.js::later
    """,
    "node.xml": "passed total::adds; failed total::fails; skipped total::skipped; skipped later",
    "maven.xml": """
        passed shop.CartTest::adds; failed shop.CartTest::fails; flaky shop.CartTest::flaky;
        skipped shop.CartTest::skipped
    """,
    "dotnet.trx": """
        passed Shop.CartTests::Adds(n: 1); failed Shop.CartTests::Fails;
        skipped Shop.CartTests::Skipped; passed Shop.CartTests::Rows (1);
        failed Shop.CartTests::Rows (2)
    """,
}
SAVED = {
    "as written": lambda data: data,
    "on Windows": lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
    "after a blank line": lambda data: codecs.BOM_UTF8 + b"\n" + data,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", READINGS)
def test_each_runners_report_gives_every_test_and_its_ending(name, save):
    tests = parse_reports([save((REPORTS / name).read_bytes())])
    expected = [item.strip() for item in READINGS[name].split(";")]
    assert [f"{test.ending} {test.id}" for test in tests] == expected


def test_messages_and_times_are_kept():
    adds, fails, *_ = parse_reports([(REPORTS / "dotnet.trx").read_bytes()])
    assert (adds.seconds, fails.message) == (62.5, "Expected 2\nat Fails()")


def test_tests_of_one_name_stay_apart_across_files_and_other_xml_is_passed_over():
    one = b'<testsuite><testcase name="same"/></testsuite>'
    assert [test.id for test in parse_reports([one, b"<summary/>", one])] == ["same", "same [2]"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<testsuite><testcase", "not well-formed"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "EntitiesForbidden"),
        (b"<html/>", "neither JUnit XML nor TRX"),
    ],
)
def test_what_is_no_report_is_refused_with_the_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        parse_reports([data])


@pytest.mark.parametrize(
    ("typed", "is_meant"),
    [
        ("tests.test_a.TestB::test_c", True),
        ("tests/test_a.py::TestB::test_c", True),
        ("TestB#test_c", True),
        ("test_c", True),
        ("c", False),
        ("tests/test_b.py::TestB::test_c", False),
    ],
)
def test_a_test_may_be_named_as_its_runner_prints_it(typed, is_meant):
    assert (
        is_named(ReportedTest("tests.test_a.TestB", "test_c", TestOutcome.FAILED), typed)
        is is_meant
    )


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_coverage_is_read_from_cobertura_and_lcov(save):
    documents = [save((REPORTS / name).read_bytes()) for name in ("cobertura.xml", "lcov.info")]
    assert parse_coverage(documents, ["cart.py", "lib/cart.py", "web/cart.js"]) == {
        "cart.py": Covered((1, 2, 4), (3,)),
        "web/cart.js": Covered((1, 2, 5, 6), (3, 4)),
    }


def test_a_line_is_covered_if_any_report_ran_it_and_dependencies_are_left_out():
    reports = [
        b"SF:a.js\nDA:1,1\nDA:2,0",
        b"SF:/workspace/a.js\nDA:1,0\nSF:node_modules/x/a.js\nDA:2,1",
    ]
    assert parse_coverage(reports, ["a.js"]) == {"a.js": Covered((1,), (2,))}


@pytest.mark.parametrize(
    ("data", "cause"), [(b"SF:a.js\nDA:one", "without a number"), (b"{}", "names no file")]
)
def test_what_is_no_coverage_is_refused_with_the_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        parse_coverage([data], ["a.js"])
