"""The migration that numbers drafts and counts incomplete rounds, on a database that has both."""

from dataclasses import replace

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviews.evaluator.presets import READY_MADE
from reviews.models import Round, Rubric
from reviews.values import Kind, Line
from reviews.workflow.rounds import rubrics
from tests.support.sample import GOOD


@pytest.mark.slow
def test_it_goes_backwards_and_forwards(transactional_db, harness):
    lint = Line("lint", "Lint", Kind.COMMAND, command="false", only_notes=True)
    harness.use_rubric(READY_MADE["unit-tests"], Line("seen", "It looks right", Kind.PERSON), lint)
    round = harness.submit(GOOD).current
    live = harness.project.rubric
    for instructions in ("Be strict.", "Be kind."):
        text = replace(live.text, instructions=instructions)
        draft = rubrics.draft(harness.project, text, harness.user, live.version)
    version = rubrics.make_live(draft, harness.user)
    graph = MigrationExecutor(connection).loader.graph
    [migration] = (each for (_, name), each in graph.nodes.items() if "rubric_drafts" in name)

    try:
        old = MigrationExecutor(connection).migrate(migration.dependencies).apps
        assert old.get_model("reviews.Round").objects.get().first_evaluation_id is None
    finally:
        MigrationExecutor(connection).migrate(graph.leaf_nodes())

    assert Round.objects.get().first_evaluation == round.evaluation
    assert Round.objects.get().first_summary.lines == [
        ["seen", "person", "pending"],
        ["unit-tests", "test", "pass"],
    ]
    drafts = Rubric.objects.filter(version=None).order_by("pk")
    assert [(each.draft_number, each.replaced_by) for each in drafts] == [(1, None), (2, version)]
