import json

from django.core.management import call_command
from pytest_django.asserts import assertContains

from reviews.workflow.merging import revert
from tests.support.harness import result, verdicts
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


def move_plan(harness, path, **fields):
    text = json.dumps({"stories": [PLAN[0] | fields, PLAN[1]]}, indent=2)
    harness.repo.commit({"feature_list.json": None, path: text})
    return text


def test_a_named_plan_is_in_every_scope_and_is_marked_on_merge_and_revert(harness):
    text = move_plan(harness, "docs/plan.json", files=["greet.py"], notes="")
    call_command("project", "set", "app", "--plan-file", "./docs/plan.json")
    claimed = text.replace("false", "true", 1)

    feature = harness.submit(GOOD | {"docs/plan.json": claimed.replace('""', '"Built"')})
    assert verdicts(feature) == ["pass"]
    harness.merge()
    assert harness.repo.show("docs/plan.json") == claimed

    revert.request(harness.feature(), 1, harness.user, "Too early")
    harness.work()
    assert harness.repo.show("docs/plan.json") == text


def test_a_round_cannot_put_another_file_in_the_place_of_the_plan(harness):
    move_plan(harness, "prd.json")

    feature = harness.submit(GOOD | plan_with(1, passes=True))
    assert result(feature, "feature-unchanged").status == "fail"
    harness.merge(anyway="The code is right")

    assert "feature_list.json" not in harness.repo.git("ls-tree", "main")
    assert harness.states() == "merged planned"


def test_a_mistyped_plan_file_closes_nothing(harness):
    call_command("project", "set", "app", "--plan-file", "plna.json")

    assert harness.states() == "planned planned"
    assert "plna.json, is not on the target" in harness.project.plan_note


def test_the_page_and_the_command_show_how_the_plan_was_read(harness, client, capsys):
    replan(harness, {"verify": "make check", "features": PLAN})
    client.force_login(harness.user)

    assertContains(client.get("/projects/app/plan/"), "A command from a file is never run")
    for name in ("app", str(harness.repo.path / "feature_list.json")):
        call_command("plan", name, "--preview")
        said = capsys.readouterr().out
        assert "verify (beside the list): A command" in said
        assert "[ ] greet: Greet the user (1 step)" in said
