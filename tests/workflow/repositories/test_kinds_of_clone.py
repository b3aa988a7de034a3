"""Partial and shallow clones, hosts, refs that are no branch, and one folder of a monorepo."""

from uuid import uuid4

import pytest

from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.git.origin import Origin
from reviews.workflow import runner
from reviews.workflow.jobs.arguments import SubmitJob
from tests.support.git_server import PASSWORD
from tests.support.harness import statuses
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

BOTH = "--filter=blob:none --depth=1"


def cloned(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git(
        "clone", "--quiet", *options, f"file://{repo.path}", place := repo.path.with_name("copy")
    )
    return Repo(place)


@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1", BOTH])
def test_a_project_can_be_a_clone_that_lacks_old_objects(harness, option):
    for version in "123":
        harness.repo.commit({"version": version})
    upstream, harness.repo = harness.repo, cloned(harness.repo, *option.split())
    harness.configure(repository=str(harness.repo.path), tip="", key=uuid4().hex)
    if option != "--filter=tree:0":  # Nothing that is needed is missing.
        upstream.path.rename(upstream.path.with_name("gone"))
    assert harness.submit({"version": "4"}).current.verdict == "pass"
    harness.repo.commit({"other": ""})
    assert harness.merge().state == "merged"
    assert harness.repo.show("version") == "4"


def test_a_clone_that_is_deepened_later_is_followed(harness):
    older = harness.repo.commit({"version": "1"})
    harness.repo.commit({"version": "2"})
    harness.repo = cloned(harness.repo, "--depth=1")
    harness.configure(repository=str(harness.repo.path), tip="", key=uuid4().hex)
    harness.refresh()
    harness.repo.git("fetch", "--unshallow")
    harness.repo.git("branch", "greet", older)
    assert harness.submit({"a": ""}).current.base == older


@pytest.mark.parametrize("option", ["--filter=blob:none", "--depth=1", BOTH])
def test_evaluate_gets_what_a_checkout_of_ci_lacks_without_changing_its_history(
    repo, tmp_path, option
):
    start = repo.commit({"a": "old"})
    repo.branch("topic", {"a": "new"})
    repo.commit({"b": ""})
    copy = cloned(repo, *option.split(), "--no-single-branch", "--branch=topic")
    before = copy.git("log", "--all", "--oneline")
    with Clone.create(tmp_path / "lent") as clone:
        base, head = Origin(str(copy.path)).lend(clone, "origin/main", "HEAD")
        assert clone.merge_base(base, head) == start
        assert b"-old" in Change(clone, start, head).patch()
        assert clone.read(base, "a") == b"old"
    assert copy.git("log", "--all", "--oneline") == before


@pytest.mark.parametrize("is_hosted", [False, True])
def test_any_ref_or_commit_can_be_submitted(harness, host, is_hosted):
    heads = [harness.repo.branch(name, {name: ""}) for name in "ab"]
    for number, (name, head) in enumerate(zip("ab", heads, strict=True)):
        harness.repo.git("update-ref", f"refs/pull/{number}/head", head)
        harness.repo.git("branch", "-D", name)
    if is_hosted:
        host.move_there()
    for name, head in zip(("refs/pull/0/head", heads[1]), heads, strict=True):
        runner.run_here(SubmitJob(name), harness.project)
        assert harness.feature(name).current.head == head
    with pytest.raises(Problem, match="has no branch or commit “main:refs/heads/x”"):
        runner.run_here(SubmitJob("main:refs/heads/x"), harness.project)


def test_a_urls_password_is_on_no_command_line(harness, host):
    host.move_there()
    harness.build("touch a")
    assert harness.merge().state == "merged"
    assert any("remote-http" in line for line in host.command_lines)
    assert not any(PASSWORD[2:] in line for line in host.command_lines)


def test_a_project_can_be_one_folder_of_a_monorepo(harness):
    harness.repo.commit({"web/package.json": '{"scripts": {"test": "x"}}', "api/a.py": ""})
    assert Origin.parse(f"{harness.repo.path}/web").with_folder() == (harness.project.origin, "web")
    harness.configure(folder="web", test_command="test -f package.json")
    harness.use_rubric(READY_MADE["unit-tests"], READY_MADE["scope"])
    assert harness.submit({"web/a.js": ""}, "inside").current.verdict == "pass"
    assert [proposal.toolchain for proposal in harness.project.proposed] == ["npm"]
    both = harness.submit({"web/a.js": "", "api/a.py": "1"}, "both")
    assert statuses(both) == {"unit-tests": "pass", "scope": "pending"}
    with pytest.raises(Problem, match="changes nothing in web"):
        harness.submit({"api/a.py": "2"}, "outside")


def test_a_folders_plan_is_its_own_and_is_marked_there(harness):
    entry = '[{"id": "cart", "description": "A cart", "files": ["src/**"], "passes": false}]'
    harness.repo.commit({"web/feature_list.json": entry})
    harness.configure(folder="web", test_command="true")
    harness.use_rubric(*map(READY_MADE.get, ("feature-unchanged", "unit-tests", "scope")))
    harness.refresh()
    harness.submit({"web/src/cart.js": ""}, "cart")
    assert harness.merge("cart").state == "merged"
    assert harness.repo.show("web/feature_list.json") == entry.replace("false", "true")


def test_a_round_still_lands_after_a_shallow_checkout_is_refreshed(harness):
    upstream, harness.repo = harness.repo, cloned(harness.repo, "--depth=1")
    harness.configure(repository=str(harness.repo.path), tip="", key=uuid4().hex)
    harness.submit({"a": "mine"})
    for version in "12":
        upstream.commit({"version": version})
    harness.repo.git("fetch", "--depth=1")
    harness.repo.git("reset", "--hard", "origin/main")
    assert harness.merge().state == "merged"
    assert (harness.repo.show("a"), harness.repo.show("version")) == ("mine", "2")


def test_a_mistyped_folder_is_named_and_closes_no_feature(harness):
    before = harness.states()
    harness.configure(folder="nope")
    harness.refresh()
    harness.project.refresh_from_db()
    assert "has no folder nope" in harness.project.plan_note
    assert harness.states() == before
