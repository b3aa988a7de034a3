import json

import pytest

from reviews import limits
from reviews.agents.prompts import describe
from reviews.formats.plan import BrokenPlan, NotAPlan, parse_plan
from reviews.values import FeatureText


def plan_of(*entries):
    return parse_plan(json.dumps(entries).encode())


def test_a_bare_array_is_numbered_by_position(sample):
    plan = parse_plan(sample("feature-lists/bare-array.json"))

    assert plan.ids() == ["1", "2"]
    assert [entry.done for entry in plan.entries] == [True, False]
    assert plan.features()["2"] == FeatureText(
        "2",
        "Overdue tasks are marked in the warning colour",
        steps=("Add a task due yesterday", "See its date in the warning colour"),
    )


def test_a_wrapped_list_keeps_what_stands_beside_it(sample):
    plan = parse_plan(sample("feature-lists/wrapped.json"))

    first, second = plan.entries
    assert plan.header == {"project": "Réservations", "verify": "make check"}
    assert first.text == FeatureText(
        "FEAT-001",
        "An owner adds a bookable slot",
        title="Créer un créneau",
        files=("api/slots/**", "tests/slots/**"),
    )
    assert first.owner == "backend"
    assert (second.text.title, second.dependencies) == ("预约", ("FEAT-001",))


def test_a_list_with_statuses_and_other_names_for_its_fields(sample):
    plan = parse_plan(sample("feature-lists/status.json"))

    assert [(e.text.id, e.text.description, e.dependencies, e.done) for e in plan.entries] == [
        ("1", "Import prices from a file", (), True),
        ("2", "Round prices to the cent", ("1",), False),
        ("3", "Volume discounts", ("1", "2"), False),
    ]
    assert plan.entries[0].text.steps == ("Ten rows give ten prices",)


def test_a_file_of_the_same_name_that_holds_something_else_is_not_a_plan(sample):
    with pytest.raises(NotAPlan, match="holds no list of features"):
        parse_plan(sample("feature-lists/not-a-plan.json"))


@pytest.mark.parametrize("source", [b"null", b'"text"', b"{}", b'{"features": {"a": 1}}'])
def test_json_without_a_list_is_not_a_plan(source):
    with pytest.raises(NotAPlan):
        parse_plan(source)


def test_an_empty_list_is_a_plan_with_nothing_to_do():
    assert parse_plan(b'{"features": [ ]}').entries == ()


def test_keys_may_be_spelled_in_any_case_and_a_single_value_needs_no_list():
    (entry,) = plan_of({"Description": " A ", "Test Steps": "Look", "dependsOn": 7}).entries

    assert entry.text == FeatureText("", "A", steps=("Look",))
    assert entry.dependencies == ("7",)


@pytest.mark.parametrize(
    ("mark", "done"),
    [
        ({"passes": "True"}, True),
        ({"passes": 1}, True),
        ({"passes": "yes"}, True),
        ({"status": "Completed"}, True),
        ({"passes": "false"}, False),
        ({"passes": 0}, False),
        ({"passes": None}, False),
        ({"passes": False, "status": "done"}, False),
        ({"status": 1}, False),
        ({}, False),
    ],
    ids=str,
)
def test_marks_are_read_as_people_type_them(mark, done):
    assert plan_of({"description": "A", **mark}).entries[0].done is done


def test_numbers_and_spaces_from_a_spreadsheet_read_as_plain_ones():
    (entry,) = plan_of({"id": 2.0, "title": "Add\xa0a task", "depends_on": [1.0, 1.5]}).entries

    assert (entry.text, entry.dependencies) == (FeatureText("2", "Add a task"), ("1", "1.5"))


