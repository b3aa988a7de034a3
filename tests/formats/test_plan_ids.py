import json

import pytest

from reviews.formats.plan import parse_plan

A = {"description": "Add a task", "steps": ["Type", "Enter"]}
B = {"description": "Delete a task", "title": "Delete", "steps": ["Click"]}
NEW = {"description": "Export"}


def ids_after(before, after, taken=()):
    old, new = (parse_plan(json.dumps(entries).encode()) for entries in (before, after))
    return new.ids(list(old.features().values()), taken)


@pytest.mark.parametrize(
    ("after", "ids"),
    [
        pytest.param([NEW, A, B], ["3", "1", "2"], id="inserted above"),
        pytest.param([B, A], ["2", "1"], id="reordered"),
        pytest.param([B], ["2"], id="removed"),
        pytest.param([A, NEW], ["1", "3"], id="replaced"),
        pytest.param([B, A | {"steps": ["Other"]}], ["2", "1"], id="steps edited"),
        pytest.param([B, A | {"description": "Other"}], ["2", "1"], id="description edited"),
        pytest.param([{"title": "Delete", "description": "Other"}], ["2"], id="only title kept"),
        pytest.param([A, A, B], ["1", "3", "2"], id="copied"),
        pytest.param([A | {"steps": ["Other"]}, A], ["3", "1"], id="a near copy above"),
    ],
)
def test_entries_without_ids_keep_their_numbers_across_edits(after, ids):
    assert ids_after([A, B], after) == ids


def test_an_id_outranks_the_text():
    before = [A | {"id": "a"}, B | {"id": "b"}]

    assert ids_after(before, [A | {"id": "b"}, B | {"id": "c"}]) == ["b", "c"]


def test_a_new_entry_takes_no_number_that_is_in_use():
    assert ids_after([], [NEW, A | {"id": 4}]) == ["5", "4"]
    assert ids_after([A], [A, NEW], taken=["7", "export", "²"]) == ["1", "8"]
