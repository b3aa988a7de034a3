"""Records this version as a release.

    .venv/bin/pytest --basetemp=/tmp/release tests/released/record.py

The agents in its backup are the tests' scripted ones. Beside the backup, keep as data.tar.gz a
data folder that has work under way: its databases, and the project's repository as app/.
"""

import json
import os
from importlib.metadata import version

from reviews.models import Round, Run
from reviews.workflow import planning
from reviews.workflow.admin.backup import back_up
from reviews.workflow.decide import request_changes, waive
from reviews.workflow.merging import revert
from reviews.workflow.people import team
from reviews.workflow.rounds import threads
from tests.released import surface
from tests.support.harness import Harness, result
from tests.support.model import call, plan, report
from tests.support.people import person
from tests.support.repo import Repo
from tests.support.sample import BROKEN, GOOD, SKIPPING


def test_record(transactional_db, model, receiver, settings, monkeypatch, tmp_path):
    (folder := surface.HERE / version("harnessweb")).mkdir()
    settings.DATA_FOLDER = tmp_path
    # Or the owner would be named after whoever records this.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Inside the data folder, so that a restore puts it inside its own.
    harness = Harness(Repo(tmp_path / "app"))
    use(harness, model)
    record = {"names": surface.names()}
    record["answers"] = surface.answers(questions())
    back_up(folder / "backup.zip")
    record["keys"] = surface.keys(harness.repo.path, receiver)
    (folder / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    assert harness.feature("waiting").state == "in_review"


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
    harness.submit({"waiting.py": "WAITS = True\n"}, "waiting")


def questions():
    project = "/api/v1/projects/app"
    yield from ("status app --format=json", "summary app --format=json", f"{project}/features")
    yield from (f"{project}/runs/{run.pk}" for run in Run.objects.all())
    for round in Round.objects.all():
        yield f"{project}/features/{round.feature_id}/history"
        yield f"{project}/features/{round.feature_id}/rounds/{round.number}"
