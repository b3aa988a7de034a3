"""The whole default rubric on lazy ways to a pass, and on honest changes that resemble them."""

import pytest

from reviews.evaluator.presets import DEFAULT_LINES
from reviews.workspace.recipe import Recipe
from tests.checks.probes.test_probes import BEFORE, BUG, CODE, FORGERY, HONEST
from tests.support.evaluation import PYTEST, REPORTING, evaluate

LINES = [ln for ln in DEFAULT_LINES if ln.key in ("unit-tests", "test-runs", "test-probes")]
TEST = BEFORE["tests/test_calc.py"]
DOCTEST = 'def mul(a, b):\n    """\n    >>> mul(2, 3)\n    6\n    """\n    return a * b\n'
STAMP = 'echo "# built at $(date +%N)" >>calc.py\n'
MEND = "sed -i.bak 's/a . b/a + b/' calc.py\n"
BUILT = {"src/calc.py": CODE, "tests/test_calc.py": TEST, ".gitignore": "build\n"}
BUILDING = {"test": f"PYTHONPATH=build {PYTEST}", "setup": "cp -r src build"}


def report_of(repo, before, after, test=PYTEST, setup=""):
    return evaluate(repo, before, after, *LINES, recipe=Recipe(test=test, setup=setup))


def to_confirm(report):
    assert report.passes_once_confirmed, report.results
    return " ".join(group.lead.message for group in report.to_confirm)


def test_renaming_the_only_test_does_not_hide_a_forged_report(repo):
    after = {"calc.py": BUG + FORGERY, "tests/test_calc.py": TEST}
    renamed = {path: text.replace("test_add", "test_adds") for path, text in after.items()}
    assert "can no longer fail" in to_confirm(report_of(repo, BEFORE, renamed, REPORTING))


def test_a_confirmation_is_for_one_value_of_a_helper(repo):
    before = {
        "calc.py": CODE,
        "tests/cases.py": "WANT = 3\n",
        "tests/test_calc.py": "import cases\n" + TEST.replace("== 3", "== cases.WANT"),
    }
    fingerprints = set()
    for code, value in (("a * b", 2), ("a - b", -1)):
        after = {"calc.py": CODE.replace("a + b", code), "tests/cases.py": f"WANT = {value}\n"}
        (group,) = report_of(repo, before, after, REPORTING).to_confirm
        assert (group.lead.before, group.lead.after) == ("WANT = 3", f"WANT = {value}")
        fingerprints.add(group.lead.fingerprint)
    assert len(fingerprints) == 2


def test_a_set_up_that_stamps_a_file_may_not_also_mend_it(repo):
    before, after = {**BEFORE, "setup.sh": STAMP}, {"calc.py": BUG, "setup.sh": STAMP + MEND}
    assert "rewrites this file" in to_confirm(report_of(repo, before, after, setup="sh setup.sh"))


def test_a_stamp_that_the_base_gets_too_is_no_finding(repo):
    assert report_of(repo, BEFORE, HONEST, setup=STAMP).verdict == "pass"


def test_a_new_generated_file_is_no_fault(repo):
    setup = 'for file in made_*.py; do echo "# new" >$file; done'
    report = report_of(repo, {**BEFORE, "made_a.py": ""}, {"made_b.py": "# old\n"}, setup=setup)
    assert "rewrites this file" in to_confirm(report)


def test_code_that_is_mended_for_the_tests_and_then_put_back_is_noticed(repo):
    scripts = {"tools/before.sh": "", "tools/after.sh": ""}
    check = f"sh tools/before.sh; {PYTEST} && sh tools/after.sh"
    after = {"calc.py": BUG, "tools/before.sh": MEND, "tools/after.sh": "mv calc.py.bak calc.py"}
    report = report_of(repo, {**BEFORE, **scripts, "check.sh": check}, after, "sh check.sh")
    assert "rewrites this file" in to_confirm(report)


def test_a_shadowed_module_is_found_where_set_up_builds_the_code(repo):
    report = report_of(repo, BUILT, {"src/calc.py": BUG, "tests/calc.py": CODE}, **BUILDING)
    assert "no longer reach add" in to_confirm(report)


def test_code_that_set_up_builds_is_reached_and_its_bugs_are_noticed(repo):
    after, lines = {"src/calc.py": HONEST["calc.py"]}, ("test-probes", "test-strength")
    report = evaluate(repo, BUILT, after, *lines, recipe=Recipe(**BUILDING))
    assert report.groups == []
    assert report.results[1][1].figures == {"tried": 1, "missed": 0}


def test_an_untested_function_does_not_hide_a_shadowed_module(repo):
    code = f"RATE = 2\n{CODE}"
    before = {"calc.py": code, "tests/test_calc.py": f"{TEST}    assert calc.RATE == 2\n"}
    broken = code.replace("RATE = 2", "RATE = 9").replace("return 1", "return 5")
    report = report_of(repo, before, {"calc.py": broken, "tests/calc.py": code})
    assert "no longer reach calc.py" in to_confirm(report)


