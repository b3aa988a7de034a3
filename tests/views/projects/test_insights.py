import csv
import io
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from reviews.evaluator.presets import READY_MADE
from reviews.models import Charge, Job, ResultSummary, Round, Step
from reviews.values import Kind, Line
from reviews.workflow import decide
from reviews.workflow.merging import revert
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
    results = ResultSummary.objects.create(project=harness.project, lines=[])
    for at in range(start, start + count):
        feature = harness.project.features.create(ident=f"f{at}")
        feature.rounds.create(
            number=number, first_verdict=verdict, first_summary=results, decision=decision
        )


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
    harness.use_rubric(READY_MADE["unit-tests"], READY_MADE["coverage"])
    for ident, figures in (("greet", {"change": 2}), ("part", {"change": -3}), ("other", {})):
        results = harness.submit(GOOD, ident).current.evaluation.results
        results.filter(key="unit-tests").update(checker="coverage", figures=figures)
    assertContains(client.get(f"{URL}/"), "-0.5 points")


def test_rounds_that_came_out_alike_share_a_summary(harness):
    summaries = [
        harness.submit(files, ident).current.first_summary
        for ident, files in (("greet", GOOD), ("part", GOOD), ("other", BROKEN))
    ]
    assert summaries[0] == summaries[1] != summaries[2]


def test_a_line_that_only_notes_is_no_pass(client, harness):
    lint = Line("lint", "Lint", Kind.COMMAND, command="false", only_notes=True)
    harness.use_rubric(READY_MADE["unit-tests"], lint)
    harness.submit(GOOD)
    assert charts(client)["lint_and_types"]["All"] == (0, 0)


def test_a_period_leaves_older_rounds_out(client, harness):
    history(harness, 1, "fail")
    for model in (Job, Round):
        model.objects.update(created_at=timezone.now() - timedelta(days=400))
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


def merge_two_unchanged(harness):
    for ident in ("part", "greet"):
        harness.submit({f"{ident}.py": ""}, ident)
        harness.merge(ident)


def test_a_reverted_feature_counts_once_as_merged_with_changes(client, harness):
    merge_two_unchanged(harness)
    revert.request(harness.feature(), 1, harness.user, "It broke the shop.")
    harness.work()
    assert charts(client)["approved_unchanged"]["All"] == (1, 2)
    harness.submit(GOOD)
    assert harness.merge(anyway="It is fixed.").state == "merged"
    assert charts(client)["approved_unchanged"]["All"] == (1, 2)


def test_so_does_one_that_was_reverted_by_hand(client, harness):
    merge_two_unchanged(harness)
    harness.refresh()
    harness.repo.git("revert", "--no-edit", "-m", "1", "main")
    harness.refresh()
    assert charts(client)["approved_unchanged"]["All"] == (1, 2)


def test_a_line_s_failures_keep_the_words_that_it_had(client, harness):
    line = Line("rule", "Lint is clean", Kind.COMMAND, command="false")
    harness.use_rubric(line)
    harness.submit(GOOD)
    harness.use_rubric(replace(line, text="Types are right"))
    harness.submit({"part.py": ""}, "part")
    harness.use_rubric(READY_MADE["unit-tests"])
    assert charts(client)["failing_lines"] == {"Lint is clean": (1, 1), "Types are right": (1, 1)}


class TestARoundThatWaitsForAPerson:
    @pytest.fixture
    def feature(self, harness):
        harness.use_rubric(READY_MADE["unit-tests"], Line("seen", "It looks right", Kind.PERSON))
        return harness.submit(GOOD)

    def test_its_tests_are_counted_at_once(self, client, feature):
        found = charts(client)
        assert found["tests"]["All"] == (1, 1)
        assert found["first_try"]["All"] == (0, 0)

    def test_the_evaluator_gets_no_credit_when_they_fail_it(self, client, harness, feature):
        decide.answer(feature, 1, harness.user, "seen", holds=False)
        harness.work()
        decide.request_changes(harness.feature(), 1, harness.user, "It does not.")
        found = charts(client)
        assert found["agreement"]["All"] == (0, 0)
        assert found["tests"]["All"] == (1, 1)
        assert found["first_try"]["All"] == (0, 1)
        assert found["failing_lines"] == {"It looks right": (1, 1)}

    def test_waiving_what_only_waited_does_not_make_it_a_fail(self, client, harness):
        harness.use_rubric(READY_MADE["stayed-inside"], READY_MADE["tested-last"])
        feature = harness.submit(GOOD)
        finding = feature.current.evaluation.results.get(key="tested-last").findings.get()
        decide.waive(feature, 1, harness.user, [finding.fingerprint], "A person wrote it.")
        harness.work()
        feature = harness.feature()
        for result in feature.current.evaluation.results.filter(status="pending"):
            fingerprint = result.findings.get().fingerprint
            decide.waive(feature, 1, harness.user, [fingerprint], "A person wrote it.")
        harness.work()
        found = charts(client)
        assert found["first_try"]["All"] == (1, 1)
        assert found["failing_lines"] == {}


def test_a_failure_that_an_earlier_waiver_covers_still_counts(client, harness):
    harness.use_rubric(READY_MADE["suppressions"])
    suppressed = {"part.py": "import os  # noqa\n"}
    feature = harness.submit(suppressed)
    finding = feature.current.evaluation.results.get().findings.get()
    decide.waive(feature, 1, harness.user, [finding.fingerprint], "It is needed.")
    harness.work()
    assert harness.submit(suppressed | GOOD).current.evaluation.verdict == "pass"
    found = charts(client)
    assert found["by_round"] == {"Round 1": (0, 1), "Round 2": (0, 1)}
    assert found["failing_lines"] == {READY_MADE["suppressions"].text: (2, 2)}


def test_features_are_ranked_by_what_each_chart_measures(client, harness):
    for n in range(9):
        feature = harness.project.features.create(ident=f"f{n}")
        harness.project.jobs.create(feature=feature, step=Step.BUILD, dollars=n, seconds=100 - n)
    shown = {chart.key: chart.figures for chart in client.get(f"{URL}/").context["bars"]}
    assert [figure.label for figure in shown["cost_by_feature"][:3]] == ["(mean)", "f8", "f7"]
    assert [figure.label for figure in shown["time_by_feature"][:3]] == ["(mean)", "f0", "f1"]
