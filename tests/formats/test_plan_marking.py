import json

import pytest

from reviews.formats.plan import parse_plan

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
