"""Workers that share the database and nothing else."""

import os
from datetime import timedelta

import pytest
from django.utils import timezone

from harnessweb.celery import app
from reviews import limits
from reviews.models import Disk, Job, Project
from reviews.workflow import decide, reconcile, runner
from reviews.workflow.admin import health, housekeeping, projects, try_commands
from reviews.workflow.features import sync
from reviews.workflow.jobs import clones
from reviews.workspace.files import remove_tree
from tests.support.harness import verdicts
from tests.support.sample import GOOD

QUEUES = list(limits.QUEUE_THREADS)


@pytest.mark.slow
def test_each_job_can_run_on_a_machine_that_has_never_seen_the_project(harness, monkeypatch):
    def on_a_new_machine(job_id, run=runner.run):
        remove_tree(clones.caches_folder())
        run(job_id)

    monkeypatch.setattr(runner, "run", on_a_new_machine)
    harness.build("echo $HARNESS_ROUND >> notes.txt; touch greet.py")
    harness.flag("Once more", "notes.txt", 1)
    decide.request_changes(harness.feature(), 1, harness.user, "")
    harness.work()
    harness.resolve_flags()
    harness.repo.commit({"other.txt": "The target moves"})

    assert (harness.merge().state, verdicts(harness.feature())) == ("merged", ["pass", "pass"])
    assert harness.repo.show("notes.txt") == "1\n2"
    assert not Job.objects.exclude(status="done").exists()


def test_the_jobs_of_a_path_wait_for_its_machine(harness, settings, monkeypatch):
    sent = []
    monkeypatch.setattr(app, "send_task", lambda *_, queue, **__: sent.append(queue))
    settings.MACHINE = "ada"
    harness.configure(machine="")
    projects.change(harness.project, ["machine"])
    job = try_commands.request(harness.project)

    settings.MACHINE = "bob"
    health.report_alive("bob's", QUEUES)
    runner.run(job.pk)
    Job.objects.active().update(due_at=timezone.now() - timedelta(seconds=1))
    reconcile.reconcile()
    assert sent == ["quick@ada", "checks@ada"]
    assert health.why_stalled().startswith("No worker is alive on ada.")

    settings.MACHINE = "ada"
    health.report_alive("ada's", QUEUES)
    reconcile.reconcile()
    assert (health.why_stalled(), sent[2:]) == ("", sent[:2])
    runner.run(job.pk)
    assert Job.objects.get(pk=job.pk).status == "done"


@pytest.mark.parametrize(("before", "machine"), [("/app", ""), ("https://a:1@git.invalid/", "ada")])
def test_a_url_belongs_to_no_machine_unless_it_was_tied_to_one(harness, settings, before, machine):
    settings.MACHINE = "ada"
    harness.configure(machine="ada", repository=before)
    (project := harness.project).repository = "https://a:2@git.invalid/"

    projects.change(project, ["repository"])

    assert harness.project.machine == machine


class TestRetention:
    @pytest.fixture
    def folder(self, harness):
        harness.configure(setup_command="head -c 999999 /dev/urandom > ~/package")
        harness.submit(GOOD)
        return clones.cache_folder(harness.project)

    def test_caches_in_use_are_measured_and_those_of_no_project_go(self, folder):
        (stray := folder.with_name("removed")).mkdir()

        housekeeping.tidy()

        assert (folder.exists(), stray.exists()) == (True, False)
        assert 999_999 <= Disk.objects.get().packages < 1_500_000

    def test_past_the_size_packages_go_and_past_the_age_all_but_no_work(
        self, harness, folder, settings
    ):
        settings.CACHE_GB = 0
        housekeeping.tidy()
        assert [(folder / part).exists() for part in ("clone.git", "packages")] == [True, False]

        os.utime(folder, (0, 0))
        busy = sync.refresh(Project.objects.get())
        housekeeping.tidy()
        assert folder.exists()

        busy.delete()
        housekeeping.tidy()
        assert not folder.exists()
        assert harness.merge().state == "merged"
