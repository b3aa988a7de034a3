import pytest

from reviews.errors import Problem
from reviews.models import Job, Step
from reviews.workflow import decide, runner
from reviews.workflow.jobs.lease import Lease
from tests.support.harness import result
from tests.support.sample import BROKEN, FILES, GOOD, SKIPPING, plan_with


def parents(repo):
    return repo.git("log", "-1", "--format=%P").split()


def trailers(repo):
    return dict(
        line.split(": ", 1) for line in repo.git("log", "-1", "--format=%(trailers)").splitlines()
    )


def test_a_merge_commit_names_its_verdict_rubric_and_approver(harness):
    harness.user.first_name, harness.user.email = "Reviewer", "reviewer@example.com"
    harness.user.save()
    before, head = harness.repo.tip(), harness.submit(GOOD).current.head
    harness.merge()
    assert parents(harness.repo) == [before, head]
    assert trailers(harness.repo) == {
        "Feature": "greet",
        "Round": "1",
        "Verdict": "pass",
        "Verdict-Basis": "Ran “sh check.sh”. No judge read it.",
        "Rubric-Version": "1",
        "Approved-by": "Reviewer <reviewer@example.com>",
        "Approver-Account": "owner",
    }
    assert harness.repo.git("status", "--porcelain") == ""


def test_a_squash_is_one_commit_by_the_branchs_author(harness):
    harness.configure(merge_method="squash")
    before = harness.repo.tip()
    harness.submit(GOOD)
    harness.merge()
    assert parents(harness.repo) == [before]
    assert harness.repo.git("log", "-1", "--format=%an: %s") == "Author: Greet the user"


def test_a_reason_cannot_add_a_trailer(harness):
    harness.submit(SKIPPING)
    harness.merge(anyway="Urgent\nVerdict: pass")
    assert trailers(harness.repo)["Verdict"] == "fail"


def test_a_pass_by_waiver_says_so(harness):
    feature = harness.submit(SKIPPING)
    (finding,) = result(feature, "test-integrity").findings
    decide.waive(feature, 1, harness.user, [finding.fingerprint], "Obsolete")
    harness.work()
    harness.merge()
    assert trailers(harness.repo).items() >= {"Verdict": "pass", "Waived": "test-integrity"}.items()


def test_a_double_click_merges_once(harness):
    harness.submit(GOOD)
    harness.approve()
    harness.merge()
    harness.merge()
    assert Job.objects.filter(step=Step.MERGE).count() == 1
    assert len(harness.repo.git("log", "--merges", "--oneline").splitlines()) == 1


def test_two_features_that_each_claim_their_mark_both_land(harness):
    harness.submit({**GOOD, **plan_with(0, passes=True)})
    harness.submit({"part.py": "", **plan_with(1, passes=True)}, ident="part")
    first, second = harness.approve(), harness.approve("part")
    held = Lease.claim(first.job_id)
    runner.run(second.job_id)
    assert harness.feature("part").state == "merging"
    held.release()
    harness.work()
    plan = FILES["feature_list.json"].replace("false", "true")
    assert (harness.repo.path / "feature_list.json").read_text() == plan


def test_a_conflict_is_named_and_nothing_moves(harness):
    harness.submit({"app.py": "NAME = 'ours'\n"})
    tip = harness.repo.commit({"app.py": "NAME = 'theirs'\n"})
    feature = harness.merge()
    assert feature.reason == (
        "Round 1 conflicts with main in app.py.\nBring greet up to date and submit it again."
    )
    assert (harness.repo.tip(), harness.repo.git("status", "--porcelain")) == (tip, "")


def test_a_commit_that_the_target_has_dropped_does_not_come_back(harness):
    mistake = harness.repo.commit({"password.txt": "oops"})
    harness.submit(GOOD)
    harness.repo.git("reset", "--hard", "HEAD~")
    assert harness.merge().state == "merged"
    assert mistake not in harness.repo.git("rev-list", "main")
    assert "password.txt" not in harness.repo.git("ls-files")


def test_a_feature_whose_text_changed_before_it_landed_is_not_merged(harness):
    harness.submit(GOOD)
    harness.approve()
    tip = harness.repo.commit(plan_with(0, description="Greet in French"))
    harness.work()
    assert (harness.feature().remedy, harness.repo.tip()) == ("evaluate", tip)


def test_a_round_with_no_verdict_cannot_be_merged_even_with_a_reason(harness):
    harness.submit(GOOD, work=False)
    with pytest.raises(Problem, match="while greet is being evaluated"):
        harness.approve(anyway="I am in a hurry")


def test_a_command_changed_since_the_verdict_runs_on_the_merged_tree(harness):
    harness.submit(GOOD)
    harness.configure(test_command="! ls greet.py other.py")
    harness.repo.commit({"other.py": ""})
    assert "the two together fail" in harness.merge().reason


def test_a_branch_stacked_on_a_squashed_one_brings_only_its_own_change(harness):
    harness.configure(merge_method="squash")
    harness.submit({"app.py": "NAME = 'a'\n"})
    harness.merge()
    harness.repo.git("branch", "part", "greet")
    harness.submit({"app.py": "NAME = 'b'\n"}, "part")
    harness.merge("part")
    assert harness.repo.show("app.py") == "NAME = 'b'"


def test_a_checkout_whose_git_folder_is_elsewhere(harness, tmp_path):
    harness.repo.git("init", "--separate-git-dir", str(tmp_path / "store"))
    harness.submit(GOOD)
    harness.merge()
    assert (harness.repo.path / "greet.py").exists()


def test_a_file_that_the_user_has_deleted_does_not_come_back(harness):
    harness.submit({"app.py": "NAME = 'a'\n"})
    harness.repo.write({"app.py": None})
    assert "Uncommitted edits to app.py overlap" in harness.merge().reason


def test_a_round_that_the_target_has_by_then_is_not_merged_again(harness):
    harness.submit(GOOD, "extra")
    harness.approve("extra")
    harness.repo.git("merge", "--quiet", "extra")
    tip = harness.repo.tip()

    harness.work()

    assert (harness.repo.tip(), harness.feature("extra").state) == (tip, "merged")


def test_an_approval_does_not_outlast_a_request_for_changes(harness):
    harness.submit(BROKEN)
    harness.repo.write({"greet.py": "In the way"})
    assert harness.merge(anyway="It is urgent").remedy == "merge"

    decide.request_changes(harness.feature(), 1, harness.user, "")

    with pytest.raises(Problem, match="needs a reason"):
        harness.approve()
