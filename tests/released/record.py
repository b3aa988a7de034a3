"""Records this version as a release.

    .venv/bin/pytest --basetemp=/tmp/release tests/released/record.py

The agents in its backup are the tests' scripted ones. Beside the backup, data.tar.gz is a data
folder that has work under way: its database, and the project's repository as app/.
"""

import json
import os
import tarfile
from importlib.metadata import version

import pytest
from django.db import connection

from reviews.diffs.files import key_of
from reviews.models import Round, Run
from reviews.workflow import planning
from reviews.workflow.admin.backup import back_up
from reviews.workflow.building import drop, suggestions
from reviews.workflow.decide import request_changes, waive
from reviews.workflow.merging import revert
from reviews.workflow.people import team
from reviews.workflow.rounds import threads, votes
from reviews.workflow.rounds.thread_places import Selection
from tests.released import surface
from tests.support.harness import Harness, result
from tests.support.model import call, plan, report
from tests.support.people import person
from tests.support.repo import Repo
from tests.support.sample import BROKEN, GOOD, SKIPPING

FOLDER = surface.HERE / version("harnessweb")


@pytest.fixture
def harness(transactional_db, settings, monkeypatch, tmp_path):
    settings.DATA_FOLDER = tmp_path
    # Or the owner would be named after whoever records this.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Inside the data folder, so that a restore puts it inside its own.
    return Harness(Repo(tmp_path / "app"))


def test_record(harness, model, receiver):
    FOLDER.mkdir()
    use(harness, model)
    record = {"names": surface.names()}
    record["answers"] = surface.answers(questions())
    back_up(FOLDER / "backup.zip")
    record["keys"] = surface.keys(harness.repo.path, receiver)
    (FOLDER / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    assert harness.feature("waiting").state == "in_review"


def test_record_work_under_way(harness, tmp_path):
    """Name each feature after what it is in the middle of, with no worker to finish that."""
    reviewer = person(harness, "reviewer")
    ready = {
        ident: harness.submit({f"{ident}.py": "ONE = 1\n", f"{ident}.txt": "Extra\n"}, ident)
        for ident in ("merging", "reverting", "dropping", "applying", "resubmitted")
    }
    revert.request(harness.merge("reverting"), 1, reviewer, "Too soon")
    votes.approve(ready["merging"], 1, reviewer)
    harness.approve("merging")
    drop.request(ready["dropping"], 1, reviewer, [key_of("dropping.txt")])
    message = suggest(ready["applying"], reviewer, "applying.py", "ONE = 11")
    suggestions.request(ready["applying"], 1, harness.user, [message.version])
    suggest(ready["resubmitted"], reviewer, "resubmitted.py", "ONE = 111")
    harness.submit({"resubmitted.py": "ZERO = 0\nONE = 1\n"}, "resubmitted", work=False)
    harness.submit({"evaluating.py": "TWO = 2\n"}, "evaluating", work=False)

    connection.cursor().execute("VACUUM INTO %s", [str(tmp_path / "harnessweb.sqlite3")])
    with tarfile.open(FOLDER / "data.tar.gz", "x:gz") as archive:
        for name in ("harnessweb.sqlite3", "app"):
            archive.add(tmp_path / name, name)


def suggest(feature, by, path, line):
    first_line = Selection(key_of(path), lines=range(1, 2))
    text = f"@owner, how about this?\n```suggestion\n{line}\n```"
    return threads.comment(feature.current, by, text, first_line).messages.get()


def use(harness, model):
    """Leave something of most kinds in the database."""
    reviewer = person(harness, "reviewer")
    team.invite(harness.project, "viewer", harness.user)
    model.judge.will(*[report()] * 9)

    feature = harness.submit({**SKIPPING, **BROKEN})
    threads.resolve(harness.flag("Why is this skipped?", "tests/test_app.py", 2), reviewer)
    harness.flag("Say hello", "greet.py", 1)
    harness.sample({"bad.py": "BROKEN\n"}, "fail", problem="It is broken.")
    request_changes(feature, 1, reviewer, "Mend it")
    feature = harness.submit(GOOD)
    skips = [finding.fingerprint for finding in result(feature, "test-integrity").findings]
    waive(feature, 2, reviewer, skips, "It is flaky")
    harness.work()
    harness.merge(anyway="It is needed today")

    model.generator.will(
        call("write", path="part.py", content="BYE = 1\n"), call("finish", notes="Done.")
    )
    harness.run()
    revert.request(harness.merge("part"), 1, reviewer, "Too soon")
    harness.work()

    harness.calibrate()
    model.planner.will(plan("cart", "pay cart"))
    planning.request(harness.project, harness.user, "A shop")
    waiting = harness.submit({"waiting.py": "WAITS = True\n"}, "waiting")
    message = suggest(waiting, reviewer, "waiting.py", "WAITS = False")
    threads.reply(message.thread, harness.user, "Perhaps later.")
    votes.ask_for_review(waiting, harness.user, [reviewer.username])
    votes.approve(waiting, 1, reviewer)


def questions():
    project = "/api/v1/projects/app"
    yield from ("status app --format=json", "summary app --format=json", f"{project}/features")
    yield from (f"{project}/runs/{run.pk}" for run in Run.objects.all())
    for round in Round.objects.all():
        yield f"{project}/features/{round.feature_id}/history"
        yield f"{project}/features/{round.feature_id}/threads"
        yield f"{project}/features/{round.feature_id}/rounds/{round.number}"
