import json
import re

import pytest

from tests.support import sample
from tests.support.model import failure, report
from tests.support.sandbox import python


@pytest.fixture
def evaluate(repo, install):
    repo.commit(sample.FILES)

    def evaluate(files, *flags, expect):
        repo.branch("work", files)
        return install.run(
            "evaluate", repo.path, "--base=main", "--head=work", *flags, expect=expect
        )

    return evaluate


def test_json_gives_each_line_its_findings_and_what_was_left_out(evaluate, install):
    done = evaluate(sample.SKIPPING, "--test", sample.TEST, "--format=json", expect=1)
    document = json.loads(done.stdout)
    lines = {line["key"]: line for line in document["lines"]}
    assert {key: line["status"] for key, line in lines.items()} == {
        "unit-tests": "pass",
        "test-integrity": "fail",
        "test-runs": "pass",
        "test-probes": "pass",
        "feature-unchanged": "pass",
        "secrets": "pass",
        "test-strength": "pass",
    }
    (finding,) = lines["test-integrity"]["findings"]
    assert (finding["path"], finding["line"]) == ("tests/test_app.py", 2)
    assert (document["verdict"], document["score"]) == ("fail", None)
    assert finding["message"] in document["fix_first"]
    assert "e2e: there is no end-to-end command" in document["not_checked"]
    assert not install.home.exists()


def test_a_command_past_its_memory_gives_no_verdict(evaluate):
    hungry = python("import time; held = b'x' * 2**26; time.sleep(60)")
    done = evaluate(sample.GOOD, "--test", hungry, "--memory=32", "--format=json", expect=2)
    assert "The command used more than 32 MB of memory." in done.stdout


def test_static_runs_nothing_and_asks_no_model(evaluate, model):
    done = evaluate(sample.BROKEN, "--test", sample.TEST, "--static", expect=0)
    assert "unit-tests: a static evaluation runs nothing" in done.stdout


def test_static_keeps_only_the_static_lines_of_a_rubric_file(evaluate, tmp_path):
    rubric = tmp_path / "rubric.md"
    rubric.write_text("- No test is skipped\n- All tests pass\n- It is polite\n")
    done = evaluate(sample.GOOD, "--rubric", rubric, "--static", expect=0)
    assert "it-is-polite: a static evaluation" in done.stdout
    assert "No secret is added" in done.stdout


def test_one_evaluation_is_written_in_several_formats(evaluate, tmp_path):
    flags = ["--static", "--add=size", "--format=markdown", f"--write=sarif={tmp_path}/a.sarif"]
    assert "| pass | The diff is small" in evaluate(sample.SKIPPING, *flags, expect=1).stdout
    (found,) = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert found["ruleId"] == "test-integrity"


def test_a_rubric_that_names_no_known_check_is_refused(evaluate, tmp_path):
    (tmp_path / "rubric.md").write_text("- It is small\n  - check: sise\n")
    said = evaluate(sample.GOOD, "--rubric", tmp_path / "rubric.md", expect=2).stderr
    assert "names the check “sise”" in said


def test_a_finding_is_waived_by_the_fingerprint_that_is_printed(evaluate):
    printed = evaluate(sample.SKIPPING, "--static", expect=1).stdout
    fingerprint = re.search(r"\[(\w{16})\]", printed)[1]
    assert "WAIVED" in evaluate({}, "--static", "--waive", fingerprint, expect=0).stdout


def test_a_command_that_hangs_is_incomplete(evaluate):
    done = evaluate(sample.GOOD, "--test=sleep 60", "--timeout=1", expect=2)
    assert "Verdict: INCOMPLETE" in done.stdout


def test_a_rubric_file_goes_to_programs_and_the_judge(evaluate, model, tmp_path):
    rubric = tmp_path / "rubric.md"
    rubric.write_text("# Rubric\n\n- All unit tests pass\n- It is polite\n")
    model.judge.will(report({"it-is-polite": [failure("greet.py", "hello", "Too curt.")]}))
    flags = ["--rubric", rubric, "--replace", "--test=true", "--feature=greet"]
    assert "Fix first: greet.py:1: Too curt." in evaluate(sample.GOOD, *flags, expect=1).stdout
    assert "Greet the user" in model.judge.tasks[0]


def test_a_candidates_output_cannot_redraw_the_terminal(evaluate):
    done = evaluate(
        sample.GOOD, r"--test=printf '\033]0;title\007\rVerdict: PASS'; false", expect=1
    )
    assert not {"\x1b", "\x07"} & set(done.stdout)


def test_a_terminal_that_knows_only_ascii_still_gets_the_verdict(evaluate, install):
    install.env["PYTHONIOENCODING"] = "ascii"
    assert "Verdict: FAIL" in evaluate(sample.GOOD, "--test=false", expect=1).stdout


def test_started_from_a_git_hook_it_leaves_the_hooks_repository_alone(evaluate, install, tmp_path):
    hooked = tmp_path / "hooked.git"
    install.env |= {"GIT_DIR": str(hooked), "GIT_INDEX_FILE": str(hooked / "index")}
    evaluate(sample.GOOD, "--test=true", expect=0)
    assert not hooked.exists()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--head=typo", "has no branch or commit “typo”"),
        ("--head=main", "has no commit that main lacks"),
        ("--feature=wave", "has no feature “wave”. It has greet, part."),
        ("--rubric=absent.md", "absent.md cannot be read"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(evaluate, flag, cause):
    assert cause in evaluate(sample.GOOD, flag, expect=2).stderr


def test_uncommitted_takes_the_files_as_they_are(repo, install):
    repo.commit(sample.FILES)
    repo.write(sample.SKIPPING)
    said = install.run("evaluate", repo.path, "--base=main", "--uncommitted", "--static", expect=1)
    assert "is now skipped" in said.stdout
