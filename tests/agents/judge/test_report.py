from decimal import Decimal

import pytest

from reviews import limits
from reviews.agents.judge import Brief, judge
from reviews.agents.session import JUDGE_MODEL, Session
from reviews.agents.spending import MemoryMeter
from reviews.values import FeatureText, Kind, Line
from tests.support.model import Reply, call, failure, report, rule

LINES = [Line("works", "It works", Kind.JUDGE), Line("looks", "It looks good", Kind.SCORED)]
FINE = {"looks": 4}


@pytest.fixture
def hear(repo, model):
    change = repo.change(
        {"a.py": "check(user)\nsave(user)\n", "b.py": "import a\n"},
        {"a.py": "# Saves.\nsave(user,\n     force=True)\n"},
    )

    def hear(*replies):
        model.judge.will(*replies)
        session = Session(JUDGE_MODEL, MemoryMeter(Decimal(5)), turns=10, seconds=60)
        return judge(session, change, LINES, Brief(FeatureText("1", "Save users"), notes="Done."))

    return hear


def test_it_reads_the_commit_through_its_tools(model, hear):
    hear(
        call("list", glob="b.*"),
        call("read", path="b.py"),
        call("search", pattern="force|nothing"),
        call("diff", path="a.py"),
        report(scores=FINE),
    )
    listing, read, found, diff = (answer["content"] for answer in model.judge.results)
    assert (listing, read, found) == ("b.py", "1\timport a", "a.py:3:     force=True)")
    assert "-check(user)" in diff


@pytest.mark.parametrize(
    ("quote", "side", "line"), [("save(user, force=True)", "new", 2), ("check(user)", "old", 1)]
)
def test_a_failure_is_placed_where_its_quote_stands(hear, quote, side, line):
    outcome = hear(report({"works": [failure("a.py", quote)]}, scores=FINE))["works"]
    assert (outcome.status, outcome.findings[0].side, outcome.findings[0].line) == (
        "fail",
        side,
        line,
    )


def test_a_citation_that_does_not_hold_is_sent_back_once_and_then_is_an_error(model, hear):
    invented = report({"works": [failure("a.py", "drop_table()")]}, scores=FINE)
    results = hear(invented, invented)
    assert "does not contain “drop_table()”" in model.judge.results[0]["content"]
    assert (results["works"].status, results["looks"].status) == ("error", "pass")


def test_a_line_left_unanswered_is_an_error(hear):
    empty = call("report", critical_faults=[], answers=[])
    assert {outcome.status for outcome in hear(empty, empty).values()} == {"error"}


@pytest.mark.parametrize(("score", "status"), [(2, "fail"), (3, "pass")])
def test_the_threshold_decides_a_scored_line(hear, score, status):
    assert hear(report(scores={"looks": score}))["looks"].status == status


def test_a_diff_too_long_to_show_has_to_be_read_before_it_can_pass(model, hear, monkeypatch):
    monkeypatch.setattr(limits, "JUDGE_DIFF_CHARS", 60)
    results = hear(report(scores=FINE), call("diff", path="a.py"), report(scores=FINE))
    assert "\na.py\n</unseen-" in model.judge.tasks[0]
    assert "Read the whole diff of these" in model.judge.results[0]["content"]
    assert results["works"].status == "pass"


def test_a_pass_of_what_it_only_began_to_read_waits_for_a_person(hear, monkeypatch):
    monkeypatch.setattr(limits, "JUDGE_DIFF_CHARS", 60)
    monkeypatch.setattr(limits, "TOOL_RESULT_CHARS", 260)
    outcome = hear(call("diff", path="a.py"), report(scores=FINE), report(scores=FINE))["works"]
    assert (outcome.status, outcome.findings[0].path) == ("pending", "a.py")


def test_it_can_read_the_base_and_cite_the_notes(model, hear):
    claim = report({"works": [failure("(notes)", "Done.", "It is not.")]}, scores=FINE)
    (finding,) = hear(call("read", path="a.py", side="base"), claim)["works"].findings
    assert "check(user)" in model.judge.results[0]["content"]
    assert (finding.path, finding.quote) == ("", "Done.")


