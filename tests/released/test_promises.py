"""What worked with a release still works. Each folder here records one, and is never edited."""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from html import unescape

import pytest

from reviews.models import Feature, Project
from reviews.workflow import decide
from reviews.workflow.admin.backup import restore
from reviews.workflow.people import accounts
from tests.released import surface
from tests.support.harness import Harness
from tests.support.repo import Repo

for_each_release = pytest.mark.parametrize(
    "record", sorted(surface.HERE.glob("*/record.json")), ids=lambda file: file.parent.name
)


def narrowed(now, then):
    """Return an answer without the keys, and the flags of other rounds, that it has gained."""
    if isinstance(now, dict) and isinstance(then, dict):
        if "flags" in then and len(now["flags"]) > len(then["flags"]):
            now["flags"] = [flag for flag in now["flags"] if flag["round"] == now["number"]]
        return {key: narrowed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def statuses_of_all_pages(browser):
    """Follow every link from the inbox, and return each address with its page's status."""
    statuses, found = {}, ["/"]
    for path in found:
        page = browser.get(path, follow=True)
        statuses[path] = page.status_code
        links = re.findall(r'href="(/projects/[^"#?]*)', "" if page.streaming else page.text)
        found += sorted(set(map(unescape, links)) - set(found))
    return statuses


def unpack_data_folder(release, install):
    """Give an install a release's data folder, and return the repository that is in it."""
    with tarfile.open(surface.HERE / release / "data.tar.gz") as archive:
        archive.extractall(install.home)
    repo = Repo(install.home / "app")
    with closing(sqlite3.connect(install.home / "harnessweb.sqlite3")) as database, database:
        database.execute("UPDATE reviews_project SET repository = ?", [str(repo.path)])
    return repo


@for_each_release
def test_no_command_option_variable_address_or_field_has_gone(record, db):
    assert set(json.loads(record.read_text())["names"]) - set(surface.names()) == set()


@for_each_release
def test_its_backup_opens_whole_and_its_work_goes_on(
    record, transactional_db, client, receiver, settings, tmp_path
):
    then, settings.DATA_FOLDER = json.loads(record.read_text()), tmp_path

    restore(record.with_name("backup.zip"))

    assert narrowed(surface.answers(then["answers"]), then["answers"]) == then["answers"]
    client.force_login(owner := accounts.owner())
    pages = statuses_of_all_pages(client)
    assert len(pages) > 30
    assert [path for path, status in pages.items() if status != 200] == []
    assert set(then["keys"]) - set(surface.keys(tmp_path / "app", receiver)) == set()
    decide.merge(Feature.objects.get(ident="waiting"), 1, owner)
    Harness.work()
    assert (tmp_path / "app/waiting.py").read_text() == "WAITS = True\n"


@pytest.mark.slow
def test_a_data_folder_of_0_1_0_opens_with_its_queued_jobs_waivers_flags_and_samples(install):
    """Each feature in it is named after what it was in the middle of when its server stopped."""
    repo = unpack_data_folder("0.1.0", install)

    assert "Say why" in install.run("merge", "app", "flagged", expect=1).stderr
    assert (
        "dropped: back.txt" in install.run("merge", "app", "restored", "--round=3", expect=1).stderr
    )
    install.run("project", "set", "app", "--generator-command", "touch built-$HARNESS_FEATURE")
    with install.serving():
        install.status("app")
        install.run("run", "app", "--resume")
        install.run("merge", "app", "waived")
        features = install.status("app")
        calibration = install.run("calibrate", "app").stdout

    assert {ident: feature["state"] for ident, feature in features.items()} == {
        **dict.fromkeys(["greet", "part", "sampled", "restored", "flagged"], "in_review"),
        **dict.fromkeys(["evaluating", "dropping", "submitted"], "in_review"),
        **dict.fromkeys(["merging", "if-it-passes", "waived", "unreverted"], "merged"),
        "reverting": "changes_requested",
        "conflicting": "needs_attention",
    }
    assert features["dropping"]["round"] == 2
    assert features["unreverted"]["reason"].startswith("It was not reverted")
    assert "Waived: test-integrity" in repo.git("log", "main")
    assert "Merged-Despite: open flag 1" in repo.git("log", "main")
    assert not (repo.path / "reverting.py").exists()
    assert "1 of 1" in calibration


@pytest.mark.slow
def test_a_data_folder_of_0_2_0_opens_and_its_queued_jobs_are_done(install):
    repo = unpack_data_folder("0.2.0", install)

    with install.serving():
        features = install.status("app")
        feedback = install.run("feedback", "app", "resubmitted").stdout

    assert {ident: (each["state"], each["round"]) for ident, each in features.items()} == {
        **dict.fromkeys(["greet", "part"], ("planned", None)),
        **dict.fromkeys(["dropping", "applying", "resubmitted"], ("in_review", 2)),
        "evaluating": ("in_review", 1),
        "merging": ("merged", 1),
        "reverting": ("changes_requested", 1),
    }
    assert "how about this?" in feedback
    assert repo.show("merging.py") == "ONE = 1"
    assert not (repo.path / "reverting.py").exists()


@pytest.mark.slow
def test_a_project_of_0_1_0_gets_the_new_default_lines_as_a_new_version(
    transactional_db, settings, tmp_path
):
    settings.DATA_FOLDER = tmp_path
    restore(surface.HERE / "0.1.0/backup.zip")

    *_, old, new = Project.objects.get().rubrics.exclude(version=None).order_by("version")
    assert (new.version, new.lines[: len(old.lines)]) == (old.version + 1, old.lines)
    assert {line.check for line in new.lines[len(old.lines) :]} == {
        "test-probes",
        "secrets",
        "test-strength",
    }
