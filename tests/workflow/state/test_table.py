"""The table is complete, and nothing but the transitions moves a feature or a run."""

import ast
from pathlib import Path

import pytest
from django.template.loader import get_template

from reviews.models import PublicState, Run, State
from reviews.workflow.state import table, transitions
from reviews.workflow.state.table import RUN_TABLE, TABLE, Action, RunAction, SystemAction

SOURCE = Path(table.__file__).parents[2]
GUARDED = {"state", "current", "current_id"}


def reachable_from(start, moves):
    found = [start]
    for state in found:
        after = {each for move in moves for each in table.following(state, move)}
        found += after - set(found)
    return set(found)


def test_every_state_can_be_reached_from_a_planned_feature():
    assert reachable_from(State.PLANNED, [*Action, *SystemAction]) == set(State) == set(TABLE)


@pytest.mark.parametrize("state", State)
def test_every_state_can_lead_to_a_merge_and_has_its_part_of_the_page(state):
    assert State.MERGED in reachable_from(state, [*Action, *SystemAction])
    assert get_template(f"review/status/{state}.html")
    assert state in state.public.states


@pytest.mark.parametrize("state", [state for state, row in TABLE.items() if row.jobs])
def test_a_state_with_a_job_says_what_follows_if_that_fails(state):
    after = table.following(state, SystemAction.GIVE_UP)
    assert after
    assert [each for each in after if TABLE[each].jobs] == []


def test_every_action_is_allowed_somewhere():
    assert {move for row in TABLE.values() for move in row.moves} == {*Action, *SystemAction}
    assert {action for row in RUN_TABLE.values() for action in row} == set(RunAction)
    assert set(RUN_TABLE) == set(Run.Status)


def test_the_public_states_are_the_ten_that_the_manual_lists():
    manual = (SOURCE.parent / "docs/integrations.md").read_text()
    assert len(PublicState) == 10
    assert [state for state in PublicState if f"`{state}`" not in manual] == []


def test_a_move_that_the_table_lacks_is_a_bug_and_changes_nothing(harness):
    with pytest.raises(transitions.NotInTable):
        transitions.apply(harness.feature(), SystemAction.FINISH_MERGE, "merged it")
    assert harness.feature().state == State.PLANNED
    assert not harness.feature().events.exists()


def moves_in(code):
    """Yield the lines that set a feature's state, round or job, or the status of a run."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            owner = ast.unparse(node.value)
            is_own = (owner, node.attr) in [("feature", "job"), ("run", "status")]
            if is_own or (node.attr in GUARDED and owner != "self"):
                yield node.lineno
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("update", "create"):
            for keyword in node.keywords:
                if keyword.arg in GUARDED or "Run.Status" in ast.unparse(keyword.value):
                    yield node.lineno


@pytest.mark.parametrize(
    "code",
    [
        "feature.state = x",
        "old.current, y = r, 1",
        "feature.job = None",
        "features.filter(a=1).update(state=x)",
        "runs.update(status=Run.Status.PAUSED)",
    ],
)
def test_the_search_for_moves_finds_each_kind(code):
    assert list(moves_in(code)) == [1]


def test_nothing_else_moves_a_feature_or_a_run():
    files = (file for file in SOURCE.rglob("*.py") if "migrations" not in file.parts)
    movers = {file.name for file in files if list(moves_in(file.read_text()))}
    assert movers == {"transitions.py"}
