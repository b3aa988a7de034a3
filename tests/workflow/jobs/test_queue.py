import time

import pytest
from django.db import OperationalError, connection

from harnessweb.celery import app
from reviews import limits
from reviews.errors import Problem
from reviews.models import Blob, Entry, Job
from reviews.values import Kind, Line
from reviews.workflow import reconcile, runner
from reviews.workflow.admin import housekeeping, projects, try_commands
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.features import edit, runs
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import Lease, LeaseLost, NoRoom
from tests.support.harness import verdicts
from tests.support.sample import GOOD


def test_a_job_that_the_broker_did_not_take_is_sent_again_with_back_off(harness, monkeypatch):
    sent = []

    def send(name, arguments, **options):
        sent.append(arguments[0])
        raise ConnectionError

    monkeypatch.setattr(app, "send_task", send)
    job = try_commands.request(harness.project)
    reconcile.reconcile()
    assert sent == [job.pk]
    harness.let_time_pass()
    reconcile.reconcile()
    assert sent == [job.pk] * 2


def test_a_job_that_keeps_killing_its_worker_is_given_up(harness):
    feature = harness.submit(GOOD, work=False)
    for _ in range(limits.JOB_TRIES):
        Lease.claim(feature.job_id)
        harness.let_time_pass()
    harness.work()
    assert harness.feature().reason.startswith("A worker died each of the 3 times")


def test_a_crash_asks_for_attention(harness, monkeypatch):
    monkeypatch.setitem(runner._HANDLERS, "evaluate", lambda *_, **__: 1 / 0)
    feature = harness.submit(GOOD)
    assert (feature.public_state, feature.remedy) == ("needs_attention", "evaluate")
    assert "ZeroDivisionError" in feature.reason


def test_stop_before_a_job_begins(harness):
    runs.stop_feature(runs.build(harness.feature(), harness.user), harness.user)
    assert (harness.feature().public_state, Job.objects.active().count()) == ("needs_attention", 0)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        (NoRoom(), "disk was full"),
        (LeaseLost(), "Another worker"),
        (OperationalError("it has gone away"), "The database failed: it has gone away"),
    ],
)
def test_a_command_says_what_cut_its_job_short(harness, monkeypatch, ending, said):
    def cut_short(lease):
        raise ending

    monkeypatch.setitem(runner._HANDLERS, "fetch", cut_short)

    with pytest.raises(Problem, match=said):
        harness.refresh()


def test_a_closed_feature_keeps_its_rounds_and_can_be_reopened(harness):
    edit.close(harness.submit(GOOD, work=False), harness.user)
    harness.work()
    assert (harness.feature().state, verdicts(harness.feature())) == ("closed", [""])
    edit.reopen(harness.feature(), harness.user)
    harness.work()
    assert (harness.feature().state, verdicts(harness.feature())) == ("in_review", ["pass"])


def test_only_the_workspaces_of_dead_workers_are_tidied_away(harness):
    lease = Lease.claim(try_commands.request(harness.project).pk)
    held, orphan = (clones.scratch_folder() / name for name in (str(lease.job.lease), "dead"))
    for folder in (held, orphan):
        folder.mkdir(parents=True)
    housekeeping.clear_workspaces()
    assert (held.exists(), orphan.exists()) == (True, False)


def test_a_trial_shows_which_command_fails_on_the_target(harness):
    harness.configure(setup_command="true", e2e_command="echo no browser; exit 3")
    job = try_commands.request(harness.project)
    harness.work()
    job.refresh_from_db()
    assert (job.status, job.message) == ("failed", "End-to-end: the command exited with 3.")
    assert Entry.objects.filter(text="no browser\n").exists()


def test_removing_a_project_removes_its_code_and_logs(harness):
    harness.submit(GOOD)
    assert Blob.objects.exists()
    projects.remove(harness.project)
    assert not Blob.objects.exists()


def test_a_lines_hash_does_not_hang_on_the_order_in_which_a_database_keeps_its_options(harness):
    line = Line("size", "It is small", Kind.CHECK, "size", options={"lines": "9", "files": "2"})
    saved = harness.use_rubric(line)

    assert Proposal(saved).setting == Proposal(harness.project.rubric).setting


@pytest.mark.skipif(connection.vendor == "sqlite", reason="It has no such time-out")
def test_a_worker_that_stalls_in_its_turn_loses_the_turn_and_not_the_job(harness, monkeypatch):
    def stall(lease, **_):
        with lease.write(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 1")
            time.sleep(0.2)
            cursor.execute("SELECT 1")

    with monkeypatch.context() as patch:
        patch.setitem(runner._HANDLERS, "evaluate", stall)
        harness.submit(GOOD)
    harness.let_time_pass()
    harness.work()

    assert verdicts(harness.feature()) == ["pass"]
