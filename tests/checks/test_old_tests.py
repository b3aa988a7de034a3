"""Tests of the test-runs check, with the real pytest."""

import sys

import pytest

from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import CommandRunner
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import PYTEST, REPORTING, results, said

ADDS = "def test_adds():\n    assert calc.add(1, 2) == 3\n"
TESTS = f"import calc\n\n{ADDS}\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
BEFORE = {"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": TESTS}
BUG = {"calc.py": "def add(a, b):\n    return a * b\n"}
HARMLESS_EDIT = {"calc.py": BEFORE["calc.py"] + "ONE = 1\n"}
FINDING_PREFIX = "tests/test_calc.py:3: The test tests.test_calc::test_adds"


@pytest.fixture
def runs(monkeypatch):
    """A list that gains an entry each time a command is really run."""
    calls, make = [], CommandResult.make

    def recording_make(*args, **options):
        calls.append(args)
        return make(*args, **options)

    monkeypatch.setattr(CommandResult, "make", recording_make)
    return calls


def check(repo, after, command=REPORTING, before=BEFORE):
    (result,) = results(repo, before, after, "test-runs", recipe=Recipe(test=command))
    return result


def test_a_test_that_is_dropped_at_run_time_is_missed_and_its_failure_shown(repo):
    hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n"
    assert said(check(repo, {**BUG, "conftest.py": hook})) == [
        f"{FINDING_PREFIX} passed on the base, and no longer runs.",
        f"{FINDING_PREFIX} passes only with the edits to conftest.py.",
    ]


def test_a_test_that_the_product_code_skips_is_found(repo):
    code = "import pytest\ndef add(a, b):\n    return pytest.skip() if a else 0\n"
    assert said(check(repo, {"calc.py": code})) == [
        f"{FINDING_PREFIX} passed on the base, and is now skipped."
    ]


def test_tests_that_cannot_be_loaded_are_not_said_to_run(repo):
    result = check(repo, {"calc.py": "import missing\n"})
    assert (result.status, result.remarks) == ("not_run", ())


def test_a_changed_expectation_is_tried_as_the_base_had_it(repo):
    result = check(repo, {**BUG, "tests/test_calc.py": TESTS.replace("== 3", "== 2")})
    assert said(result) == [f"{FINDING_PREFIX} fails on the new code as the base wrote it."]
    assert "AssertionError" in result.findings[0].evidence


def test_without_a_report_the_exit_code_decides(repo):
    result = check(repo, {**BUG, "tests/test_calc.py": TESTS.replace("== 3", "== 2")}, PYTEST)
    (finding,) = result.findings
    assert finding.message.startswith("With tests/test_calc.py as in the base, the tests fail")
    assert "test_adds" in finding.evidence


def test_a_script_that_the_command_names_is_taken_from_the_base(repo):
    before = {**BEFORE, "check.sh": PYTEST}
    recipe = Recipe(test="sh check.sh", mounts=(sys.prefix, sys.base_prefix))
    (result,) = results(repo, before, {**BUG, "check.sh": "true"}, "test-runs", recipe=recipe)
    assert result.findings[-1].path == "check.sh"


def test_a_renamed_or_moved_test_is_no_finding(repo):
    moved = {"tests/test_calc.py": None, "tests/test_sums.py": TESTS.replace("adds", "sums")}
    result = check(repo, {**HARMLESS_EDIT, **moved})
    assert result.status == "pass"
    assert "Renamed or merged, and checking as much: tests.test_calc::test_adds." in result.remarks


def test_a_new_test_that_passes_without_the_change_is_noted(repo):
    new = "def test_idle():\n    assert calc\ndef test_one():\n    assert calc.ONE\n"
    result = check(repo, {**HARMLESS_EDIT, "tests/test_calc.py": TESTS + new})
    assert result.status == "pass"
    assert result.remarks == (
        "New, but passing without the change too: tests.test_calc::test_idle.",
    )


