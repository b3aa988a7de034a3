import json

from tests.support.harness import verdicts
from tests.support.sample import GOOD, PLAN, plan_with


def replan(harness, content):
    text = content if isinstance(content, str) else json.dumps(content)
    harness.repo.commit({"feature_list.json": text})
    harness.refresh()
    return list(harness.project.features.values_list("ident", "state"))


def test_a_removed_entry_closes_its_feature_until_it_is_back(harness):
    assert replan(harness, PLAN[:1]) == [("greet", "planned"), ("part", "closed")]
    assert replan(harness, PLAN) == [("greet", "planned"), ("part", "planned")]


def test_a_mark_that_is_already_there_means_done(harness):
    assert replan(harness, [{**PLAN[0], "passes": True}, PLAN[1]])[0] == ("greet", "merged")


def test_broken_json_is_named_and_closes_nothing(harness):
    assert replan(harness, '[{"id": "greet",]') == [("greet", "planned"), ("part", "planned")]
    assert "not valid JSON" in harness.project.plan_note
    assert "line 1" in harness.project.plan_note


def test_entries_without_ids_keep_their_numbers_when_they_move(harness):
    one, two, new = ({"description": text, "passes": False} for text in ("One", "Two", "New"))
    replan(harness, [one, two])
    replan(harness, [new, two, one])
    described = harness.project.features.filter(state="planned").values_list("ident", "description")
    assert list(described) == [("3", "New"), ("2", "Two"), ("1", "One")]
    harness.submit(GOOD, ident="1")
    harness.merge("1")
    marks = [entry["passes"] for entry in json.loads(harness.repo.show("feature_list.json"))]
    assert marks == [False, False, True]


def test_editing_a_features_text_has_its_round_evaluated_again(harness):
    feature = harness.submit(GOOD)
    harness.repo.commit(plan_with(0, files=["elsewhere.py"]))
    harness.refresh()
    harness.work()
    assert verdicts(feature) == ["fail"]
