"""What the checks need of the workflow: stored runs, secrets kept, and no round wasted."""

from dataclasses import replace

import pytest

from reviews.models import Entry
from reviews.values import Kind, Line
from reviews.workflow import decide
from reviews.workflow.features import edit
from reviews.workflow.rounds import evaluate
from reviews.workspace.command_result import CommandResult
from tests.support.evaluation import line
from tests.support.harness import result, statuses, verdicts
from tests.support.model import call, failure, report
from tests.support.sample import GOOD

REPORTS = """echo '<testsuite><testcase name="a"/>%s</testsuite>' > {report}"""
OLD_FAILURE = '<testcase name="old"><failure/></testcase>'
EDITS_A_TEST = "echo 'def test_name(): assert NAME' > tests/test_app.py; touch greet.py"
WRITE = call("write", path="greet.py", content="print('hello')\n")
FINISH = call("finish", notes="It greets.")


@pytest.fixture
def commits_run(monkeypatch):
    commits, make = [], CommandResult.make

    def counted(workspace, command, **options):
        commits.append(workspace.checkout.commit)
        return make(workspace, command, **options)

    monkeypatch.setattr(CommandResult, "make", counted)
    return commits


def test_the_base_is_run_once_for_all_features_until_a_person_asks_afresh(harness, commits_run):
    harness.configure(test_command=REPORTS % "")
    feature = harness.submit(GOOD)
    harness.submit({"part.py": ""}, "part")
    assert commits_run.count(harness.repo.tip()) == 1
    evaluate.again(feature, 1, harness.user)
    harness.work()
    assert commits_run.count(harness.repo.tip()) == 2


def test_failures_of_the_base_can_be_recorded_as_known(harness, commits_run):
    harness.configure(test_command=REPORTS % OLD_FAILURE + "; false")
    feature = harness.submit(GOOD)
    assert verdicts(feature) == ["fail"]
    decide.record_known_failures(feature, 1, harness.user)
    harness.work()
    assert (harness.project.known_failures, verdicts(harness.feature())) == ("old", ["pass"])
    assert len(commits_run) == 2


@pytest.mark.parametrize(
    ("notes", "rounds"), [("Intended: tests/test_app.py: any name will do", 1), ("Done", 2)]
)
def test_findings_that_the_generator_explains_go_to_review_at_once(harness, notes, rounds):
    feature = harness.build(
        f"{EDITS_A_TEST}; mkdir -p harness; echo '{notes}' > harness/sprint-result.md"
    )
    assert (feature.state, verdicts(feature)) == ("in_review", ["fail"] * rounds)


def test_an_explanation_does_not_excuse_a_failing_command(harness):
    notes = "mkdir -p harness; echo 'Intended: test_app.py: because' > harness/sprint-result.md"
    assert len(verdicts(harness.build(f"{EDITS_A_TEST}; {notes}; echo BROKEN > a.py"))) == 2


def test_the_generator_learns_only_that_the_held_out_tests_fail(harness, tmp_path):
    (tmp_path / "held/deep").mkdir(parents=True)
    (tmp_path / "held/deep/hidden.sh").write_text("echo wants-the-answer; test -e two")
    harness.use_rubric(line("held-out", "sh deep/hidden.sh", folder=str(tmp_path / "held")))
    feature = harness.build(
        f"cat deep/* {tmp_path}/held/deep/*; git log -p --all; test -e one && touch two; touch one"
    )
    assert verdicts(feature) == ["fail", "pass"]
    assert "wants-the-answer" in feature.rounds.first().evaluation.results.get().log()
    seen = " ".join(Entry.objects.values_list("text", flat=True))
    assert "Failed: The held-out tests pass" in seen
    assert "wants-the-answer" not in seen
    assert "hidden.sh" not in seen


def test_an_edit_after_the_last_test_run_fails_until_it_is_tested(harness, model):
    harness.use_rubric(line("tested-last"))
    sneaks = call("shell", command="echo >> greet.py")
    by_hand = call("shell", command="cd . && sh check.sh")
    model.generator.will(WRITE, call("test"), sneaks, FINISH, by_hand, FINISH)
    assert verdicts(harness.build()) == ["fail", "pass"]


def test_a_refused_reach_outside_is_on_the_record_of_later_rounds_too(harness, model):
    harness.use_rubric(line("stayed-inside"))
    harness.configure(max_rounds=2)
    model.generator.will(call("read", path="../notes"), WRITE, FINISH, FINISH)
    feature = harness.build()
    assert verdicts(feature) == ["fail", "fail"]
    assert result(feature, "stayed-inside").findings[0].quote == "read ../notes"


def test_the_judge_sees_the_tool_calls_only_for_a_line_about_them(harness, model):
    reads_first = Line("first", "It read first", Kind.JUDGE, options={"about": "trajectory"})
    harness.use_rubric(reads_first)
    harness.configure(max_rounds=1)
    model.generator.will(replace(WRITE, text="My private thoughts"), FINISH)
    model.judge.will(report({"first": [failure("(trajectory)", "write greet.py")]}))
    assert verdicts(harness.build()) == ["fail"]
    assert "private thoughts" not in model.judge.tasks[0]
    assert statuses(harness.submit({"part.py": ""}, "part")) == {"first": "pending"}


def test_work_that_the_judge_failed_is_judged_again_however_small(harness, model):
    harness.configure(judge_lines=2)
    model.judge.will(report({"correct": [failure("greet.py", "two")]}), report())
    harness.submit({"greet.py": "one\ntwo\n"})
    assert statuses(harness.submit({"greet.py": "two\n"}))["correct"] == "pass"
    assert "correct" not in statuses(harness.submit({"part.py": "one\n"}, "part"))


def evaluate_reusing_results(harness, feature):
    """Reopening does that, whereas "Evaluate again" runs every line afresh."""
    edit.close(feature, harness.user)
    edit.reopen(feature, harness.user)


def test_editing_one_judge_line_asks_about_that_line_alone(harness, model):
    harness.use_rubric(line("correct"), line("secure"))
    model.judge.will(report(), report())
    feature = harness.submit(GOOD)
    harness.use_rubric(line("correct"), replace(line("secure"), text="It is safe"))
    evaluate_reusing_results(harness, feature)
    harness.work()
    assert verdicts(feature) == ["pass"]
    assert "- correct:" not in model.judge.tasks[1]


def test_a_command_that_never_writes_its_report_costs_no_further_round(harness):
    harness.configure(test_command="true {report}")
    feature = harness.build("touch greet.py")
    assert (feature.public_state, verdicts(feature)) == ("needs_attention", ["fail"])


def test_a_stored_result_is_not_reused_once_the_line_has_other_paths(harness):
    harness.use_rubric(replace(line("suppressions"), paths=("src/",)))
    feature = harness.submit({"src/a.py": "a = 1\n", "docs/b.py": "b = 1  # noqa\n"})
    assert verdicts(feature) == ["pass"]
    harness.use_rubric(line("suppressions"))
    evaluate_reusing_results(harness, feature)
    harness.work()
    assert verdicts(feature) == ["fail"]
