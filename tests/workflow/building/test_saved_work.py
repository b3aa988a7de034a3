"""A build's files outlast its worker."""

import os

import pytest

from reviews import limits
from reviews.evaluator.presets import READY_MADE
from reviews.models import Entry, SavedWork
from reviews.workflow.building import saved_work
from reviews.workflow.features import runs
from reviews.workspace import files
from tests.support.deaths import Killed
from tests.support.harness import paths, verdicts
from tests.support.model import call


@pytest.fixture
def build_until_killed(harness, monkeypatch):
    """Build with a worker that dies as soon as it has saved a file that is called `last`."""
    harness.use_rubric(READY_MADE["unit-tests"])
    monkeypatch.setattr(limits, "SAVE_WORK_SECONDS", 0)
    monkeypatch.setattr(saved_work, "_REST_FACTOR", 0)
    save = saved_work.WorkSaver._save

    def save_and_die(saver):
        is_last = (saver.workspace.folders.work / "last").exists()
        save(saver)
        if is_last:
            monkeypatch.setattr(saved_work.WorkSaver, "_save", save)
            raise Killed

    def build():
        monkeypatch.setattr(saved_work.WorkSaver, "_save", save_and_die)
        runs.build(harness.feature(), harness.user)
        with pytest.raises(Killed):
            harness.work()
        harness.let_time_pass()

    return build


def test_the_next_worker_goes_on_from_the_saved_files(harness, model, build_until_killed):
    script = "echo 1 > a.sh; chmod +x a.sh; ln -s a.sh link; rm app.py"
    model.generator.will(call("shell", command=script), call("write", path="last", content=""))
    build_until_killed()
    model.generator.script.clear()
    model.generator.will(
        call("shell", command="test -x a.sh && readlink link; git checkout HEAD~ app.py")
    )
    model.generator.will(call("finish", notes="Done."))
    harness.work()
    feature = harness.feature()
    assert verdicts(feature) == ["", "pass"]
    assert sorted(paths(feature.rounds.first())) == ["a.sh", "app.py", "last", "link"]
    assert model.generator.results[0]["content"].startswith("a.sh")
    assert "Its last tool calls were:\n- shell echo 1" in model.generator.tasks[-1]
    assert Entry.objects.filter(title__contains="goes on from the files that it had saved").exists()
    assert not SavedWork.objects.exists()


def test_a_programs_files_are_saved_while_it_runs_without_secret_values(
    harness, build_until_killed
):
    command = 'test -f last || { echo "$API_TOKEN" > token.txt; touch last; sleep 60; }'
    harness.configure(generator_command=command, variables="API_TOKEN=a-value-to-keep-secret")
    build_until_killed()
    harness.work()
    harness.merge(anyway="It is a test.")
    assert harness.repo.show("token.txt").strip() == "[API_TOKEN]"


def test_a_file_in_use_is_never_read_through_a_link(tmp_path):
    (tmp_path / "private").write_text("Not for the agent")
    (work := tmp_path / "work").mkdir()
    (work / "up").symlink_to(tmp_path)
    os.mkfifo(work / "pipe")
    assert files.read_while_in_use(work, "up/private", 100) is None
    assert files.read_while_in_use(work, "pipe", 100) is None
    assert files.read_while_in_use(work, "up", 100)[1] == os.fsencode(tmp_path)
