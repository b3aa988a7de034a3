from dataclasses import replace

from reviews.values import Kind
from tests.support.evaluation import line, results
from tests.support.model import failure, report

SUPPRESSED = "x = 1  # noqa\n"
BOTH = {"src/a.py": "one = 1\n", "docs/b.py": "two = 2\n"}


def in_src(key, command="", **options):
    return replace(line(key, command, **options), paths=("src/**",))


def places(result):
    return [finding.path for finding in result.findings]


def test_a_check_passes_when_all_its_findings_lie_outside_its_paths(repo):
    [result] = results(repo, {}, {**BOTH, "docs/b.py": SUPPRESSED}, in_src("suppressions"))
    assert result.status == "pass"
    assert result.remarks == ("Left out: 1 finding outside src/**.",)


def test_a_check_reports_only_the_findings_in_its_paths(repo):
    [result] = results(repo, {}, dict.fromkeys(BOTH, SUPPRESSED), in_src("suppressions"))
    assert result.status == "fail"
    assert places(result) == ["src/a.py"]


def test_a_finding_with_no_path_still_fails_the_line(repo):
    [result] = results(repo, {}, BOTH, in_src("size", lines="1"))
    assert result.status == "fail"


def test_moving_a_file_out_of_the_paths_does_not_hide_its_finding(repo):
    before, after = {"src/a.py": "one = 1\n"}, {"src/a.py": None, "lib/a.py": "one = 1\n"}
    [result] = results(repo, before, after, in_src("protected-paths", files="*.py"))
    assert places(result) == ["lib/a.py"]


def test_a_failing_command_fails_whichever_file_it_names(repo):
    lint = replace(in_src("unit-tests", "echo 'docs/b.py:1: bad'; false"), kind=Kind.COMMAND)
    [result] = results(repo, {}, BOTH, lint)
    assert result.status == "fail"


def test_the_judge_is_told_the_paths_and_held_to_them(repo, model):
    outside, inside = failure("docs/b.py", "two"), failure("src/a.py", "one")
    model.judge.will(report({"correct": [outside], "secure": [outside, inside]}))
    correct, secure = results(repo, {}, BOTH, in_src("correct"), in_src("secure"))
    assert "only about files that match: src/**" in model.judge.tasks[0]
    assert correct.status == "pass"
    assert secure.status == "fail"
    assert places(secure) == ["src/a.py"]


def test_a_critical_fault_counts_wherever_it_is(repo, model):
    model.judge.will(report(critical=[failure("docs/b.py", "two")]))
    [result] = results(repo, {}, BOTH, in_src("correct"))
    assert result.status == "fail"


def test_a_low_score_fails_whichever_file_is_cited(repo, model):
    model.judge.will(report({"craft": [failure("docs/b.py", "two")]}, scores={"craft": 1}))
    [result] = results(repo, {}, BOTH, in_src("craft"))
    assert result.status == "fail"
    assert places(result) == [""]
