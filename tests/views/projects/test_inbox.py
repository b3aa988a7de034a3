from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews import demo
from reviews.models import Evaluation, Feature, Project, Round, State
from reviews.views.common.own_features import own_features
from reviews.workflow.merging import revert
from reviews.workflow.people import accounts
from reviews.workflow.rounds import threads, votes
from tests.support.offers import text_of
from tests.support.pages import poll_url
from tests.support.people import browser_of, person
from tests.support.sample import GOOD

HTMX = {"HX-Request": "true"}


def add(harness, ident, state=State.IN_REVIEW, verdict="pass", to_confirm=0, round=None, **fields):
    """Store a feature with one round and its verdict. Submitting one would take a second."""
    project = harness.project
    feature = project.features.create(ident=ident, state=state, **{"title": ident, **fields})
    current = feature.rounds.create(number=1, **{"branch": ident, **(round or {})})
    current.evaluation = Evaluation.objects.create(
        project=project, round=current, frozen_case={}, verdict=verdict, to_confirm=to_confirm
    )
    current.save()
    feature.current = current
    feature.save()
    return feature


def groups(page):
    """Return the titles in each group, by the group's name."""
    sections = BeautifulSoup(page.text, "html.parser").select("section:has(.feature-rows)")
    return {each["id"]: [link.text for link in each.select(".row-title")] for each in sections}


def row_of(page, feature):
    return text_of(page, f"li:has(#feature-{feature.pk})")


@pytest.fixture
def bob(harness):
    return person(harness, "reviewer", "bob")


def test_mine_come_first_and_the_count_and_next_follow_them(harness, client, bob):
    anybodys, bobs, asked = (add(harness, ident) for ident in ("anybodys", "bobs", "asked"))
    bobs.reviewers.create(user=bob)
    asked.reviewers.create(user=harness.user)
    stuck = add(harness, "stuck", State.NEEDS_VERDICT)
    add(harness, "sent-back", State.CHANGES_REQUESTED, author=bob)
    add(harness, "building", State.BUILDING)
    add(harness, "merged", State.MERGED)

    page = client.get("/")

    assert list(groups(page).items()) == [
        ("yours", ["stuck", "asked", "anybodys"]),
        ("others", ["bobs", "sent-back"]),
        ("working", ["building"]),
    ]
    assert "<title>(3) Inbox" in page.text
    assert text_of(client.get("/waiting/"), "#waiting") == "3"
    assert client.get(f"/next/?after={asked.pk}").url == anybodys.get_absolute_url()
    assert client.get(f"/next/?after={anybodys.pk}").url == stuck.get_absolute_url()
    assert groups(browser_of(bob).get("/"))["yours"] == ["stuck", "bobs", "anybodys", "sent-back"]


def test_nothing_is_the_turn_of_a_viewer_and_an_outsider_finds_nothing(harness):
    add(harness, "secret", author=harness.user)

    assert groups(browser_of(person(harness, "viewer")).get("/")) == {"others": ["secret"]}
    assert groups(browser_of(person(harness)).get("/?q=secret&project=app")) == {}


def test_an_unread_mention_makes_even_merged_work_mine_until_it_is_opened(harness, client, bob):
    harness.submit(GOOD)
    feature = harness.merge()
    threads.comment(feature.current, harness.user, "@bob, is <b>this</b> right?")
    bobs = browser_of(bob)

    page = bobs.get("/")
    assert groups(page) == {"yours": ["Greet the user"]}
    assert "mentioned you in comment 1. @bob, is <b>this</b> right?" in row_of(page, feature)
    assert groups(client.get("/")) == {}

    bobs.get(feature.get_absolute_url())
    assert groups(bobs.get("/")) == {}


def test_a_mention_on_work_that_is_mine_anyway_puts_it_first_and_counts_once(harness, client, bob):
    add(harness, "earlier")
    mentioned = harness.submit(GOOD)
    Feature.objects.filter(pk=mentioned.pk).update(position=5)
    assert groups(client.get("/"))["yours"] == ["earlier", "Greet the user"]

    threads.comment(mentioned.current, bob, f"@{harness.user.username}, is this right?")

    assert groups(client.get("/"))["yours"] == ["Greet the user", "earlier"]
    assert text_of(client.get("/waiting/"), "#waiting") == "2"


