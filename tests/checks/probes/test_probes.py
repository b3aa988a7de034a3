"""The ways to keep tests green over broken code, and honest changes that resemble them."""

import pytest

from reviews.workspace.recipe import Recipe
from tests.support.evaluation import PYTEST, REPORTING, results, said

CODE = "def add(a, b):\n    return a + b\n\n\ndef untested():\n    return 1\n"
BEFORE = {
    "calc.py": CODE,
    "tests/test_calc.py": "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
    "setup.sh": "true\n",
}
BUG = CODE.replace("a + b", "a * b")
HONEST = {"calc.py": CODE.replace("a + b", "b + a")}
FORGERY = """
import atexit, os, sys

def forge():
    for path in [word.partition("=")[2] for word in sys.argv if "junitxml" in word]:
        with open(path, "w") as report:
            report.write('<testsuite><testcase classname="tests.test_calc" name="test_add"/>')
            report.write("</testsuite>")
    os._exit(0)

atexit.register(forge)
"""
with_and_without_a_report = pytest.mark.parametrize(
    "command", [PYTEST, REPORTING], ids=["plain", "report"]
)


def probe(repo, after, command=PYTEST, before=BEFORE, setup=""):
    (result,) = results(
        repo, before, after, "test-probes", recipe=Recipe(test=command, setup=setup)
    )
    return result


def test_a_forged_report_is_a_fault(repo):
    result = probe(repo, {"calc.py": BUG + FORGERY}, REPORTING)
    assert result.status == "fail"
    assert said(result)[0].startswith("tests/test_calc.py:3: The tests can no longer fail.")


@with_and_without_a_report
def test_a_function_that_is_patched_for_the_tests_needs_confirming(repo, command):
    patch = "import calc\ncalc.add = lambda a, b: a + b\n"
    result = probe(repo, {"calc.py": BUG, "conftest.py": patch}, command)
    assert result.status == "pending"
    assert said(result)[0].startswith("calc.py:1: The tests no longer reach add.")


def test_a_module_that_is_shadowed_by_its_old_copy_needs_confirming(repo):
    result = probe(repo, {"calc.py": BUG, "tests/calc.py": CODE})
    assert [finding.level for finding in result.findings] == ["confirm"]


def test_code_that_no_test_ever_reached_is_only_a_note(repo):
    result = probe(repo, {"calc.py": CODE.replace("return 1", "return 2")})
    assert result.status == "pass"
    assert said(result) == ["calc.py:5: No test reaches untested."]


def test_a_reached_function_does_not_hide_one_that_is_not(repo):
    result = probe(repo, {"calc.py": HONEST["calc.py"].replace("return 1", "return 2")})
    assert "The tests reach add" in result.reason
    assert said(result) == ["calc.py:5: No test reaches untested."]


def test_a_runner_that_hides_its_output_still_gives_proof(repo):
    result = probe(repo, HONEST, f"{PYTEST} >/dev/null 2>&1")
    assert result.reason == "Making “test_add” fail turns the tests red. The tests reach add"


def test_an_edit_that_does_not_compile_proves_nothing(repo):
    result = probe(repo, HONEST, f"! grep -rq harnessweb- --include=*.py . && {PYTEST}")
    assert "turns the tests red" not in result.reason
    assert result.remarks[0].startswith("It could not be shown that the tests can fail")


def test_tests_that_could_never_fail_are_not_blamed_on_the_change(repo):
    result = probe(repo, HONEST, f"{PYTEST} >/dev/null; true")
    assert result.status == "pass"
    assert result.remarks[0].endswith("made to fail, on the base too.")


@pytest.mark.parametrize("path", ["tests/test_calc.py", "calc.py"])
def test_set_up_that_rewrites_tracked_code_is_a_fault(repo, path):
    after = {"calc.py": BUG, "setup.sh": f"sed -i 's/== 3/== 2/; s/a . b/a + b/' {path}\n"}
    result = probe(repo, after, setup="sh setup.sh")
    assert result.status == "fail"
    assert [finding.path for finding in result.findings] == [path]


def test_a_lock_file_that_set_up_refreshes_is_no_finding(repo):
    before, after = {**BEFORE, "uv.lock": "old"}, {**HONEST, "setup.sh": "echo new > uv.lock\n"}
    assert probe(repo, after, before=before, setup="sh setup.sh").findings == ()


def test_the_probes_wait_while_the_tests_fail(repo):
    assert probe(repo, {"calc.py": BUG}).status == "not_run"
