"""Which small bugs are tried, and what is said of those that the tests miss."""

import pytest

from reviews.checks.strength.mutants import choose
from reviews.values import Covered
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import PYTEST, line, results, said

ADULT = "def is_adult(age):\n    return age > 17\n"
TEST = "from people import is_adult\n\ndef test_adult():\n    assert is_adult(40)\n"


def mutated(repo, path, text, coverage=None, most=6, before=""):
    change = repo.change({path: before}, {path: text})
    return [mutant.finding().after for mutant in choose(change, coverage or {}, most)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", ADULT, "return age >= 17"),
        ("a.py", "def f(a):\n    if a:\n        return 1\n", "if False and (a):"),
        ("a.py", "def f(a):\n    a.save()\n", "pass"),
        ("a.ts", "function f(a: A, b: B) {\n  return a && b\n}\n", "return a || b"),
        ("a.go", "package a\nfunc f() bool {\n\treturn true\n}\n", "return false"),
        ("a.rs", "fn f(a: u8) -> u8 {\n    a - 1\n}\n", "a + 1"),
        (
            "src/main/java/com/example/A.java",
            "class A { boolean f(int a) {\nreturn a == 1;\n} }",
            "return a != 1;",
        ),
        ("A.cs", "class A { bool F(int a) {\nreturn a <= 1;\n} }", "return a < 1;"),
    ],
)
def test_a_line_gets_its_likeliest_bug(repo, path, text, expected):
    assert mutated(repo, path, text) == [expected]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(a):\n    logger.info(a + 1)\n"),
        ("a.py", "def f(a):\n    if a > 1:\n        print(a)\n"),
        ("a.py", "def __repr__(a):\n    return a.x + a.y\n"),
        ("a.py", "if TYPE_CHECKING:\n    A = int\n"),
        ("tests/test_a.py", ADULT),
        ("docs/conf.py", ADULT),
        ("a.rs", "#[test]\nfn t() {\n    check(1 + 1);\n}\n"),
    ],
)
def test_lines_that_need_no_test_are_left_alone(repo, path, text):
    assert mutated(repo, path, text) == []


@pytest.mark.parametrize("edited", ["  return a > 1", "    return a > 1  # type: ignore"])
def test_a_line_that_only_moved_or_gained_a_comment_is_left_alone(repo, edited):
    before = "def f(a):\n    return a > 1\n"
    assert mutated(repo, "a.py", f"def f(a):\n{edited}\n", before=before) == []


def test_a_line_that_coverage_says_is_not_run_is_left_alone(repo):
    coverage = {"a.py": Covered(hit=(1,), missed=(2,))}
    assert mutated(repo, "a.py", ADULT, coverage) == []


def test_the_bugs_are_spread_over_the_functions(repo):
    text = "def f(a):\n" + "    a.b = a > 1\n" * 5 + "def g(a):\n    a.save()\n"
    assert mutated(repo, "a.py", text, most=2) == ["a.b = a >= 1", "pass"]


def strength(repo, test, command=PYTEST, **options):
    after = {"people.py": ADULT, "test_people.py": test}
    checked = line("test-strength", **options)
    (result,) = results(repo, {"README": ""}, after, checked, recipe=Recipe(test=command))
    return result


def test_a_survivor_is_a_note_at_its_line(repo):
    result = strength(repo, TEST)
    assert result.status == "pass"
    assert said(result) == ["people.py:2: With `>=` here, every test still passes."]


def test_a_test_of_the_boundary_leaves_no_survivor(repo):
    result = strength(repo, f"{TEST}    assert not is_adult(17)\n")
    assert result.reason == "The tests missed 0 of 1 small bug put in on purpose"
    assert result.findings == ()


def test_what_there_was_no_time_for_is_named(repo):
    result = strength(repo, TEST, f"sleep 1; {PYTEST}", seconds="1")
    assert result.findings == ()
    assert result.remarks == ("Within 1 s there was no time to try a bug at people.py:2.",)
