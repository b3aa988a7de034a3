"""What worked with a release still works. Each folder here is one, and is never edited."""

import json

import pytest

from reviews.models import Feature
from reviews.workflow import decide
from reviews.workflow.admin.backup import restore
from reviews.workflow.people import accounts
from tests.released import surface
from tests.support.harness import Harness

pytestmark = pytest.mark.parametrize(
    "record", sorted(surface.HERE.glob("*/record.json")), ids=lambda file: file.parent.name
)


def narrowed(now, then):
    """Without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: narrowed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def test_no_command_flag_variable_route_or_field_has_gone(record, db):
    assert set(json.loads(record.read_text())["names"]) - set(surface.names()) == set()


def test_its_data_opens_whole_and_its_work_goes_on(
    record, transactional_db, client, receiver, settings, tmp_path
):
    then, settings.DATA_FOLDER = json.loads(record.read_text()), tmp_path

    restore(record.with_name("backup.zip"))

    assert narrowed(surface.answers(then["answers"]), then["answers"]) == then["answers"]
    client.force_login(owner := accounts.owner())
    assert [path for path in then["pages"] if client.get(path).status_code != 200] == []
    assert set(then["keys"]) - set(surface.keys(tmp_path / "app", receiver)) == set()
    decide.approve(Feature.objects.get(ident="waiting"), 1, owner)
    Harness.work()
    assert (tmp_path / "app/waiting.py").read_text() == "WAITS = True\n"