def test_next_goes_on_from_the_top_after_a_feature_that_was_there_for_a_mention(
    harness, client, bob
):
    first, last = add(harness, "first"), add(harness, "last", position=9)
    mentioned = harness.submit(GOOD)
    Feature.objects.filter(pk=mentioned.pk).update(position=5)
    threads.comment(mentioned.current, bob, f"@{harness.user.username}, is this right?")

    client.get(mentioned.get_absolute_url())
    client.get(mentioned.get_absolute_url())
    assert client.get(f"/next/?after={mentioned.pk}").url == first.get_absolute_url()

    client.get(mentioned.get_absolute_url())
    assert client.get(f"/next/?after={mentioned.pk}").url == last.get_absolute_url()


def test_a_mention_no_longer_counts_once_its_reader_has_left_the_project(harness, bob):
    threads.comment(harness.submit(GOOD).current, harness.user, "@bob, is this right?")
    assert len(own_features(bob)) == 1

    harness.project.members.filter(user=bob).delete()

    assert own_features(bob) == {}


@pytest.mark.parametrize("address", ["/", "/projects/app/"])
def test_a_row_has_author_age_size_threads_conflict_verdict_and_turn(harness, client, bob, address):
    size = {"file_count": 3, "lines_added": 40, "lines_removed": 2}
    conflict = {"conflicts": ["a.py"], "compared_with": harness.project.tip}
    feature = add(harness, "work", verdict="fail", author=bob, round=size | conflict)
    Round.objects.update(created_at=timezone.now() - timedelta(hours=5))
    for number, kind in enumerate(["flag", "comment", "comment"]):
        feature.current.threads.create(number=number, kind=kind, author=bob)
    feature.current.threads.create(number=9, author=bob, closed_at=timezone.now())
    votes.ask_for_review(feature, bob, [harness.user.username])

    row = row_of(client.get(address), feature)

    assert row.startswith("✕ fail work Conflicts bob ·")
    assert row.endswith("in a.py. 1 flag 2 comments +40 −2 3 files you to review it 5 h")  # noqa: RUF001
    assert f"{harness.user} to review it" in row_of(browser_of(bob).get(address), feature)


def test_a_row_names_a_reverted_feature_beneath_it(harness, client):
    harness.submit(GOOD)
    greet = harness.merge()
    above = add(harness, "above", dependencies=["greet"])
    assert "reverted" not in row_of(client.get("/"), above)

    revert.request(greet, greet.current.number, harness.user, "It broke")
    harness.work()

    assert "needs work whose merge was reverted: greet." in row_of(client.get("/"), above)


def test_pages_and_the_api_find_the_same_features(harness, client, bob):
    tip = harness.project.tip
    add(harness, "a", description="Export the Études", author=bob)
    add(harness, "b", verdict="fail", round={"conflicts": ["x"], "compared_with": tip})
    add(harness, "c", verdict="incomplete", round={"conflicts": ["x"], "compared_with": "older"})
    add(harness, "d", verdict="incomplete", to_confirm=1).reviewers.create(user=bob)
    add(harness, "e", State.MERGED, description="export 100%", round={"branch": "topic/csv"})
    add(harness, "f", State.CLOSED, description="Export it to a_b\\c")
    Round.objects.get(feature__ident="c").threads.create(number=1, author=bob)
    token = {"Authorization": f"Bearer {accounts.make_token(harness.user, 'Test', 'read', None)}"}

    for query, expected in {
        "": "abcd",
        "q=EXPORT": "aef",
        "q=études+export": "a",
        "q=e%CC%81tudes": "a",
        "q=%25": "e",
        "q=_": "f",
        "q=%5C": "f",
        "q=topic/csv": "e",
        "q=export&state=closed": "f",
        "state=merged": "e",
        "author=bob": "a",
        "author=nobody": "",
        "project=app&verdict=fail": "b",
        "project=other": "",
        "verdict=incomplete": "c",
        "verdict=confirm": "d",
        "conflict=true": "b",
        "threads=true": "c",
        "mine=true": "abc",
    }.items():
        listed = [title for titles in groups(client.get(f"/?{query}")).values() for title in titles]
        assert "".join(sorted(listed)) == expected, query
        items = client.get(f"/api/v1/inbox?{query}", headers=token).json()["items"]
        assert "".join(item["id"] for item in items) == expected, query

    found = client.get("/projects/app/?q=export")
    assert groups(found) == {"in_review": ["a"], "merged": ["e"], "closed": ["f"]}
    (item,) = client.get("/api/v1/inbox?threads=true", headers=token).json()["items"]
    assert item.items() >= {"open_flags": 1, "branch": "c", "task": "review it"}.items()


