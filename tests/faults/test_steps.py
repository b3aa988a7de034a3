"""A fault at each step, with the test in the workers' place."""

from contextlib import suppress

import pytest
from django.db.models import Sum

from reviews import limits
from reviews.git.origin import Origin
from reviews.models import Approval, Charge, Job, LineResult, StoredRun
from reviews.workflow import runner
from reviews.workflow.admin import health
from reviews.workflow.features import runs
from reviews.workflow.jobs import clones
from reviews.workflow.merging import revert
from reviews.workspace.workspace import Workspace
from tests.faults.model import keep_answering
from tests.support.deaths import Killed, mortal_worker
from tests.support.harness import verdicts
from tests.support.sample import GOOD


def test_from_the_build_to_a_revert_each_thing_happens_once(harness, model, monkeypatch):
    answered, work_and_die = keep_answering(model), mortal_worker(harness, monkeypatch)

    runs.build(harness.feature(), harness.user)
    work_and_die()
    harness.approve()
    work_and_die()
    revert.request(harness.feature(), 1, harness.user, "Too soon")
    deaths = work_and_die()

    subjects = harness.repo.git("log", "--first-parent", "--format=%s").splitlines()
    assert [subject.split(":")[0] for subject in subjects] == ["Revert", "Merge", "Change"]
    assert (harness.feature().state, verdicts(harness.feature())) == ("changes_requested", ["pass"])
    assert harness.feature().current.threads.count() == 1
    assert all(deaths.count(step) >= 3 for step in ("build", "evaluate", "merge", "revert"))
    assert Charge.objects.filter(dollars__gt=0).count() == len(answered)
    assert Charge.objects.aggregate(all=Sum("dollars")) == Job.objects.aggregate(all=Sum("dollars"))


def test_the_push_of_a_worker_given_up_for_dead_is_not_followed_by_a_second_merge(
    harness, monkeypatch
):
    land, late = Origin.land, []

    def slow(origin, clone, branch, tip, commit):
        if not late:
            late.append(commit)
            raise Killed
        if len(late) == 1:
            late.append(land(origin, clone, branch, tip, late[0]))
        land(origin, clone, branch, tip, commit)

    monkeypatch.setattr(Origin, "land", slow)
    harness.submit(GOOD)
    harness.approve()
    with suppress(Killed):
        harness.work()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z")
    harness.let_time_pass()
    harness.work()

    approval = Approval.objects.get()
    assert (len(set(approval.tries)), harness.feature().state) == (2, "merged")
    assert harness.repo.tip() == approval.commit == late[0]


class TestAFullDisk:
    @pytest.fixture
    def fills(self, monkeypatch):
        """It fills during each command, which fails for it."""
        run = Workspace.run

        def starved(workspace, command, **options):
            outcome = run(workspace, "echo No space left on device; exit 1", **options)
            limits.DISK_FREE_BYTES = 2**62
            return outcome

        monkeypatch.setattr(limits, "DISK_FREE_BYTES", limits.DISK_FREE_BYTES)
        with monkeypatch.context() as patch:
            patch.setattr(Workspace, "run", starved)
            yield patch

    def test_fails_no_work_which_goes_on_once_there_is_room(self, harness, fills):
        feature = harness.submit(GOOD, work=False)
        left_by_other_tests = set(clones.scratch_folder().glob("*"))

        for _ in range(limits.JOB_TRIES + 1):
            runner.run(feature.job_id)
        health.report_alive("worker", list(limits.QUEUE_THREADS))

        assert "has a full disk" in health.why_stalled()
        assert not StoredRun.objects.exists()
        assert not LineResult.objects.filter(status="fail").exists()
        assert set(clones.scratch_folder().iterdir()) == left_by_other_tests
        fills.undo()
        limits.DISK_FREE_BYTES = 1
        harness.work()
        assert verdicts(harness.feature()) == ["pass"]

    def test_that_the_job_itself_fills_is_given_up(self, harness, fills):
        feature = harness.submit(GOOD, work=False)

        for _ in range(limits.JOB_TRIES + 1):
            limits.DISK_FREE_BYTES = 1
            runner.run(feature.job_id)

        assert harness.feature().reason.endswith("or ran out of disk.")
