import json

import pytest

from reviews.formats.plan import parse_plan
from reviews.formats.plan_writing import Planned, with_features

SAVED_AS = {
    "as it is": lambda data: data,
    "with a BOM": lambda data: b"\xef\xbb\xbf" + data,
    "with CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "without a final newline": bytes.rstrip,
    "on one line, escaped": lambda data: json.dumps(json.loads(data)).encode(),
}


def marked(source, index=0, done=True):
    plan = parse_plan(source)
    return plan.with_mark(plan.entries[index], done)


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("bare-array.json", b"false", b"true"),
        ("wrapped.json", b'false, "ticket"', b'true, "ticket"'),
        ("status.json", b'"in_progress"', b'"done"'),
    ],
)
def test_only_the_mark_changes(sample, saved, name, old, new):
    source = SAVED_AS[saved](sample(f"feature-lists/{name}"))

    assert source.count(old) == 1
    assert marked(source, 1) == source.replace(old, new)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b'[{"title": "A"}]', b'[{"passes": true, "title": "A"}]'),
        (b'[{\r\n\t"title": "A"\r\n}]', b'[{\r\n\t"passes": true,\r\n\t"title": "A"\r\n}]'),
    ],
)
def test_a_missing_mark_is_added_in_the_layout_of_its_entry(source, expected):
    assert marked(source) == expected


def test_text_and_nested_values_that_look_like_the_mark_are_left_alone():
    source = rb'[{"title": "\"passes\": false ]}", "meta": {"passes": false}, "Passes" : %s}]'

    assert marked(source % b"false") == source % b"true"


@pytest.mark.parametrize(
    ("mark", "cleared"),
    [(b'"passes": true', b'"passes": false'), (b'"status": "done"', b'"status": "todo"')],
)
def test_a_mark_can_be_taken_back(mark, cleared):
    source = b'[{"title": "A", %s}]'

    assert marked(source % mark, done=False) == source % cleared


def test_a_mark_that_is_already_right_keeps_its_wording():
    source = b'[{"title": "A", "status": "Completed"}]'

    assert marked(source) == source


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ({"complete": False}, {}, {"complete": True}),
        ({"passes": "False"}, {}, {"passes": "True"}),
        ({"done": 0}, {}, {"done": 1}),
        ({"state": "TODO"}, {}, {"state": "DONE"}),
        ({"status": "failing"}, {}, {"status": "passing"}),
        ({"status": "not_started"}, {"status": "Verified"}, {"status": "Verified"}),
        ({"passes": False, "status": "open"}, {}, {"passes": True, "status": "open"}),
        ({}, {"status": "completed"}, {"status": "completed"}),
        ({"completed": "2020-01-01"}, {}, {"completed": "2020-01-01", "passes": True}),
    ],
    ids=str,
)
def test_a_mark_is_written_in_the_style_of_its_file(own, other, expected):
    source = json.dumps([{"title": "A"} | own, {"title": "B"} | other]).encode()

    assert json.loads(marked(source))[0] == {"title": "A"} | expected


def test_a_files_legend_gives_the_words_for_its_marks():
    source = b'{"status_legend": {"not_started": "", "passing": ""}, "features": [%s]}'
    todo, done = (
        source % b'{"name": "A", "status": "%s"}' % w for w in (b"not_started", b"passing")
    )

    assert marked(todo) == done
    assert marked(done, done=False) == todo


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_file_in_utf_16_stays_so(encoding):
    source = '\ufeff[{"title": "é", "passes": %s}]\r\n'

    assert marked((source % "false").encode(encoding)) == (source % "true").encode(encoding)


NEW = Planned("new", "New", "It is new", ("Look",))
WRITTEN = {"id": "new", "title": "New", "description": "It is new"}


def test_a_planned_feature_is_added_in_the_style_of_the_file():
    old = {"title": "A", "acceptanceCriteria": ["See"], "status": "pending"}
    plan = parse_plan(json.dumps({"stories": [old]}).encode())

    new = WRITTEN | {"acceptanceCriteria": ["Look"], "status": "pending"}
    assert json.loads(with_features(plan, [NEW], None, "")) == {"stories": [old, new]}


@pytest.mark.parametrize("old", [[], {"a": {"title": "A"}}])
def test_planned_features_fill_an_empty_list_or_replace_a_keyed_entry(old):
    plan = parse_plan(json.dumps({"project": "P", "features": old}).encode())

    written = parse_plan(with_features(plan, [NEW], next(iter(plan.entries), None), "a"))

    assert written.ids() == ["new"]
    assert written.header == {"project": "P"}