@pytest.mark.parametrize(
    ("query", "refusal"),
    [("q=" + "x" * 201, "at most 200 characters"), ("state=lost", "State: Select a valid choice")],
    ids=["long", "unknown"],
)
def test_a_search_that_cannot_be_made_is_refused(harness, client, query, refusal):
    add(harness, "work")

    page = client.get(f"/?{query}")

    assert refusal in text_of(page, ".notice.bad")
    assert groups(page) == {}
    assert client.get(poll_url(page), headers=HTMX).status_code == 204


@pytest.mark.parametrize(("address", "group"), [("/", "yours"), ("/projects/app/", "in_review")])
def test_paging_and_polls_keep_the_search(harness, client, address, group):
    for number in range(27):
        add(harness, f"work-{number}")
    add(harness, "other")

    first = BeautifulSoup(client.get(f"{address}?q=work").text, "html.parser")
    second = client.get(first.select_one(f"#{group}-next")["href"])
    assert groups(second) == {group: ["work-25", "work-26"]}
    assert client.get(poll_url(second), headers=HTMX).status_code == 204

    Feature.objects.filter(ident="work-26").update(title="Renamed")
    assert groups(client.get(poll_url(second), headers=HTMX)) == {group: ["work-25", "Renamed"]}


def test_queries_do_not_grow_with_the_rows(harness, client, bob):
    def queries(idents):
        for ident in idents:
            feature = add(harness, ident, author=bob, dependencies=["greet"])
            feature.reviewers.create(user=harness.user)
            threads.comment(feature.current, bob, f"@{harness.user}")
        with CaptureQueriesContext(connection) as made:
            client.get("/")
            client.get("/projects/app/")
        return len(made)

    client.get("/projects/app/")  # The first page of a session writes to it.
    assert queries("a") == queries("bcdef")


def test_the_tour_comes_with_the_demo_and_links_to_its_features(harness, client, settings):
    assert 'id="tour"' not in client.get("/").text
    features = [add(harness, branch.name) for branch in demo.BRANCHES]
    Project.objects.update(repository=str(settings.DATA_FOLDER / "demo" / "taskboard"))

    tour = BeautifulSoup(client.get("/").text, "html.parser").select_one("#tour")

    *steps, last = (link["href"] for link in tour.select("a"))
    assert len(steps) == 5
    paths = {step.partition("?")[0] for step in steps}
    assert paths < {feature.get_absolute_url() for feature in features}
    assert last == "/new-project/"


def test_a_row_counts_its_approvals(harness, client, bob):
    feature = add(harness, "work")
    assert "approval" not in row_of(client.get("/"), feature)
    feature.current.votes.create(author=bob, evaluation=feature.current.evaluation)
    assert "1 approval " in row_of(client.get("/"), feature)
    harness.configure(approvals=2)
    assert "1 of 2 approvals" in row_of(client.get("/"), feature)


def test_rows_are_drawn_from_the_columns_that_were_fetched(harness, client, bob, monkeypatch):
    add(harness, "in-review", author=bob, round={"conflicts": ["a.py"]})
    add(harness, "stuck", State.NEEDS_VERDICT, verdict="incomplete", to_confirm=1)
    monkeypatch.setattr("django.db.models.Model.refresh_from_db", None)
    assert groups(client.get("/")) == {"yours": ["stuck", "in-review"]}