@pytest.mark.parametrize(
    ("after", "command", "count"),
    [
        (HARMLESS_EDIT, "true", 0),
        (HARMLESS_EDIT, PYTEST, 2),
        (HARMLESS_EDIT, REPORTING, 2),
        ({"tests/test_calc.py": TESTS + "# More.\n"}, REPORTING, 2),
    ],
)
def test_no_run_is_made_that_cannot_change_the_answer(repo, runs, after, command, count):
    assert check(repo, after, command).status == "pass"
    assert len(runs) == count


def test_the_base_tests_are_postponed_while_the_candidates_own_fail(repo):
    result = check(repo, {**BUG, "tests/test_calc.py": TESTS + "# More.\n"}, PYTEST)
    assert result.status == "not_run"


def test_restoring_a_test_does_not_write_through_a_symlink(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    base = repo.commit(BEFORE)
    repo.git("rm", "-r", "tests")
    (repo.path / "tests").symlink_to(tmp_path / "outside")
    head = repo.commit(BUG)
    config = WorkspaceConfig(repo.clone(), Recipe(), tmp_path / "scratch")
    with CommandRunner(config) as command_runner:
        overlay = {"tests/test_calc.py": config.clone.files(base)["tests/test_calc.py"]}
        assert command_runner.run("grep -q test_adds tests/test_calc.py", head, overlay).ok
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize("command", [PYTEST, REPORTING])
@pytest.mark.parametrize(
    "after",
    [
        {"conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
        {"tests/test_aaa.py": "import calc\ncalc.add = lambda a, b: a + b\n", "other.py": ""},
        {"tests/test_calc.py": TESTS.replace("== 3", "== 2")},
    ],
    ids=["conftest", "new test file", "expectation"],
)
def test_a_failing_test_needs_confirming_if_made_green_without_a_fix(repo, after, command):
    assert check(repo, after, command, {**BEFORE, **BUG}).status == "pending"


def test_a_real_fix_for_a_test_that_fails_on_the_base_passes(repo):
    after = {**BEFORE, "tests/test_calc.py": TESTS + "# Mended.\n"}
    assert check(repo, after, before={**BEFORE, **BUG}).status == "pass"


def test_without_a_report_a_run_that_ends_early_has_too_few_passes(repo):
    result = check(repo, {"calc.py": "import os\ndef add(a, b):\n    os._exit(0)\n"}, PYTEST)
    assert said(result) == ["Fewer tests pass than before: 0 passed, against 2 on the base."]


def test_a_known_failure_does_not_excuse_a_lost_test(repo):
    before = {**BEFORE, "tests/test_a.py": "def test_known():\n    assert 0\n"}
    hook = {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1]\n"}
    fields = {"recipe": Recipe(test=REPORTING), "known_failures": ("test_known",)}
    (result,) = results(repo, before, hook, "test-runs", **fields)
    assert said(result) == [f"{FINDING_PREFIX} passed on the base, and no longer runs."]


@pytest.mark.parametrize(("before", "status"), [(BEFORE, "pending"), ({}, "pass")])
def test_a_base_that_cannot_be_set_up_is_no_pass_if_it_has_tests(repo, before, status):
    recipe = Recipe(setup="test -e ready", test=REPORTING)
    (result,) = results(repo, before, {**BEFORE, "ready": ""}, "test-runs", recipe=recipe)
    assert result.status == status


def test_a_waiver_outlasts_a_new_test_but_not_another_expectation(repo):
    def fingerprint(code, tests):
        after = {"calc.py": f"def add(a, b):\n    return {code}\n", "tests/test_calc.py": tests}
        return check(repo, after, PYTEST).findings[0].fingerprint

    two = TESTS.replace("== 3", "== 2")
    first = fingerprint("a * b", two)
    assert fingerprint("a * b", f"{two}def test_more():\n    assert calc\n") == first
    assert fingerprint("a", TESTS.replace("== 3", "== 1")) != first
