from decimal import Decimal

import pytest

from reviews import limits
from reviews.agents.judge import judge
from reviews.agents.session import JUDGE_MODEL, Session
from reviews.agents.spending import Purse
from reviews.values import FeatureText, Kind, Line
from tests.support.model import call, failure, report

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
        session = Session(JUDGE_MODEL, Purse(Decimal(5)), turns=10, seconds=60)
        return judge(session, change, LINES, FeatureText("1", "Save users"), "Done.", "")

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


def test_a_diff_too_long_to_show_is_said_to_be(model, hear, monkeypatch):
    monkeypatch.setattr(limits, "JUDGE_DIFF_CHARS", 10)
    hear(report(scores=FINE))
    assert "Read it file by file" in model.judge.tasks[0]
    assert "- a.py (modified)" in model.judge.tasks[0]


def test_a_critical_fault_stands_when_the_report_is_sent_back_for_something_else(hear):
    first = report({"works": [failure("a.py", "typo")]}, [failure("a.py", "force=True")], FINE)
    assert hear(first, report(scores=FINE))["works"].status == "fail"
