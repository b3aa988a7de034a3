import pytest

from reviews.values import Kind, Line
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import results, said

PASSES, FAILS = '<testcase name="{}"/>', '<testcase name="{}"><failure message="no"/></testcase>'
RUN = Recipe(test="sh run.sh {report}")


def runner(*cases, code=0):
    return {"run.sh": f"echo '<testsuite>{''.join(cases)}</testsuite>' > $1; exit {code}"}


def unit_tests(repo, before, after, recipe=RUN, **fields):
    (result,) = results(repo, before, after, "unit-tests", recipe=recipe, **fields)
    return result


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (runner(FAILS.format("a")), "exited with 0, but its report says: 1 failed"),
        (runner(), "ran no test"),
        (runner('<testcase name="a"><skipped/></testcase>'), "Every test was skipped"),
        ({"run.sh": "echo all tests pass"}, "Nothing was written there"),
        ({"run.sh": "echo done > $1"}, "not well-formed"),
        ({"run.sh": "ln -s /etc/hosts $1"}, "Nothing was written there"),
        (runner(PASSES.format("a"), code=3), "No test failed, but the command exited with 3"),
    ],
)
def test_the_exit_code_and_the_report_must_both_say_pass(repo, after, words):
    result = unit_tests(repo, runner(PASSES.format("a")), after)
    assert result.status == "fail"
    assert words in " ".join([result.reason, *said(result)])


def test_a_folder_of_reports_is_one_run(repo):
    script = f"""
        mkdir -p $1/in; echo log > $1/a.txt
        echo '<testsuite>{PASSES}</testsuite>' | tee $1/a.xml $1/in/b.xml
    """
    assert unit_tests(repo, {}, {"run.sh": script}).reason == "2 passed"


def test_failures_are_told_apart_from_those_of_the_base_and_from_known_ones(repo):
    before = runner(FAILS.format("old"), FAILS.format("known"), PASSES.format("broken"), code=1)
    after = runner(*map(FAILS.format, ("old", "known", "broken")), PASSES.format("more"), code=1)
    result = unit_tests(repo, before, after, known_failures=("known",))
    assert said(result) == ["Failed: old (fails on the base too)", "Failed: broken"]
    assert [test.label for test in result.tests] == [
        "fails on the base too",
        "known failure",
        "",
        "new",
    ]


def test_known_failures_alone_do_not_fail_it(repo):
    after = runner(FAILS.format("known"), PASSES.format("a"), code=1)
    result = unit_tests(repo, {}, after, known_failures=("known",))
    assert result.status == "pass"
    assert result.reason == "1 passed, 1 known to fail"


@pytest.mark.parametrize("command", ["sh run.sh {report}", "sh run.sh /dev/null"])
def test_a_failure_that_passes_on_a_rerun_is_labelled_flaky(repo, tmp_path, command):
    shared = tmp_path / "shared"
    shared.mkdir()
    good, bad = runner(PASSES.format("a")), runner(FAILS.format("a"), code=1)
    script = f"if mkdir {shared}/ran; then {bad['run.sh']}; fi; {good['run.sh']}"
    result = unit_tests(
        repo, good, {"run.sh": script}, Recipe(test=command, mounts=(f"{shared}:rw",))
    )
    assert result.status == "pass"
    assert "flaky" in result.reason
    assert result.remarks[0].startswith("Flaky")


def test_what_a_failed_run_leaves_behind_does_not_help_its_rerun(repo):
    after = {"run.sh": "test -e ran || { touch ran; exit 1; }"}
    assert unit_tests(repo, {"run.sh": ""}, after, Recipe(test="sh run.sh")).status == "fail"


def test_a_linters_complaints_are_placed_in_the_diff(repo):
    lint = Line("lint", "Lint", Kind.COMMAND, command="echo './a.py:2:1: F401 unused'; false")
    (result,) = results(repo, {}, {"a.py": "\nimport os\n"}, lint)
    assert said(result) == ["a.py:2: F401 unused"]


def test_a_pipe_cannot_swallow_a_failure(repo):
    recipe = Recipe(test="(echo '1 failed, 4 passed in 1s'; false) | cat")
    assert unit_tests(repo, {}, {"a": ""}, recipe).status == "fail"


def test_a_known_failure_that_stops_the_run_is_an_error(repo):
    after = runner(PASSES.format("a"), FAILS.format("known"), code=1)
    recipe = Recipe(test="sh run.sh {report} -x")
    assert unit_tests(repo, {}, after, recipe, known_failures=("known",)).status == "error"


def test_a_mistyped_placeholder_is_named(repo):
    assert "has {reports}" in unit_tests(repo, {}, {"a": ""}, Recipe(test="true {reports}")).reason


def test_one_command_cannot_mend_the_files_for_the_next(repo):
    lint = Line("lint", "Lint", Kind.COMMAND, command="echo true > run.sh")
    before, after, recipe = {"run.sh": ""}, {"run.sh": "false"}, Recipe(test="sh run.sh")
    assert results(repo, before, after, lint, "unit-tests", recipe=recipe)[1].status == "fail"
