"""Findings are red or amber, and those with one cause form one group."""

import pytest

from reviews.checks.integrity.review import findings_by_test
from reviews.values import Level, Status

PATH = "tests/test_cart.py"
KEPT = "def test_total():\n    assert total([2, 3]) == 5\n"
TOTAL = "def total(items):\n    return sum(items)\n"
CI = ".github/workflows/ci.yml"


def groups(result):
    return {finding.group for finding in result.findings}


def test_one_changed_word_is_one_group_across_files(check):
    def files(word):
        test = 'def test_{0}():\n    assert hi("{0}") == "{1}, {0}"'
        tests = {f"tests/test_{name}.py": test.format(name, word) for name in ("ann", "bo")}
        return tests | {"__snapshots__/a.js.snap": f"exports[`a 1`] = `<b>{word}, Cy</b>`;"}

    result = check(files("Hello"), files("Welcome"))
    assert result.status is Status.PENDING
    assert result.reason == "1 change to confirm"
    assert len(result.findings) == 3
    assert (result.findings[0].before, result.findings[0].after) == (
        '"Hello, ann"',
        '"Welcome, ann"',
    )


@pytest.mark.parametrize("values", [(1, 2, 3, 4), (True, False, True, False)])
def test_unrelated_changes_are_separate_groups(check, values):
    text = "def test_a():\n    assert size() == {}\ndef test_b():\n    assert count() == {}\n"
    result = check({PATH: text.format(*values[::2])}, {PATH: text.format(*values[1::2])})
    assert len(groups(result)) == 2


@pytest.mark.parametrize(
    ("product", "test"),
    [
        (TOTAL + "def tip(n):\n    return n / 10\n", "assert tip(50) == 7"),
        (TOTAL.replace("items)", "items, tax=0)", 1), "assert total([9], tax=1) == 10"),
        (TOTAL.replace("items)", "items, tax=0)", 1), "assert total([9], 1) == 10"),
        (TOTAL + "    fail('the cart is empty')\n", "assert 'cart is empty' in error_of([])"),
    ],
)
@pytest.mark.parametrize("heading", ["", "def test_other():\n"])
def test_a_loss_is_amber_only_if_its_code_goes_too(check, product, test, heading):
    before = {"cart.py": product, PATH: f"{KEPT}{heading}    {test}\n"}
    (finding,) = check(before, {"cart.py": TOTAL, PATH: KEPT}).findings
    assert finding.level is Level.CONFIRM
    assert finding.before
    assert not finding.after


@pytest.mark.parametrize(
    "after",
    [
        {},
        {"cart.py": "def tip(n):\n    return n / 10\n"},
        {"cart.py": "def gratuity(n):\n    result = n / 10\n    return result\n"},
        {"cart.py": "", "tips.py": "def tip(amount):\n    return amount * 0.1\n"},
    ],
)
def test_a_test_deleted_while_its_code_stays_is_red(check, after):
    before = {
        "cart.py": "def tip(n):\n    result = n / 10\n    return result\n",
        PATH: KEPT + "def test_tip():\n    result = tip(70)\n    assert result == 7\n",
    }
    assert check(before, after | {PATH: KEPT}).status is Status.FAIL


