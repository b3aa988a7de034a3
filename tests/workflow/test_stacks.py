"""A run that does not wait for people: what builds on what, and the order of merges."""

import pytest

from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.workflow import decide, features, repository, revert, runs
from reviews.workspace.files import remove_tree
from tests.support.harness import paths, verdicts

# Each feature's file lists the files that it was built on.
LISTS = "echo $HARNESS_ROUND *.txt > $HARNESS_FEATURE.txt"


@pytest.fixture(autouse=True)
def generator(harness):
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(generator_command=LISTS)


def fails(ident):
    return f"{LISTS}; test $HARNESS_FEATURE != {ident} || echo BROKEN $HARNESS_ROUND > bad.py"


def rework(harness, ident, command):
    harness.configure(generator_command=command)
    feature = harness.feature(ident)
    decide.request_changes(feature, feature.current.number, harness.user, "Again")
    harness.work()


def merge_all(harness):
    waiting = harness.project.features.filter(state="in_review").reverse()
    decide.approve_stack(harness.project, [(f.pk, f.current.number) for f in waiting], harness.user)
    harness.work()


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_list_with_no_dependencies_is_one_stack_that_lands_in_order(harness, method):
    harness.configure(merge_method=method)
    harness.plan(a="", b="", c="")
    assert harness.run().status == "finished"
    assert paths(harness.feature("c").current) == ["c.txt"]
    remove_tree(repository.cache_folder(harness.project))
    merge_all(harness)
    subjects = harness.repo.git("log", "--first-parent", "-3", "--format=%s").split("\n")
    assert [subject[-1] for subject in subjects] == ["c", "b", "a"]
    assert (harness.repo.show("c.txt"), all(harness.marks().values())) == ("1 a.txt b.txt", True)


def test_independent_features_build_side_by_side_up_to_the_limit_and_are_combined(harness):
    harness.plan(a="", b="", c="", top="a b")
    runs.build_all(harness.project)
    assert harness.states() == "building building planned planned"
    harness.work()
    assert paths(harness.feature("top").current) == ["top.txt"]
    merge_all(harness)
    assert harness.repo.show("top.txt") == "1 a.txt b.txt"


def test_a_dependency_that_was_merged_meanwhile_is_part_of_the_base(harness):
    harness.plan(a="", b="", top="a b")
    harness.build(ident="b")
    harness.build(ident="a")
    harness.merge("a")
    harness.build(ident="top")
    merge_all(harness)
    assert harness.repo.show("top.txt") == "1 a.txt b.txt"


def test_a_failure_holds_up_only_those_that_declare_it_until_it_is_mended(harness):
    harness.configure(generator_command=fails("a"), max_rounds=1)
    harness.plan(a="", b="a", c="")
    assert (harness.run().status, harness.states()) == ("finished", "in_review planned in_review")
    rework(harness, "a", "rm -f bad.py; touch $HARNESS_FEATURE.py")
    assert harness.states() == "in_review in_review in_review"


def test_in_a_list_with_no_dependencies_a_failure_is_passed_over(harness):
    harness.configure(generator_command=fails("b"), max_rounds=1)
    harness.plan(a="", b="", c="")
    harness.run()
    assert harness.feature("c").current.parents == [[harness.feature("a").pk, 1]]


def test_a_person_s_feature_is_left_to_them_and_built_on_once_they_submit_it(harness):
    harness.plan(a="", b="a")
    harness.project.features.filter(ident="a").update(owner="Ada")
    runs.build_all(harness.project)
    assert harness.states() == "planned planned"
    harness.submit({"a.txt": ""}, "a")
    assert harness.states() == "in_review in_review"


def test_a_change_low_in_the_stack_moves_those_above_and_keeps_their_approval(harness):
    harness.plan(a="", b="a", c="a b")
    harness.run()
    assert harness.merge("b").state == "approved"
    rework(harness, "a", "echo better > a.txt")
    assert [r.maker for r in harness.feature("c").rounds.all()] == ["command", "move"]
    assert (harness.states(), paths(harness.feature("c").current)) == (
        "in_review approved in_review",
        ["c.txt"],
    )
    harness.merge("a")
    assert (harness.states(), harness.repo.show("a.txt")) == ("merged merged in_review", "better")


def test_the_generator_resolves_a_conflict_of_a_move_and_the_approval_lapses(harness):
    harness.configure(generator_command="echo $HARNESS_FEATURE > shared")
    harness.plan(a="", b="a")
    harness.run()
    harness.approve("b")
    rework(harness, "a", "grep -c conflicts > shared; true")
    assert (harness.states(), verdicts(harness.feature("b"))) == (
        "in_review in_review",
        ["pass"] * 2,
    )
    merge_all(harness)
    assert harness.repo.show("shared") == "1"


def test_work_is_moved_off_a_feature_that_is_closed(harness):
    harness.plan(a="", b="", c="")
    harness.run()
    features.close(harness.feature("b"))
    harness.work()
    merge_all(harness)
    assert sorted(path.name for path in harness.repo.path.glob("*.txt")) == ["a.txt", "c.txt"]


def test_a_branch_started_from_its_dependency_shows_only_its_own_part(harness):
    harness.plan(a="", b="a")
    harness.submit({"a.txt": ""}, "a")
    harness.repo.git("branch", "b", "a")
    assert paths(harness.submit({"b.txt": ""}, "b").current) == ["b.txt"]
    assert harness.merge("b").state == "approved"


def test_a_stack_with_a_round_that_was_not_seen_merges_nothing(harness):
    harness.plan(a="", b="a")
    harness.run()
    seen = [(harness.feature("a").pk, 1), (harness.feature("b").pk, 2)]
    with pytest.raises(Problem, match="Nothing was merged, because of b"):
        decide.approve_stack(harness.project, seen, harness.user)
    assert harness.states() == "in_review in_review"


def test_progress_md_gains_a_line_for_each_merge_and_revert(harness):
    harness.repo.commit({"progress.md": b"# Done\r\n"})
    harness.configure(generator_command=f"{LISTS}; echo own $HARNESS_FEATURE >> progress.md")
    harness.plan(a="", b="a")
    harness.run()
    merge_all(harness)
    revert.request(harness.feature("b"), 1, harness.user, "Too soon")
    harness.work()
    text = (harness.repo.path / "progress.md").read_bytes()
    assert b"Build a (a, round 1, pass)\r\n" in text
    assert text.endswith(b"Reverted b: Too soon\r\n")
