"""A run that does not wait for people: what builds on what, and the order of merges."""

import pytest

from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.workflow import decide, runner
from reviews.workflow.features import edit, runs
from reviews.workflow.jobs import clones
from reviews.workflow.merging import revert
from reviews.workflow.state.seen import Seen
from reviews.workspace.files import remove_tree
from tests.support.harness import paths, verdicts

PLAN = "feature_list.json"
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
    harness.resolve_flags(ident)


def merge_all(harness):
    waiting = harness.project.features.filter(state="in_review").reverse()
    decide.merge_stack(harness.project, [(f.pk, Seen.of(f)) for f in waiting], harness.user)
    harness.work()


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_list_with_no_dependencies_is_one_stack_that_lands_in_order(harness, method):
    harness.configure(merge_method=method)
    harness.plan(a="", b="", c="")
    assert harness.run().status == "finished"
    assert paths(harness.feature("c").current) == ["c.txt"]
    remove_tree(clones.cache_folder(harness.project))
    merge_all(harness)
    subjects = harness.repo.git("log", "--first-parent", "-3", "--format=%s").split("\n")
    assert [subject[-1] for subject in subjects] == ["c", "b", "a"]
    assert (harness.repo.show("c.txt"), all(harness.marks().values())) == ("1 a.txt b.txt", True)


def test_independent_features_build_side_by_side_up_to_the_limit_and_are_combined(harness):
    harness.plan(a="", b="", c="", top="a b")
    runs.build_all(harness.project, harness.user)
    assert harness.states() == "building building queued queued"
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
    assert (harness.run().status, harness.states()) == ("finished", "in_review queued in_review")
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
    runs.build_all(harness.project, harness.user)
    assert harness.states() == "planned queued"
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
    edit.close(harness.feature("b"), harness.user)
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
    seen = [(feature.pk, Seen.of(feature)) for feature in map(harness.feature, "ab")]
    harness.build(ident="b")
    with pytest.raises(Problem, match="Nothing was merged, because of b"):
        decide.merge_stack(harness.project, seen, harness.user)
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


@pytest.mark.parametrize("what", ["withdrawn", "reworded"])
def test_an_approval_does_not_survive_a_move_if(harness, what):
    harness.plan(a="", b="a")
    harness.run()
    harness.approve("b")
    decide.request_changes(harness.feature("a"), 1, harness.user, "Again")
    harness.work(until="move")
    if what == "withdrawn":
        decide.withdraw(harness.feature("b"), 1, harness.user)
    else:
        harness.repo.commit({PLAN: harness.repo.show(PLAN).replace("Build b", "Build more")})
    harness.work()
    assert harness.states() == "in_review in_review"


@pytest.mark.parametrize("last", [{"top": "a b"}, {"c": "a"}])
def test_features_built_side_by_side_that_conflict_are_put_one_on_the_other(harness, last):
    resolves = "grep -q conflicts && echo both > routes || echo $HARNESS_FEATURE >> routes"
    harness.configure(
        generator_command=f"case $HARNESS_FEATURE in a|b) {resolves};; *) {LISTS};; esac"
    )
    harness.repo.commit({"SPEC.md": "For the final review"})
    harness.plan(a="", b="", **last)
    assert harness.run().review.verdict == "pass"
    merge_all(harness)
    assert (harness.states(), harness.repo.show("routes")) == ("merged merged merged", "both")


def test_two_closed_features_make_way_for_what_is_beneath_them(harness):
    harness.plan(a="", b="", c="", d="")
    harness.run()
    harness.plan(a="", d="")
    harness.work()
    assert harness.feature("d").current.parents == [[harness.feature("a").pk, 1]]


def test_a_cycle_is_built_in_the_list_s_order(harness):
    harness.plan(a="b", b="a")
    harness.run()
    merge_all(harness)
    assert harness.repo.show("b.txt") == "1 a.txt"


def test_a_closed_dependency_holds_a_feature_up_until_a_person_asks_for_it(harness):
    harness.plan(a="", b="a")
    edit.close(harness.feature("a"), harness.user)
    assert harness.run().reason == "Not built, because what they depend on is not ready: b."
    assert harness.build(ident="b").state == "in_review"


def test_what_mends_the_whole_app_starts_from_all_that_was_reviewed(harness):
    harness.repo.commit(
        {"SPEC.md": "An app", "check.sh": "test ! -e a.txt -o ! -e b.txt -o -e make*"}
    )
    harness.plan(a="", b="", c="a")
    harness.project.features.filter(ident="c").update(owner="Ada")
    runs.build_all(harness.project, harness.user)
    harness.work(until="final")
    harness.approve("a")
    runner.run(harness.feature("a").job_id)
    harness.work()
    fix = harness.project.features.get(source="review").current
    assert "a.txt b.txt" in clones.open_clone(harness.project).git("show", fix.head).text


def test_a_branch_that_fails_without_its_dependency_is_tried_on_it(harness):
    harness.repo.commit({"check.sh": "test -e a.txt"})
    harness.plan(a="", b="a")
    harness.build(ident="a")
    assert verdicts(harness.submit({"b.txt": ""}, "b")) == ["fail", "pass"]


def test_an_approval_lapses_when_a_dependency_is_closed(harness):
    harness.plan(a="", b="a")
    harness.run()
    harness.approve("b")
    edit.close(harness.feature("a"), harness.user)
    harness.work()
    assert harness.states() == "closed in_review"


def test_the_final_review_needs_work_that_passed_and_goes_out_of_date(harness):
    harness.repo.commit({"SPEC.md": "An app"})
    harness.configure(generator_command=fails("a"), max_rounds=1)
    harness.plan(a="")
    run = harness.run()
    assert run.review is None
    rework(harness, "a", "rm bad.py")
    runs.review_again(run, harness.user)
    harness.work()
    run.refresh_from_db()
    assert (run.status, run.review.verdict, run.review_is_stale) == ("finished", "pass", False)
    rework(harness, "a", "touch more")
    assert run.review_is_stale


def test_a_new_run_takes_up_what_was_stopped(harness):
    harness.plan(a="", b="a")
    runs.stop_run(runs.build_all(harness.project, harness.user), harness.user)
    harness.run()
    assert harness.states() == "in_review in_review"
