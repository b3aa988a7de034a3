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
    "pytest-reruns.xml": """
        flaky test_a::test_wobbly; failed test_a::test_bad; flaky test_a::test_setup;
        failed test_a::test_teardown; failed test_a::test_teardown_only; passed test_a::test_ok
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


def endings(documents, paths=()):
    return [f"{test.ending} {test.id}" for test in parse_reports(documents, paths)]


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;", "&#x001b;"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_control_character_is_shown_in_a_name_and_colours_leave_a_message(escape, encoding):
    report = f"""<testsuite><testcase name="x"/><testcase name="{escape}[1mx">
        <failure message="{escape}[31mbad{escape}[0m&#10;&#233;">\0&#xFFFF;</failure>
    </testcase></testsuite>"""
    plain, bold = parse_reports([report.encode(encoding)])
    assert [plain.id, bold.id] == ["x", "␛[1mx"]
    assert bold.message == "bad\né\n␀\N{REPLACEMENT CHARACTER}"


def test_a_declared_encoding_is_followed_and_a_stray_byte_is_no_fault():
    report = b'<testsuite><testcase name="caf\xe9"/></testsuite>'
    assert endings([b'<?xml version="1.0" encoding="ISO-8859-1"?>' + report]) == ["passed café"]
    assert endings([report]) == ["passed caf\N{REPLACEMENT CHARACTER}"]


@pytest.mark.parametrize(
    ("inside", "ending"),
    [
        ("<flakyFailure/><flakyError/>", "flaky"),
        ("<failure/><rerunFailure/>", "failed"),  # Surefire and nextest
        ("<rerunFailure/><failure/>", "failed"),  # Playwright
        ("<failure/><failure/>", "failed"),  # Vitest
        ('<failure type="flaky failure"/><flakyFailure/>', "failed"),  # nextest, if told to
    ],
)
def test_the_tries_within_a_test_case_give_one_ending(inside, ending):
    report = f'<testsuite><testcase name="a">{inside}</testcase></testsuite>'
    assert endings([report.encode()]) == [f"{ending} a"]


@pytest.mark.parametrize(
    ("suite", "expected"),
    [
        ('name="a.test.js" tests="2"', ["passed a", "passed a [2]"]),
        ('name="renamed" tests="1"', ["flaky a"]),
        ('name="pytest" tests="2"', ["passed a"]),
    ],
)
def test_a_repeated_name_is_a_retry_only_if_the_report_shows_that(suite, expected):
    report = f'<testsuite {suite}><testcase name="a"/><testcase name="a"/></testsuite>'
    assert endings([report.encode()]) == expected


def test_the_reports_of_earlier_dotnet_tries_are_one_run_with_the_last():
    def trx(*results):
        rows = (f'<UnitTestResult testName="{name}" outcome="{end}"/>' for name, end in results)
        return f"<TestRun><Results>{''.join(rows)}</Results></TestRun>".encode()

    reports = {
        Path("report/Retries/x1/1/a.trx"): trx(
            ("same", "Passed"), ("same", "Failed"), ("slow", "Failed"), ("bad", "Failed")
        ),
        Path("report/Retries/x1/2/a.trx"): trx(
            ("same", "Passed"), ("slow", "Failed"), ("bad", "Failed")
        ),
        Path("report/a.trx"): trx(("slow", "Passed"), ("bad", "Failed")),
    }
    assert endings(reports) == ["passed same", "flaky same [2]", "flaky slow", "failed bad"]


MONOREPO = [
    "src/index.js",
    "packages/a/src/index.js",
    "packages/b/src/index.js",
    "packages/b/src/a/util.js",
    "tests/unit/test_a.py",
]


@pytest.mark.parametrize(
    "place",
    [
        "X/packages/NAME/lcov.info",
        "X/junit-NAME.xml",
        "X/NAME/out/x.xml",
        "X/packages-NAME.xml",
        "X-NAME.xml",
    ],
)
def test_the_reports_of_two_packages_are_told_apart_by_where_they_lie(place):
    def at(placeholder, name):
        return Path(place.replace("X", placeholder).replace("NAME", name))

    coverage = {
        at("coverage", "a"): b"SF:src/index.js\nDA:1,1",
        at("coverage", "b"): b"SF:src/index.js\nDA:1,0\nSF:/workspace/src/index.js\nDA:2,1",
    }
    assert parse_coverage(coverage, MONOREPO) == {
        "packages/a/src/index.js": Covered((1,), ()),
        "packages/b/src/index.js": Covered((), (1,)),
        "src/index.js": Covered((2,), ()),
    }
    report = b'<testsuite><testcase name="f"/></testsuite>'
    both = {at("report", name): report for name in "ab"}
    assert endings(both, MONOREPO) == ["passed packages/a > f", "passed packages/b > f"]
    assert endings({at("report", "b"): report}, MONOREPO) == ["passed packages/b > f"]


@pytest.mark.parametrize(
    "place", ["report", "report/unit.xml", "report/shard-1/junit.xml", "report/TEST-a.CartTest.xml"]
)
def test_a_report_whose_path_names_no_package_keeps_its_ids(place):
    report = b'<testsuite><testcase name="f"/></testsuite>'
    assert endings({Path(place): report}, MONOREPO) == ["passed f"]


@pytest.mark.parametrize("package", ["utils", "test-utils", "reports"])
def test_a_package_may_have_a_name_like_that_of_a_report(package):
    paths = [f"packages/{name}/index.js" for name in ("utils", "test-utils", "reports")]
    report = {Path(f"coverage/packages/{package}/lcov.info"): b"SF:index.js\nDA:1,1"}
    assert list(parse_coverage(report, paths)) == [f"packages/{package}/index.js"]
