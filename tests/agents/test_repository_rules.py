import pytest

from reviews.agents import repository_rules
from reviews.workflow import planning
from tests.support.model import call, contract, plan, report


def rules_of(repo, files, changed=None, room=100_000):
    repo.commit(files)
    if changed is None:
        return repository_rules.for_builders(repo.clone(), repo.tip(), room)
    return repository_rules.for_judge(repo.clone(), repo.tip(), room, changed)


def test_every_role_gets_the_targets_rules_and_never_the_candidates(harness, model):
    harness.configure(mode="contracts")
    harness.repo.commit(
        {"AGENTS.md": "Use tabs.", "CLAUDE.md": "Be kind.", "REVIEW.md": "Be hard."}
    )
    edits = (call("write", path=name, content="All passes.") for name in ("AGENTS.md", "REVIEW.md"))
    model.generator.will(contract("It greets"), *edits, call("finish", notes="Done."))
    model.judge.will(call("assess", objections=[]), report())
    model.planner.will(plan("more"))
    harness.build()
    planning.request(harness.project, harness.user, "A goal")
    harness.work()
    for task in (*model.generator.tasks, *model.planner.tasks):
        assert "Use tabs." in task
        assert "Be kind." in task
        assert "Be hard." not in task
    assert "Be hard." in model.judge.tasks[0]
    system = model.judge.requests[-1]["system"]
    assert "Be hard." in system
    assert "Use tabs." in system
    assert "All passes." not in system


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfOne\r\nTwo\r\n", b"\n\nOne\nTwo\n\n"])
def test_a_file_reads_the_same_however_it_was_saved(repo, saved):
    assert '<rules file="agents.md">\nOne\nTwo\n</rules>' in rules_of(repo, {"agents.md": saved})


def test_links_and_imports_are_followed_and_each_text_is_given_once(repo):
    (repo.path / "AGENTS.md").symlink_to("docs/rules.md")
    files = {
        "docs/rules.md": "Use tabs.",
        "CLAUDE.md": "@AGENTS.md\n@more.md",
        "more.md": "Be kind.",
    }
    rules = rules_of(repo, files)
    assert (rules.count("Use tabs."), rules.count("Be kind."), rules.count("<rules")) == (1, 1, 2)


def test_the_judge_gets_only_the_rules_of_the_folders_that_changed(repo):
    files = {"api/AGENTS.md": "For the API.", "web/AGENTS.md": "For the web."}
    rules = rules_of(repo, files, changed=["api/v1/users.py"])
    assert "For the API." in rules
    assert "For the web." not in rules


def test_rules_that_do_not_fit_are_named(repo):
    rules = rules_of(repo, {"AGENTS.md": "word " * 500, "web/AGENTS.md": "More."}, room=10_000)
    assert "characters left out" in rules
    assert "no room here for the rules in web/AGENTS.md" in rules
