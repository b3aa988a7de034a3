"""What a reader is shown by default must hold all that they have not seen."""

import pytest
from pytest_django.asserts import assertContains

from reviews.diffs.files import key_of
from reviews.workflow import decide
from reviews.workflow.building import drop

FILES = {"a.txt": "a\n" * 9, "b.txt": "b\n"}


def tick(client, feature, path, since=0):
    url = f"{feature.current.get_absolute_url()}files/{key_of(path)}/viewed/?since={since}"
    client.post(url, {"viewed": "true"})


def shown(client, harness, query=""):
    client.get(harness.feature().get_absolute_url() + query)
    harness.work()
    reader = client.get(harness.feature().get_absolute_url() + query).context["diff_view"]
    return {item.file.path: item.is_viewed for item in reader.items}


@pytest.mark.parametrize(
    ("ticked", "then"), [(["a.txt"], {"a.txt", "b.txt", "c.txt"}), (list(FILES), {"c.txt"})]
)
def test_a_round_counts_as_reviewed_only_when_all_of_it_is_viewed(client, harness, ticked, then):
    feature = harness.submit(FILES)
    harness.flag("Hm")
    for path in ticked:
        tick(client, feature, path)
    harness.submit({"c.txt": ""})
    assert set(shown(client, harness)) == then


def test_viewing_what_differs_from_an_unread_round_is_not_viewing_the_file(client, harness):
    harness.submit(FILES)
    feature = harness.submit({"a.txt": "a\n" * 10})
    shown(client, harness, "?since=1")
    tick(client, feature, "a.txt", since=1)
    assert shown(client, harness, "?since=1") == {"a.txt": True}
    assert shown(client, harness, "?since=0")["a.txt"] is False


def test_a_dropped_file_that_comes_back_is_shown_and_asked_about(client, harness):
    feature = decide.request_changes(harness.submit(FILES), 1, harness.user, "No")
    drop.request(feature, 1, harness.user, [key_of("b.txt")])
    harness.work()
    feature = harness.submit({"c.txt": ""})
    assert "b.txt" in shown(client, harness)
    page = client.get(feature.get_absolute_url())
    assertContains(page, "This round brings back what was dropped: b.txt.")
    assertContains(page, "Merge anyway…")
