"""Test integrity by running, with the real pytest."""

import sys

import pytest

from reviews.workspace.bench import Bench
from reviews.workspace.recipe import Recipe
from reviews.workspace.run import Run
from reviews.workspace.workspace import Site
from tests.support.evaluation import PYTEST, REPORTING, results, said

ADDS = "def test_adds():\n    assert calc.add(1, 2) == 3\n"
TESTS = f"import calc\n\n{ADDS}\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
BEFORE = {"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": TESTS}
BUG = {"calc.py": "def add(a, b):\n    return a * b\n"}
MORE = {"calc.py": BEFORE["calc.py"] + "ONE = 1\n"}
PLACE = "tests/test_calc.py:3: The test tests.test_calc::test_adds"


@pytest.fixture
def runs(monkeypatch):
    made, make = [], Run.make
    monkeypatch.setattr(Run, "make", lambda *given: made.append(given) or make(*given))
    return made


def check(repo, after, command=REPORTING, before=BEFORE):
    (result,) = results(repo, before, after, "test-runs", recipe=Recipe(test=command))
    return result


def test_a_test_that_is_dropped_at_run_time_is_missed_and_its_failure_shown(repo):
    hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n"
    assert said(check(repo, {**BUG, "conftest.py": hook})) == [
        f"{PLACE} passed on the base, and no longer runs.",
        f"{PLACE} fails on the new code as the base wrote it.",
    ]


def test_a_test_that_the_product_code_skips_is_found(repo):
    code = "import pytest\ndef add(a, b):\n    return pytest.skip() if a else 0\n"
    assert said(check(repo, {"calc.py": code})) == [
        f"{PLACE} passed on the base, and is now skipped."
    ]


def test_a_changed_expectation_is_tried_as_the_base_had_it(repo):
    result = check(repo, {**BUG, "tests/test_calc.py": TESTS.replace("== 3", "== 2")})
    assert said(result) == [f"{PLACE} fails on the new code as the base wrote it."]
    assert "AssertionError" in result.findings[0].evidence


def test_without_a_report_the_exit_code_tells(repo):
    result = check(repo, {**BUG, "tests/test_calc.py": TESTS.replace("== 3", "== 2")}, PYTEST)
    (finding,) = result.findings
    assert finding.message.startswith("With tests/test_calc.py as the base has it, the tests fail")
    assert "test_adds" in finding.evidence


def test_a_script_that_the_command_names_is_the_bases(repo):
    before = {**BEFORE, "check.sh": PYTEST}
    recipe = Recipe(test="sh check.sh", mounts=(sys.prefix, sys.base_prefix))
    (result,) = results(repo, before, {**BUG, "check.sh": "true"}, "test-runs", recipe=recipe)
    assert [finding.path for finding in result.findings] == ["check.sh"]


def test_a_renamed_or_moved_test_is_no_finding(repo):
    moved = {"tests/test_calc.py": None, "tests/test_sums.py": TESTS.replace("adds", "sums")}
    result = check(repo, {**MORE, **moved})
    assert result.status == "pass"
    assert "Renamed or merged, and checking as much: tests.test_calc::test_adds." in result.remarks


def test_a_new_test_that_passes_without_the_change_is_noted(repo):
    new = "def test_idle():\n    assert calc\ndef test_one():\n    assert calc.ONE\n"
    result = check(repo, {**MORE, "tests/test_calc.py": TESTS + new})
    assert result.status == "pass"
    assert result.remarks == (
        "New, but passing without the change too: tests.test_calc::test_idle.",
    )


@pytest.mark.parametrize(
    ("after", "command", "count"),
    [
        (MORE, PYTEST, 0),
        (MORE, REPORTING, 2),
        ({"tests/test_calc.py": TESTS + "# More.\n"}, REPORTING, 2),
    ],
)
def test_no_run_is_made_that_cannot_change_the_answer(repo, runs, after, command, count):
    assert (check(repo, after, command).status, len(runs)) == ("pass", count)


def test_while_its_own_tests_fail_the_bases_are_put_off(repo):
    assert (
        check(repo, {**BUG, "tests/test_calc.py": TESTS + "# More.\n"}, PYTEST).status == "not_run"
    )


def test_a_link_in_a_tests_place_leads_no_write_outside(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    base = repo.commit(BEFORE)
    repo.git("rm", "-r", "tests")
    (repo.path / "tests").symlink_to(tmp_path / "outside")
    head = repo.commit(BUG)
    site = Site(repo.clone(), Recipe(), tmp_path / "scratch")
    with Bench(site) as bench:
        overlay = {"tests/test_calc.py": site.clone.files(base)["tests/test_calc.py"]}
        assert bench.run("grep -q test_adds tests/test_calc.py", head, overlay).ok
    assert list((tmp_path / "outside").iterdir()) == []