def test_the_candidates_text_stands_between_tags_that_it_cannot_know(repo, model, hear):
    hear(report(scores=FINE))
    mark = repo.tip()[:12]
    assert f"<notes-{mark}>\nDone.\n</notes-{mark}>" in model.judge.tasks[0]


def test_a_critical_fault_stands_when_the_report_is_sent_back_for_something_else(hear):
    first = report({"works": [failure("a.py", "typo")]}, [failure("a.py", "force=True")], FINE)
    assert hear(first, report(scores=FINE))["works"].status == "fail"


def test_a_failure_stands_when_the_report_is_sent_back_for_another_line(hear):
    failures = {"works": [failure("a.py", "force=True")], "looks": [failure("a.py", "typo")]}
    assert hear(report(failures, scores=FINE), report(scores=FINE))["works"].status == "fail"


def test_a_critical_fault_that_was_miscited_cannot_just_be_dropped(hear):
    first = report(critical=[failure("a.py", "typo")], scores=FINE)
    assert hear(first, report(scores=FINE))["works"].status == "error"


def test_a_finding_is_known_by_its_quote_however_it_is_worded(hear):
    one, other = (
        hear(report({"works": [failure("a.py", "force=True", words)]}, scores=FINE))["works"]
        for words in ("It forces.", "Forced.")
    )
    assert one.findings[0].fingerprint == other.findings[0].fingerprint


@pytest.mark.parametrize(
    ("level", "status"), [("fault", "fail"), ("confirm", "pending"), ("note", "pass")]
)
def test_a_findings_level_decides_its_line(hear, level, status):
    found = failure("a.py", "force=True", level=level)
    result = hear(report({"works": [found]}, scores=FINE))["works"]
    assert result.status == status
    assert [finding.level for finding in result.findings] == [level]


def test_a_corrected_report_cannot_turn_a_fault_into_a_note(hear):
    first = {"works": [failure("a.py", "force=True")], "looks": [failure("a.py", "typo")]}
    softer = {"works": [failure("a.py", "force=True", level="note")]}
    assert hear(report(first, scores=FINE), report(softer, scores=FINE))["works"].status == "fail"


def test_a_fault_that_does_not_survive_a_second_look_stays_as_a_note(model, hear):
    model.second_look.will(call("read", path="a.py"), rule(refuted=[1]))
    found = {"works": [failure("a.py", "force=True", "It forces.")]}
    result = hear(Reply("I am sure.", [("read", {"path": "b.py"})]), report(found, scores=FINE))
    (finding,) = result["works"].findings
    assert (result["works"].status, finding.level) == ("pass", "note")
    assert finding.second_look == "A second look did not uphold it. Scripted."
    (task,) = model.second_look.tasks
    assert "a.py:3: It forces." in task
    assert "I am sure." not in task


def test_a_critical_fault_gets_a_second_look_too(model, hear):
    model.second_look.will(rule(refuted=[1]))
    result = hear(report(critical=[failure("a.py", "force=True")], scores=FINE))["works"]
    assert (result.status, result.findings[0].level) == ("pass", "note")


def test_a_fault_whose_second_look_fails_neither_passes_nor_fails(model, hear):
    model.second_look.will(Reply("No such model", status=404))
    results = hear(report({"works": [failure("a.py", "force=True")]}, scores=FINE))
    assert (results["works"].status, results["looks"].status) == ("error", "pass")
    assert "the second look at it failed" in results["works"].reason


def test_a_pass_needs_no_second_look(model, hear):
    hear(report(scores=FINE))
    assert model.second_look.requests == []


def test_what_only_the_second_look_has_read_counts_as_unread(model, hear, monkeypatch):
    monkeypatch.setattr(limits, "JUDGE_DIFF_CHARS", 60)
    model.second_look.will(call("diff", path="a.py"), rule(refuted=[1]))
    found = report({"works": [failure("a.py", "force=True")]}, scores=FINE)
    assert hear(found, found)["works"].status == "pending"
