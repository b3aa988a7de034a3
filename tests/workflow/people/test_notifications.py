import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from reviews import limits
from reviews.models import Job, Member, Notification, NotificationAddress, Project, Step
from reviews.workflow.admin import housekeeping
from reviews.workflow.people import accounts, addresses, notifications, team
from reviews.workflow.rounds import threads
from tests.support.offers import text_of
from tests.support.pages import poll_url
from tests.support.people import browser_of, person

HTMX = {"HX-Request": "true"}


@pytest.fixture
def ann(harness):
    return person(harness, "viewer", "ann")


@pytest.fixture
def tell(harness, ann):
    def tell(text, kind="mention", **options):
        notifications.send([ann], kind, harness.feature(), text, **options)
        return Notification.objects.first()

    return tell


@pytest.fixture
def url(ann, receiver):
    """Ann's address, at which she wants to hear of mentions."""
    url = receiver.url.replace("http", "json") + "/hunter2"
    addresses.allow_services(["json"])
    addresses.save(ann, url, ["mention"])
    return url


def test_the_page_lists_the_unread_first_and_marks_only_those_that_it_showed(
    ann, tell, monkeypatch
):
    monkeypatch.setattr(limits, "PAGE_ITEMS", 2)
    browser, first, second = browser_of(ann), tell("<b>One</b>"), tell("Two")
    notifications.mark_each_read(Notification.objects.filter(pk=tell("Three").pk))

    page = browser.get("/notifications/")
    assert list(page.context["page"]) == [second, first]
    assert "&lt;b&gt;One" in page.text
    assert text_of(page, "#unread") == "2"
    assert "Three" in browser.get("/notifications/?page=2").text

    later = tell("Four")
    browser.post("/notifications/read/", {"seen": page.context["newest_unread"]})
    assert list(Notification.objects.filter(read_at=None)) == [later]


def test_the_poll_for_the_inbox_brings_the_unread_count(ann, tell):
    browser = browser_of(ann)
    poll = poll_url(browser.get("/waiting/", headers=HTMX))
    assert browser.get(poll, headers=HTMX).status_code == 204
    tell("One")
    assert text_of(browser.get(poll, headers=HTMX), "[hx-swap-oob$='#unread']") == "1"


def test_whoever_loses_their_role_is_shown_nothing_and_sent_nothing(
    harness, ann, tell, url, receiver
):
    tell("A secret plan")
    team.remove(Member.objects.get(user=ann), harness.user)
    harness.work()

    assert "secret plan" not in browser_of(ann).get("/notifications/").text
    assert receiver.posts == []


def test_the_api_lists_and_marks_those_of_the_tokens_project(harness, ann, tell):
    def client(project):
        secret = accounts.make_token(ann, f"For {project}", "act", project)
        return Client(headers={"Authorization": f"Bearer {secret}"})

    def mark(client, **body):
        return client.post("/api/v1/notifications/read", body, "application/json").json()["unread"]

    other = Project.objects.create(name="other", repository="/nowhere", tip="0" * 40)
    other.members.create(user=ann, role="viewer")
    here, elsewhere, first = client(harness.project), client(other), tell("One")
    tell("Two")

    assert elsewhere.get("/api/v1/notifications").json()["items"] == []
    mark(elsewhere)
    assert mark(here, keys=[first.pk]) == 1
    (unread,) = here.get("/api/v1/notifications?unread=true").json()["items"]
    assert (unread["text"], unread["project"]) == ("Two", "app")
    assert mark(here) == 0


def test_an_address_needs_an_allowed_service_and_is_never_shown(harness, ann):
    browser, given = browser_of(ann), {"url": "jsons://example.com/hunter2", "kinds": ["reply"]}
    assert "allow no service" in browser.post("/account/address/", given, headers=HTMX).text
    browser_of(harness.user).post("/system/services/", {"services": ["json", "slack"]})

    browser.post("/account/address/", given)
    browser.post("/account/address/", {"kinds": ["mention", "approved"]})

    address = NotificationAddress.objects.get()
    assert (address.url, address.kinds) == (given["url"], ["mention", "approved"])
    page = browser.get("/account/")
    assert "JSON over HTTP" in page.text
    assert "hunter2" not in page.text
    browser.post("/account/address/remove/")
    assert not NotificationAddress.objects.exists()


def test_a_chosen_kind_is_delivered_after_an_outage(harness, ann, tell, url, receiver, submit):
    thread = threads.comment(submit(), person(harness, "reviewer", "bob"), "Look, @ann")
    tell("Somebody replied.", "reply")
    receiver.status = 503
    harness.work()
    assert "answered 503. It will be tried again" in text_of(
        browser_of(ann).get("/account/"), "#address"
    )
    receiver.status = 200
    harness.let_time_pass()
    harness.work()

    sent = json.loads(receiver.posts[-1][1])
    assert sent["title"] == f"app: {harness.feature().text.headline}"
    assert sent["message"].splitlines() == [
        "bob mentioned you in comment 1.",
        "“Look, @ann”",
        f"http://127.0.0.1:8000{thread.get_absolute_url()}",
    ]
    job = Job.objects.get(step=Step.DELIVER)
    assert job.message == "It was delivered."
    assert "hunter2" not in str(job.arguments)


def test_a_builders_words_stay_in_the_product(tell, url):
    assert tell("The builder replied.", words="KEY=1").words == "KEY=1"
    assert Job.objects.get(step=Step.DELIVER).arguments["lines"] == ["The builder replied."]


def test_a_service_that_is_no_longer_allowed_gets_nothing(harness, tell, url, receiver):
    tell("One")
    addresses.allow_services(["slack"])
    harness.work()

    assert "not allowed" in Job.objects.get(step=Step.DELIVER).message
    assert receiver.posts == []


def test_a_test_is_sent_one_at_a_time_and_tried_once(harness, ann, url, receiver):
    browser, receiver.status = browser_of(ann), 500
    browser.post("/account/address/test/")
    assert "on its way" in browser.post("/account/address/test/", headers=HTMX).text
    harness.work()

    assert Job.objects.get(step=Step.DELIVER).status == "failed"
    assert "answered 500" in browser.get("/account/address/delivery/", headers=HTMX).text


def test_housekeeping_clears_what_is_old_but_keeps_the_last_delivery(ann, tell, url):
    old, new = tell("Old"), tell("New")
    long = timedelta(days=limits.NOTIFICATION_DAYS + 1)
    Notification.objects.filter(pk=old.pk).update(created_at=F("created_at") - long)
    Job.objects.update(status="done", finished_at=F("created_at") - long)

    housekeeping.tidy()

    assert list(Notification.objects.all()) == [new]
    assert Job.objects.get(step=Step.DELIVER) == addresses.address_of(ann).last_delivery
