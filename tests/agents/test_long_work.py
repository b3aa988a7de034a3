"""Fresh contexts, work left, and going in circles."""

import pytest

from reviews.evaluator.presets import READY_MADE
from tests.support.model import Reply, call

WRITE, FINISH = call("write", path="a", content="x"), call("finish", notes="Done.")


@pytest.fixture(autouse=True)
def one_line(harness):
    harness.use_rubric(READY_MADE["unit-tests"])


def test_near_the_limit_the_work_goes_on_from_a_handoff(harness, model):
    harness.configure(context_tokens=1000)
    model.generator.will(WRITE, call("handoff", notes="Only b is left."), FINISH)
    round = harness.build().current
    asked, fresh = (request["messages"] for request in model.generator.requests[1:])
    assert asked[-1]["content"].endswith("Call handoff now.")
    assert (len(fresh), round.verdict, round.handoff) == (1, "pass", "Only b is left.")
    assert fresh[0]["content"].endswith("Only b is left.")


def test_a_context_that_overflows_all_the_same_is_started_afresh(harness, model):
    model.generator.will(WRITE, Reply("prompt is too long", status=400), FINISH)
    assert harness.build().current.verdict == "pass"
    assert len(model.generator.tasks) == 2


def test_an_agent_that_wraps_up_with_work_left_is_sent_back_once(harness, model):
    early = call("finish", notes="Mostly.", not_done=["The export"])
    model.generator.will(WRITE, early, early)
    assert harness.build().current.notes == "Mostly.\n\nNot done: The export"
    assert "- The export" in model.generator.results[-1]["content"]


@pytest.mark.parametrize("commands", [["false"], ["false", "ls nothing"]])
def test_going_in_circles_is_pointed_out_and_then_stops_with_a_reason(harness, model, commands):
    model.generator.will(*[call("shell", command=command) for command in commands * 6][:6])
    assert "keeps calling shell" in harness.build().reason
    assert "repeating yourself" in model.generator.requests[4]["messages"][-1]["content"]
