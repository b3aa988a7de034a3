import json

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.formats.plan import parse_plan
from reviews.formats.plan_writing import Planned, with_features
from reviews.workflow import planning
from reviews.workspace.files import remove_tree
from tests.support.harness import Harness
from tests.support.model import call, plan
from tests.support.repo import Repo


def drafted(harness, model, *replies, **plan_request):
    model.planner.will(*replies)
    planning.request(harness.project, harness.user, "A shop", **plan_request)
    harness.work()
    return harness.project.drafts.last()


def approved(harness, draft):
    planning.approve(draft, draft.revision, harness.user)
    harness.work(until="build")


def fields(page):
    form = page.context["form"]
    parts = (form.features.management_form, *form.features, form.rest)
    return {f.html_name: f.value() for part in parts for f in part if f.value() is not None}


def test_nothing_happens_until_approval_and_then_the_list_only_grows(harness, model):
    tip, before = harness.repo.tip(), harness.repo.show("feature_list.json")
    reads, good = call("read", path="app.py"), plan("cart greet", spec="# Shop", start="serve")
    draft = drafted(harness, model, reads, plan("greet", "pay cart"), good, stack="Flask")
    read, refused = (result["content"] for result in model.planner.results)
    assert ("NAME" in read, "already in use" in refused, "before it" in refused) == (True,) * 3
    assert (harness.repo.tip(), harness.project.start_command) == (tip, "")
    approved(harness, draft)
    assert harness.repo.show("feature_list.json").startswith(before.removesuffix("\n]"))
    assert (harness.repo.show("SPEC.md"), harness.project.start_command) == ("# Shop", "serve")
    assert list(harness.project.runs.get().features.values_list("ident", flat=True)) == ["cart"]
    with pytest.raises(Problem, match="has been approved"):
        approved(harness, draft)


def test_a_plan_goes_into_the_file_that_the_project_names(harness, model):
    harness.configure(plan_file="docs/plan.json")

    approved(harness, drafted(harness, model, plan("cart")))

    assert parse_plan(harness.repo.show("docs/plan.json").encode()).ids() == ["cart"]


def test_a_person_edits_reorders_assigns_and_asks_for_a_revision(harness, model, client):
    client.force_login(harness.user)
    url = drafted(harness, model, plan("a", "b", "c b")).get_absolute_url()
    moved = client.post(url, {**fields(client.get(url)), "step": "up 2"})
    assertContains(client.post(url, fields(moved)), "does not come before it", status_code=422)
    stale = {**fields(client.get(url)), "form-0-owner": "Ada", "form-1-title": "Mine"}
    model.planner.will(plan("a", "d"))
    client.post(url, {**stale, "then": "revise", "request": "Fewer, please"})
    harness.work()
    assert all(words in model.planner.tasks[1] for words in ("Mine", "Fewer, please"))
    assertContains(client.post(url, {**stale, "then": "approve"}), "has changed", status_code=422)
    client.post(url, {**fields(client.get(url)), "then": "approve"})
    harness.work(until="build")
    assert harness.states() == "planned planned planned building"


def test_the_page_shows_where_the_budget_runs_out(harness, model, client):
    client.force_login(harness.user)
    harness.configure(budget=1, generator_model="a-dear-one")
    url = drafted(harness, model, plan("a", "b", "c")).get_absolute_url()
    assertNotContains(page := client.get(url), "likely to run out")
    rows = client.post(url, {**fields(page), "budget": "2", "step": "redraw"}).context["rows"]
    assert [(row.dollars, row.is_first_past_budget) for row in rows] == [(1, 0), (2, 1), (3, 0)]


def test_a_failing_feature_is_split_and_what_needed_it_needs_the_parts(harness, model):
    harness.plan(big="", after="big")
    feature = harness.build("echo BROKEN > a.py", "big")
    model.planner.will(plan("one", "two one"))
    draft = planning.request_split(feature, harness.user)
    harness.work()
    assert "Round 1: fail" in model.planner.tasks[0]
    approved(harness, harness.project.drafts.get(pk=draft.pk))
    assert list(harness.marks()) == ["one", "two", "after"]
    assert (harness.feature("big").state, harness.feature("after").dependencies) == (
        "closed",
        ["one", "two"],
    )


@pytest.mark.parametrize("flags", [[], ["--bare"]])
def test_the_plan_is_an_empty_repository_s_first_commit(tmp_path, transactional_db, model, flags):
    repo = Repo(tmp_path / "new")
    if flags:
        remove_tree(repo.path / ".git")
        repo.git("init", "--quiet", "--initial-branch=main", *flags)
    harness = Harness(repo, files=None)
    approved(harness, drafted(harness, model, plan("scaffold", spec="# Shop")))
    assert repo.git("log", "--format=%s", "main") == "Plan: A shop"
    assert (repo.path / "SPEC.md").exists() == (not flags)


def test_features_are_added_in_the_file_s_own_shape():
    source = '\ufeff{"tasks": [\r\n\t{"name": "Old"}\r\n], "x": 1}'.encode()
    written = with_features(parse_plan(source), [Planned("new", "Né", "New")], None, "")
    assert written.startswith(source[:-12])
    assert b"\n" not in written.replace(b"\r\n", b"")
    assert json.loads(written)["tasks"][1]["title"] == "Né"


def split(harness, model, ident, *parts):
    model.planner.will(plan(*parts))
    draft = planning.request_split(harness.feature(ident), harness.user)
    harness.work()
    return harness.project.drafts.get(pk=draft.pk)


@pytest.mark.parametrize("needs", ["a", ""])
def test_the_parts_take_a_split_feature_s_place_in_its_stack_and_its_run(harness, model, needs):
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(generator_command="touch $HARNESS_FEATURE.txt")
    harness.plan(a="", big=needs, after=needs and "big")
    run = harness.run()
    approved(harness, split(harness, model, "big", "one", "two one"))
    harness.work()
    one, after = harness.feature("one"), harness.feature("after").current
    assert (one.run, one.current.parents) == (run, [[harness.feature("a").pk, 1]])
    assert ([one.pk, 1] in after.parents) == bool(needs)


def test_a_feature_that_was_merged_meanwhile_is_not_split(harness, model):
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.build("touch a")
    draft = split(harness, model, "greet", "one")
    harness.merge()
    approved(harness, draft)
    assert harness.marks() == {"greet": True, "part": False}


def test_a_scaffold_may_bring_the_script_that_the_test_command_names(repo, transactional_db):
    harness = Harness(repo, files={"README.md": "Nothing yet"})
    harness.configure(test_command="sh test.sh")
    assert harness.submit({"test.sh": "true"}).current.verdict == "pass"
