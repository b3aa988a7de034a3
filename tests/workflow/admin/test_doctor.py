import json

from reviews.workflow.admin import doctor
from tests.support.model import Reply, call

ROLES = ("planner", "generator", "judge")


def models_examined():
    return {each.subject: each for each in doctor.examine() if each.subject in (*ROLES, "price")}


def test_each_role_is_tried_with_its_own_tools_and_settings_for_two_turns(harness, model):
    harness.configure(judge_effort="low", generator_reply_tokens=50_000)
    model.gaps.append((lambda r: '"strict"' in json.dumps(r), Reply("strict: no", status=400)))
    for role in ROLES:
        getattr(model, role).will(call("read", path="README.md"), Reply("OK"))
    found = models_examined()
    assert [found[role].fix for role in ROLES] == ["", "", ""]
    assert "does not take strict tools" in found["judge"].found
    second = model.generator.requests[1]
    assert [block["type"] for block in second["messages"][1]["content"]] == ["thinking", "tool_use"]
    assert second["max_tokens"] == 50_000
    assert model.judge.requests[1]["output_config"] == {"effort": "low"}


def test_a_second_turn_that_fails_and_a_model_that_calls_no_tool_are_faults(harness, model):
    harness.configure(generator_command="a-program", planner_model="a-new-model")
    model.planner.will(Reply("Hello"))
    model.judge.will(call("read", path="README.md"), Reply("Bad signature", status=400))
    found = models_examined()
    assert found["planner"].found == "a-new-model answered, but did not call a tool."
    assert "Bad signature" in found["judge"].found
    assert "HARNESSWEB_PRICES=a-new-model=" in found["price"].fix
    assert "generator" not in found
