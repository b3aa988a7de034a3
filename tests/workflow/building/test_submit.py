import pytest

from reviews.errors import Problem
from reviews.models import Step
from reviews.workflow import decide, runner
from reviews.workflow.jobs.arguments import SubmitJob
from tests.support.harness import paths, statuses, verdicts
from tests.support.sample import BROKEN, GOOD


def submit(harness, branch, **options):
    return runner.run_here(SubmitJob(branch, **options), harness.project)


def test_the_diff_is_ready_before_the_verdict(harness):
    harness.submit(GOOD, work=False)
    harness.work(until=Step.EVALUATE)
    round = harness.feature().current
    assert (round.diffs.get().file_count, round.verdict) == (1, "")


def test_a_failing_branch_goes_to_review_and_not_to_the_generator(harness):
    harness.configure(generator_command="touch x")
    feature = harness.submit(BROKEN, message="All tests pass")
    assert (feature.state, verdicts(feature)) == ("in_review", ["fail"])
    assert feature.current.notes == "All tests pass"


def test_a_new_head_is_a_new_round_and_the_same_head_is_not(harness):
    feature = harness.submit(BROKEN)
    decide.request_changes(feature, 1, harness.user, "Mend it")
    assert "has not changed since round 1" in submit(harness, "greet").message
    assert harness.feature().state == "changes_requested"
    assert verdicts(harness.submit(GOOD)) == ["fail", "pass"]


def test_a_project_needs_no_feature_list_and_is_not_given_one(harness):
    harness.repo.commit({"feature_list.json": None})
    feature = harness.submit(GOOD, ident="topic/hello")
    keys = ("test-integrity", "unit-tests", "test-runs", "secrets")
    assert statuses(feature) == dict.fromkeys(keys, "pass")
    assert (
        "feature-unchanged: there is no feature_list.json" in feature.current.evaluation.not_checked
    )
    assert harness.merge("topic/hello").state == "merged"
    assert "feature_list.json" not in harness.repo.git("ls-files")


def test_the_change_starts_where_the_branch_left_the_target(harness):
    harness.repo.branch("greet", GOOD)
    harness.repo.commit({"later.py": ""})
    submit(harness, "greet")
    harness.work()
    assert paths(harness.feature().current) == ["greet.py"]


def test_after_a_squash_only_what_is_new_on_the_branch_is_the_next_round(harness):
    harness.configure(merge_method="squash")
    harness.submit(GOOD)
    harness.merge()
    assert (
        harness.submit({"greet.py": "print('hi')\n"}).current.diffs.get(since=0).files[0].action
        == "modified"
    )
    harness.merge()
    assert harness.repo.show("greet.py") == "print('hi')"


@pytest.mark.parametrize(
    ("branch", "cause"),
    [("typo", "or commit “typo”. Its branches are main, stranger"), ("main", "has no change"),
     ("stranger", "shares no history")],
)  # fmt: skip
def test_a_branch_that_cannot_be_a_round_is_refused_with_the_cause(harness, branch, cause):
    root = harness.repo.git("commit-tree", "main^{tree}", "-m", "Another root")
    harness.repo.git("branch", "stranger", root)
    with pytest.raises(Problem, match=cause):
        submit(harness, branch)
    assert harness.project.features.count() == 2


def test_a_branch_with_no_description_is_called_after_its_first_commit(harness):
    feature = harness.submit(GOOD, "fix-1", "Mend the greeting\n\nIt was missing.", work=False)
    assert (feature.text.headline, feature.description) == ("Mend the greeting", "")
