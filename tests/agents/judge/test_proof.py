"""The judge's commands, and what the harness makes of them."""

import pytest

from reviews.values import Kind, Line
from reviews.workspace.recipe import Recipe
from tests.support.evaluation import results
from tests.support.model import call, failure, report, rule

LINE = Line("correct", "It has no bug", Kind.JUDGE)
BEFORE, AFTER = {"half.sh": "echo $(($1 / 2))\n"}, {"half.sh": "echo $(($1 / 3))\n"}
SHOWS_IT = 'got=$(sh half.sh 6); echo "got $got"; test "$got" = 3'


@pytest.fixture
def judged(repo, model):
    def judged(*replies, line=LINE, recipe=Recipe(test="true")):  # noqa: B008
        model.judge.will(*replies)
        return results(repo, BEFORE, AFTER, line, recipe=recipe, judge_model="claude-haiku-5-5")[0]

    return judged


def fault(command, shows="got 2"):
    return report({"correct": [failure("half.sh", "/ 3", command=command, shows=shows)]})


def test_each_command_gets_a_fresh_copy_of_the_side_that_it_names(model, judged):
    judged(
        call("run", command="sh half.sh 6; echo broken > half.sh; touch left"),
        call("run", command="sh half.sh 6; ls"),
        call("run", command="sh half.sh 6", side="base"),
        report(),
    )
    said = [answer["content"].partition("\n[")[0] for answer in model.judge.results]
    assert said == ["2", "2\nhalf.sh", "3"]


def test_its_commands_cannot_mount_a_program_by_naming_it(model, judged, tmp_path):
    (program := tmp_path / "private/bin/tell").parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho a private matter\n")
    program.chmod(0o755)
    judged(call("run", command=str(program)), report())
    assert "not found" in model.judge.results[0]["content"]


def test_a_project_that_runs_no_commands_gives_the_judge_none(model, judged):
    judged(report(), recipe=Recipe())
    assert "run" not in [tool["name"] for tool in model.judge.requests[0]["tools"]]


def test_a_reproduced_fault_fails_the_work_with_no_second_look(model, judged):
    result = judged(fault(SHOWS_IT))
    proof = result.findings[0].reproduction
    assert result.status == "fail"
    assert (proof.output, proof.passes_on_base) == ("got 2\n[The command exited with 1.]", True)
    assert model.second_look.requests == []


@pytest.mark.parametrize(
    ("command", "doubt"),
    [
        ("echo got $(sh half.sh 6)", "Its command passes."),
        ("sh hlaf.sh 6", "without printing “got 2”"),
        ("echo got 2; exit 1", "when the code in question is deleted"),
        ("sh half.sh 6; echo got 2; exit 1", "when the code in question is deleted"),
    ],
)
def test_a_command_that_does_not_show_the_fault_proves_nothing(model, judged, command, doubt):
    assert judged(fault(command)).findings[0].reproduction is None
    assert doubt in model.second_look.tasks[0]


def test_a_fault_that_the_base_has_too_gets_a_second_look(model, judged):
    result = judged(fault("sh half.sh 0 | sed s/^/got:/ | grep 0 && exit 1", shows="got:0"))
    assert result.findings[0].reproduction.is_same_on_base
    assert "before the change too" in model.second_look.tasks[0]


def test_a_command_that_only_runs_out_of_time_proves_nothing(model, judged):
    result = judged(
        fault("echo got $(sh half.sh 6); sleep 60"), recipe=Recipe(test="true", seconds=1)
    )
    assert result.findings[0].reproduction is None


def test_a_guess_on_the_same_quote_does_not_hide_a_proved_fault(model, judged):
    model.second_look.will(rule(refuted=[1]))
    real = failure("half.sh", "/ 3", command=SHOWS_IT, shows="got 2")
    result = judged(report({"correct": [real, failure("half.sh", "/ 3", "A guess.")]}))
    assert result.status == "fail"
    assert [finding.level for finding in result.findings] == ["fault", "note"]


def test_a_proved_fault_fails_a_scored_line_whatever_its_score(judged):
    real = failure("half.sh", "/ 3", command=SHOWS_IT, shows="got 2")
    line = Line("good", "It is good", Kind.SCORED)
    assert judged(report({"good": [real]}, scores={"good": 5}), line=line).status == "fail"


def test_it_finds_nothing_that_the_tests_left_in_a_compilers_cache(repo, model):
    model.judge.will(call("run", command="cat target/built"), report())
    recipe = Recipe(test="mkdir -p target; echo a held-out test > target/built")
    files = {"Cargo.toml": "", ".gitignore": "target"}
    results(repo, files, AFTER, "unit-tests", LINE, recipe=recipe, judge_model="claude-haiku-5-5")
    assert "No such file" in model.judge.results[0]["content"]
