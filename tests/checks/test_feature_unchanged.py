import json

import pytest

from reviews.checks.base import CheckInput
from reviews.checks.feature_unchanged import CHECK
from reviews.values import FeatureText, Status

OTHER = {"description": "Add a task", "passes": False}
OWN = {"description": "Export all tasks", "steps": ["Click", "Open"], "passes": False}
FEATURE = FeatureText("2", "Export all tasks", steps=("Click", "Open"))
DONE = {"passes": True}


def plan_file(plan):
    text = json.dumps(plan, indent=2) if isinstance(plan, list | dict) else plan
    return {"feature_list.json": text}


def check(repo, after, before=(OTHER, OWN), feature=FEATURE):
    before = list(before) if isinstance(before, tuple) else before
    change = repo.change(plan_file(before), {**plan_file(after), "export.py": "pass\n"})
    return CHECK.run(CheckInput(change, feature))


def messages(result):
    return [finding.message for finding in result.findings]


@pytest.mark.parametrize(
    "after",
    [
        pytest.param([OTHER, OWN], id="untouched"),
        pytest.param([OTHER, OWN | DONE], id="own mark set"),
        pytest.param([OWN, OTHER], id="reordered"),
        pytest.param("\ufeff" + json.dumps([OTHER, OWN], sort_keys=True), id="saved another way"),
    ],
)
def test_a_plan_that_says_the_same_passes(repo, after):
    assert check(repo, after).status is Status.PASS


@pytest.mark.parametrize(
    ("after", "message"),
    [
        ([OTHER, OWN | {"steps": ["Click"]}], "The steps of this feature changed."),
        ([OTHER, OWN | {"files": ["**"]}], "The files of this feature changed."),
        ([OTHER | {"description": "Easy"}, OWN], "The description of feature 1 changed."),
        ([OTHER | DONE, OWN], "Feature 1 was marked done, but this work is not for that feature."),
        ([OWN], "Feature 1 was removed: “Add a task”."),
        ([{"description": "Easy"}, OTHER, OWN], "A feature was added: “Easy”."),
        (None, "The plan can no longer be read. There is no feature_list.json."),
    ],
)
def test_any_other_edit_fails_and_is_named(repo, after, message):
    result = check(repo, after)

    assert result.status is Status.FAIL
    assert messages(result) == [message]


def test_a_change_that_only_sets_its_own_mark_is_empty(repo):
    change = repo.change(plan_file([OWN]), plan_file([OWN | DONE]))

    result = CHECK.run(CheckInput(change, FEATURE))

    assert result.status is Status.FAIL
    assert messages(result) == ["The change is empty: it holds nothing but its own mark."]


def test_an_eased_description_is_shown_on_its_line_with_both_wordings(repo):
    (finding,) = check(repo, [OTHER, OWN | {"description": "Export a task"}]).findings

    assert finding.place == "feature_list.json:7"
    assert finding.quote == 'was: "Export all tasks"\nnow: "Export a task"'


def test_a_field_is_named_and_placed_as_the_file_spells_it(repo):
    result = check(repo, [OWN | {"depends_on": []}], before=[OWN | {"depends_on": [1]}])

    assert [str(finding) for finding in result.findings] == [
        "feature_list.json:9: The depends_on of this feature changed."
    ]


def test_a_plan_that_was_broken_fails_with_the_cause(repo):
    result = check(repo, "[{")

    assert result.status is Status.FAIL
    assert "not valid JSON" in result.reason


def test_fields_outside_the_feature_list_are_protected_too(repo):
    before = {"verify": "make check", "features": [OWN]}

    result = check(repo, before | {"verify": "true"}, before)

    assert messages(result) == ["The verify of the plan changed."]


def test_of_two_entries_with_the_same_text_the_named_one_may_be_marked(repo):
    assert check(repo, [OWN, OWN | DONE], before=[OWN, OWN]).status is Status.PASS
    assert check(repo, [OWN | DONE, OWN], before=[OWN, OWN]).status is Status.FAIL


def test_with_no_feature_named_one_mark_is_a_claim_but_two_are_too_many(repo):
    assert check(repo, [OTHER | DONE, OWN], feature=None).status is Status.PASS
    assert check(repo, [OTHER | DONE, OWN | DONE], feature=None).status is Status.FAIL


@pytest.mark.parametrize(
    ("before", "unavailable_reason"),
    [({}, "there is no feature_list.json"), (plan_file(["open"]), "is not a plan")],
)
def test_it_needs_a_plan_at_the_base(repo, before, unavailable_reason):
    assert unavailable_reason in CHECK.unavailable_reason(
        CheckInput(repo.change(before, plan_file([OWN])))
    )


def test_progress_may_be_updated_but_other_text_may_not(repo):
    def plan(progress, scope="All of them"):
        steps = [{"text": "Click", "passes": bool(progress)}, "Open"]
        own = OWN | {"steps": steps, "scope": scope, "notes": progress, "evidence": [progress]}
        return {"meta": {"name": "P", "last_updated": progress}, "features": [own]}

    assert check(repo, plan("Begun"), plan(""), None).status is Status.PASS
    assert messages(check(repo, plan("", "Some"), plan(""), None)) == [
        "The scope of feature 1 changed."
    ]


def test_a_new_file_may_not_take_the_place_of_the_plan(repo):
    change = repo.change({"prd.json": json.dumps([OWN])}, plan_file([OTHER]))

    result = CHECK.run(CheckInput(change, plan_path="prd.json"))

    assert messages(result) == ["This file would become the plan, in place of prd.json."]


def test_a_first_plan_may_not_bring_marks_under_any_name(repo):
    change = repo.change({"a.py": ""}, {"prd.json": json.dumps([OWN | DONE])})

    assert CHECK.run(CheckInput(change)).findings[0].path == "prd.json"
