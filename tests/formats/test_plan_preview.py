import json

from reviews.formats.plan import parse_plan
from reviews.formats.plan_preview import preview


def test_every_field_is_shown_with_what_it_became_or_why_it_was_left_out():
    first = {"id": 1, "title": "A", "verification": ["Look"], "status": "passing", "evidence": "x"}
    second = {"id": 2, "title": "B", "deps": [1, 9], "status": "parked", "testCommand": "make"}
    top = {"verify": "make check", "bugs": [{"title": "C"}], "stories": [first, second]}

    shown = preview(parse_plan(json.dumps(top).encode(), "prd.json"))

    assert shown.summary == (
        "prd.json has 2 features under “stories”, with 1 step. Marked as done: 1. Without steps: 1."
    )
    used, left_out = ({p.name: p.outcome for p in ps} for ps in (shown.used, shown.left_out))
    assert used.keys() == {"id", "title", "verification", "status", "deps", "testCommand"}
    assert used["status"] == "The done mark. Done: passing (1). Not done: parked (1)"
    assert used["deps"] == "Dependencies. Not in this file: 9"
    assert "does not run it" in used["testCommand"]
    assert left_out.keys() == {"evidence", "verify", "bugs"}
    assert "never run" in left_out["verify"]
    assert "another list" in left_out["bugs"]