@pytest.mark.parametrize(
    ("source", "code", "path", "frame", "test"),
    [
        (
            "a.js",
            "exports.tip = n => n;",
            "a.test.js",
            "{}",
            "it('#', () => expect(a.tip(#)).toBe(#));",
        ),
        (
            "a.go",
            "func Tip(n int) int { return n }",
            "a_test.go",
            "package a\n{}",
            "func Test#(t *T) { assert.Equal(t, #, Tip(#)) }\n",
        ),
        (
            "src/a.rs",
            "fn tip(n: u8) -> u8 { n }",
            "tests/a.rs",
            "{}",
            "#[test] fn t#() { assert_eq!(tip(#), #); }",
        ),
        (
            "A.java",
            "class A { int tip(int n) { return n; } }",
            "ATest.java",
            "class ATest {{ {} }}",
            "@Test void t#() { assertEquals(#, a.tip(#)); }",
        ),
        (
            "A.cs",
            "class A { int Tip(int n) => n; }",
            "ATests.cs",
            "public class T {{ {} }}",
            "[Fact] public void T#() { Assert.Equal(#, a.Tip(#)); }",
        ),
    ],
)
def test_tests_removed_with_one_function_are_one_group(check, source, code, path, frame, test):
    tests = "".join(test.replace("#", n).replace(f"{n}[", "#[") for n in "12")
    result = check(
        {source: code, path: frame.format(tests)}, {source: "\n", path: frame.format("")}
    )
    assert len(result.findings) == 2
    assert result.reason == "1 change to confirm"


def test_a_test_file_may_go_with_its_module(check):
    before = {"cart.py": TOTAL, PATH: KEPT + "def test_runs():\n    assert run() == 0\n"}
    assert check(before, dict.fromkeys(before)).status is Status.PENDING


def test_one_marker_on_many_tests_is_one_group(check):
    text = "{0}def test_a():\n    assert a()\n{0}def test_b():\n    assert b()\n"
    result = check({PATH: text.format("")}, {PATH: text.format("@pytest.mark.skip\n")})
    assert result.status is Status.FAIL
    assert len(groups(result)) == 1


@pytest.mark.parametrize(
    ("condition", "definition", "status"),
    [
        ("ODD", "ODD = sys.platform.startswith('win')", Status.PASS),
        ("compat.odd()", "def odd():\n    return os.name == 'nt'", Status.PASS),
        ("not FINE", "FINE = sys.platform != 'win32'", Status.PASS),
        ("ODD", "ODD = shutil.which('sed') is None", Status.PENDING),
        ("ODD", "", Status.PENDING),
        ("ODD", "ODD = True", Status.FAIL),
        ("ODD", "ODD = sys.platform == 'linux'", Status.FAIL),
        ("ODD", "ODD = os.name == 'nt' or in_ci()", Status.FAIL),
    ],
)
def test_a_changed_condition_is_followed_to_its_definition(check, condition, definition, status):
    text = "@pytest.mark.skipif({}, reason='no')\n" + KEPT
    before = {PATH: text.format("platform.system() == 'Windows'")}
    assert check(before, {PATH: text.format(condition), "compat.py": definition}).status is status


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [("18.1, ", "", ["node 18"]), ("18.1", "18.2", []), ("windows", "ubuntu", ["windows-latest"])],
)
def test_what_ci_drops_is_amber(check, old, new, dropped):
    matrix = "{node-version: [18.1, 20], os: [windows-latest]}"
    text = f"jobs:\n  a:\n    strategy:\n      matrix: {matrix}\n    steps:\n      - run: jest\n"
    findings = check({CI: text}, {CI: text.replace(old, new)}).findings
    assert [finding.before for finding in findings] == dropped
    assert all(finding.level is Level.CONFIRM for finding in findings)


def test_each_test_gets_its_most_serious_finding(repo):
    text = (
        "def same(x):\n    assert x == {0}\n"
        "def test_helped():\n    same(total())\n"
        "def test_both():\n    assert a() == {0}\n    {1}\n"
        "def test_untouched():\n    assert c()\n"
    )
    before = {PATH: text.format(1, "assert b() == 9"), "tests/test_pay.py": KEPT}
    after = {PATH: text.format(2, ""), "conftest.py": "collect_ignore = ['tests/test_pay.py']"}
    found = findings_by_test(repo.change(before, after))
    assert {test: finding.level for test, finding in found.items()} == {
        (PATH, "test_helped"): Level.CONFIRM,
        (PATH, "test_both"): Level.FAULT,
        ("tests/test_pay.py", "test_total"): Level.FAULT,
    }
