import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from reviews.evaluator.presets import READY_MADE
from reviews.models import Charge, Round
from reviews.values import Kind, Line
from reviews.workflow import decide
from tests.support.model import report
from tests.support.sample import BROKEN, GOOD

URL = "/projects/app/insights"


def charts(client, **query):
    exported = client.get(f"{URL}.json", query).json()["charts"]
    return {
        key: {row["label"]: (row["amount"], row["among"]) for row in rows}
        for key, rows in exported.items()
    }


def history(harness, count, verdict, decision="", number=1):
    start = harness.project.features.count()
    for at in range(start, start + count):
        feature = harness.project.features.create(ident=f"f{at}")
        feature.rounds.create(number=number, first_verdict=verdict, decision=decision)


def test_the_figures_follow_from_what_happened(client, harness):
    harness.use_rubric(READY_MADE["unit-tests"], Line("lint", "Lint", Kind.COMMAND, command="true"))
    decide.request_changes(harness.submit(BROKEN), 1, harness.user, "")
    decide.request_changes(harness.submit(GOOD), 2, harness.user, "Say more.")
    harness.submit({"greet.py": "print('hello there')\n"})
    harness.resolve_flags()
    harness.merge()
    harness.submit({"part.py": ""}, "part")
    harness.merge("part")
    found = charts(client)
    shares = ("first_try", "approved_unchanged", "agreement", "tests", "lint_and_types")
    assert [found[key]["All"] for key in shares] == [(1, 2), (1, 2), (3, 4), (3, 4), (4, 4)]
    assert found["by_round"] == {"Round 1": (1, 2), "Round 2": (1, 1), "Round 3": (1, 1)}
    assert found["failing_lines"] == {"The unit tests pass": (1, 4)}
    assert found["time_by_round"]["Round 1"][1] == 2


def test_cost_is_the_sum_of_the_charges(client, harness, model):
    model.judge.will(report())
    harness.submit(GOOD)
    found, paid = charts(client), pytest.approx(float(Charge.objects.get().dollars), abs=1e-4)
    assert found["cost_by_role"] == {"Evaluator": (paid, 1)}
    assert found["cost_by_feature"]["greet"] == found["cost_by_round"]["Round 1"] == (paid, 1)


def test_coverage_change_is_the_mean_of_the_rounds(client, harness):
    for ident, change in (("greet", 2), ("part", -3)):
        results = harness.submit(GOOD, ident).current.evaluation.results
        results.filter(key="unit-tests").update(checker="coverage", figures={"change": change})
    assertContains(client.get(f"{URL}/"), "-0.5 points")


def test_a_period_leaves_older_rounds_out(client, harness):
    history(harness, 1, "fail")
    Round.objects.update(created_at=timezone.now() - timedelta(days=400))
    history(harness, 1, "pass")
    assert [charts(client, days=days)["first_try"]["All"] for days in ("365", "all")] == [
        (1, 1),
        (1, 2),
    ]


@pytest.mark.parametrize(
    ("warning", "before", "then"),
    [
        ("passed each of the last 20", (19, "pass"), (1, "pass")),
        ("has drifted", (30, "fail", "sent_back"), (10, "pass", "sent_back")),
        ("Round 3 rarely helps", (9, "fail", "", 3), (1, "pass", "", 3)),
    ],
)
def test_it_warns_once_there_is_cause(client, harness, warning, before, then):
    history(harness, *before)
    assertNotContains(client.get(f"{URL}/"), warning)
    history(harness, *then)
    assertContains(client.get(f"{URL}/"), warning)


def test_people_s_text_is_no_formula_in_a_spreadsheet(client, harness):
    harness.use_rubric(Line("a", '=HYPERLINK("x","é")', Kind.COMMAND, command="false"))
    harness.submit(GOOD, "+1")
    rows = csv.DictReader(io.StringIO(client.get(f"{URL}.csv").content.decode("utf-8-sig")))
    assert {"'+1", '\'=HYPERLINK("x","é")'} <= {row["label"] for row in rows}