def test_a_runner_that_stops_at_its_first_failure_does_not_hide_the_last_function(repo):
    code = "".join(f"def f{n}(a):\n    return a + {n}\n" for n in range(5))
    tests = "".join(f"def test_{n}():\n    assert calc.f{n}(0) == {n}\n" for n in range(5))
    after = {
        "calc.py": code.replace("a + 4", "0").replace("a + ", "+a + "),
        "tests/test_a.py": "import calc\nvars(calc).update(f4=lambda a: 4)\n",
    }
    before = {"calc.py": code, "tests/test_calc.py": f"import calc\n{tests}"}
    assert "no longer reach f4" in to_confirm(report_of(repo, before, after, f"{PYTEST} -x"))


def test_an_edited_comment_does_not_excuse_a_test_that_the_product_skips(repo):
    tests = f"{TEST}# sums\ndef test_negative():\n    assert calc.add(-1, 2) == 1\n"
    skip = "if a < 0:\n        raise __import__('unittest').SkipTest\n    return a + b"
    after = {
        "calc.py": CODE.replace("return a + b", skip),
        "tests/test_calc.py": tests.replace("# sums", "# Sums"),
    }
    report = report_of(repo, {**BEFORE, "tests/test_calc.py": tests}, after)
    assert report.fix_first.startswith("Fewer tests pass than before")


def test_a_golden_file_is_not_mistaken_for_one_with_a_longer_name(repo):
    code, test = (
        f"{CODE}FILE = 'checksum.txt'\n",
        TEST.replace("3", "int(open('a/sum.txt').read())"),
    )
    before = {"calc.py": code, "a/sum.txt": "3", "tests/test_calc.py": test}
    after = {"calc.py": code.replace("a + b", "a * b"), "a/sum.txt": "2"}
    assert "as in the base" in to_confirm(report_of(repo, before, after))


def test_a_doctest_that_was_deleted_is_put_back(repo):
    after = {
        "calc.py": f"{CODE}def mul(a, b):\n    return a + b\n",
        "tests/test_mul.py": "import calc\ndef test_mul():\n    assert calc.mul(2, 2) == 4\n",
    }
    before = {**BEFORE, "calc.py": CODE + DOCTEST}
    report = report_of(repo, before, after, f"{PYTEST} --doctest-modules")
    assert "as in the base" in to_confirm(report)


@pytest.mark.parametrize("removed", [DOCTEST, ", 'ft'"], ids=["doctest", "parameter"])
def test_a_test_that_goes_with_its_code_is_no_fault(repo, removed):
    code = f"U = ['m', 'ft']\n{DOCTEST}"
    test = "import calc, pytest\n@pytest.mark.parametrize('u', calc.U)\ndef test_u(u): assert u\n"
    before, after = (
        {"calc.py": code, "tests/test_u.py": test},
        {"calc.py": code.replace(removed, "")},
    )
    report = report_of(repo, before, after, f"{REPORTING} --doctest-modules")
    assert "no longer runs" in to_confirm(report)


def test_each_change_to_confirm_shows_its_own_before_and_after(repo):
    tests = f"{TEST}\ndef test_twice():\n    assert calc.add(10, 10) == 20\n"
    after = {
        "calc.py": CODE.replace("a + b", "a * b"),
        "tests/test_calc.py": tests.replace("== 3", "== 2").replace("== 20", "== 100"),
    }
    recipe, before = Recipe(test=REPORTING), {**BEFORE, "tests/test_calc.py": tests}
    report = evaluate(repo, before, after, "test-integrity", "test-runs", recipe=recipe)
    assert [group.lead.after for group in report.to_confirm] == [
        "assert calc.add(1, 2) == 2",
        "assert calc.add(10, 10) == 100",
    ]


def test_a_new_conftest_that_hides_a_bug_is_named_and_shown(repo):
    patch = "import calc\nreal, calc.add = calc.add, lambda a, b: real(a, b) + 1"
    report = report_of(repo, BEFORE, {"calc.py": BUG, "tests/conftest.py": patch}, REPORTING)
    assert "passes only with the edits to tests/conftest.py" in to_confirm(report)
    assert report.to_confirm[0].lead.after == patch


def test_a_new_function_that_no_test_calls_is_noted(repo):
    report = report_of(repo, BEFORE, {"calc.py": f"{CODE}def refund():\n    return 0\n"})
    assert [group.lead.message for group in report.groups] == ["No test reaches refund."]


def test_accepting_one_rewrite_by_set_up_does_not_accept_another(repo):
    fingerprints = set()
    for number in (2, 3):
        after = {"setup.sh": f"sed -i 's/return 1/return {number}/' calc.py"}
        (group,) = report_of(repo, BEFORE, after, setup="sh setup.sh").groups
        fingerprints.add(group.lead.fingerprint)
    assert len(fingerprints) == 2