def test_text_that_a_database_would_refuse_is_made_storable():
    assert plan_of({"description": "a\0b\ud800"}).entries[0].text.description == "a␀b?"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b'[\n{"description": "A"}\n{}]', "not valid JSON.*line 3"),
        (b'[{"description": "A"},\n]', "not valid JSON.*comma"),
        (b"// Plan\n[]", "line 1 .* Remove the comment"),
        (b"```json\n[]\n```", "line 1 .* fence"),
        (b"\n", "The file is empty"),
        (b"[" * 100_000, "not valid JSON"),
        ('[{"description": "é"}]'.encode("cp1252"), "not saved as UTF-8"),
        (b"[" * 60 + b"]" * 60, "nested more than 50 levels"),
        (b'[{"description": "A"},\n{"passes": false}]', "line 2 .* has no description"),
        (b'[{"description": "A"},\n\n"B"]', "line 3 .* has no description"),
        (b'[{"id": 1, "title": "A"},\n{"id": "1", "title": "B"}]', "“1” twice, on lines 1 and 2"),
        (b'[{"title": "A", "id": "%s"}]' % (b"x" * 201), "id on line 1 .* over 200 characters"),
        (b"[" + b" " * limits.PLAN_BYTES + b"]", "larger than 5 MB"),
        (json.dumps([{"title": "A"}] * 5001).encode(), "more than 5,000 features"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_plan_is_refused_with_the_cause(source, message):
    with pytest.raises(BrokenPlan, match=message):
        parse_plan(source)


A, B = {"title": "A", "passes": True}, {"title": "B", "passes": False}


@pytest.mark.parametrize(
    "top",
    [
        {"userStories": [A, B]},
        {"prd": {"stories": [A, B]}},
        {"features": ["fast", "small"], "user_stories": [A, B]},
        {"features": [{"name": "An overview"}], "tasks": [A, B]},
        {"milestones": [{"name": "M", "status": "done"}], "stories": [A, B]},
        {"phases": [{"name": "1", "status": "done", "tasks": [A]}, {"name": "2", "tasks": [B]}]},
        [{"category": "x", "features": [A]}, {"category": "y", "features": [B]}],
        {"features": {"login": [A], "search": [B]}},
        {"features": {"a": A, "b": B}},
        {"a": A, "b": B},
        {"Funktionen": [A, B]},
        [A | {"tasks": [{"title": "A part", "done": True}]}, B],
    ],
    ids=json.dumps,
)
def test_the_list_is_found_under_other_names_and_in_groups(top):
    plan = parse_plan(json.dumps(top).encode())

    assert [(e.text.description, e.done) for e in plan.entries] == [("A", True), ("B", False)]


def test_a_list_of_other_things_is_no_plan_because_one_of_them_has_a_status():
    with pytest.raises(NotAPlan):
        parse_plan(b'{"packages": [{"name": "a", "status": "done"}, {"name": "b"}]}')


def test_steps_are_gathered_from_every_field_that_holds_some():
    checked = {"text": "Second", "passes": True, "lastRun": "Monday"}
    entry = {"title": "A", "verification": "Third", "doneWhen": [{"do": "Go", "see": "It"}]}

    (read,) = plan_of(entry | {"steps": ["First"], "acceptanceCriteria": [checked]}).entries

    assert read.text.steps == ("First", "Second", "Third", "do: Go; see: It")


def test_other_text_is_passed_on_but_evidence_is_not():
    entry = {"name": "A", "user_visible_behavior": "It shows", "limits": ["One", "Two"]}
    more = {"expected": {"completed": True}, "notes": "Mind the cache", "evidence": "It ran"}

    text = describe(plan_of(entry | more).entries[0].text)

    assert "user_visible_behavior: It shows" in text
    assert "limits:\n- One\n- Two" in text
    assert "expected: completed: true" in text
    assert "notes: Mind the cache" in text
    assert "It ran" not in text


def test_a_features_key_changes_with_its_details_and_not_with_its_progress():
    entry = {"id": "a", "description": "A", "steps": ["Look"]}
    progress = {"notes": "Begun", "evidence": ["a.log"], "updatedAt": "Monday", "priority": 2}

    plain, begun, detailed = (
        plan_of(entry | more).entries[0].text for more in ({}, progress, {"scope": "No export"})
    )

    assert plain.key == "8817674f5f15d35d"  # Release 0.1.0 stored contracts under this key.
    assert begun == plain
    assert begun.key == plain.key
    assert detailed.key != plain.key
