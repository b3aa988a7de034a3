"""The pages on a link where each answer takes 800 ms, and on one that breaks."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews import limits
from reviews.models import Job, Thread
from tests.support.browser import delay_answers, keys, press
from tests.support.sample import GOOD
from tests.support.waiting import eventually


@pytest.fixture
def slow(page, visit):
    """Opens a page quickly, and makes the link slow from then on."""

    def slow(thing):
        visit(thing)
        delay_answers(page, 800)

    return slow


def test_a_page_follows_an_evaluation_and_a_merge(harness, page, slow):
    slow(harness.submit(GOOD, work=False))
    expect(page.get_by_text("Making the diff…")).to_be_visible()
    harness.work()
    expect(page.locator("#verdict")).to_contain_text("pass")
    expect(page.locator(".row.add")).to_contain_text("hello")

    press(page, "Merge")
    expect(page.locator("#status")).to_contain_text("Merging into main")
    harness.work()
    expect(page.locator("#status")).to_contain_text("Merged into main")


@pytest.mark.parametrize("script", ["file-views.js", "live.js", "loading.js"])
def test_a_page_says_so_if_one_of_its_scripts_does_not_arrive(harness, page, visit, script):
    feature, notice = harness.submit(GOOD), page.get_by_text("has not loaded fully")
    page.route(f"**/{script}", lambda route: route.abort())
    visit(feature)
    expect(notice).to_be_visible()

    page.unroute_all()
    page.reload()
    expect(notice).to_have_count(0)


def test_the_code_is_shown_while_a_script_is_held_up(harness, page, visit, live_server):
    feature, held = harness.submit(GOOD), []
    page.route("**/file-views.js", lambda route: held.append(route))
    page.goto(live_server.url + feature.get_absolute_url(), wait_until="commit")
    eventually(lambda: page.evaluate("performance.getEntriesByType('paint').length"))
    expect(page.get_by_text("has not loaded fully")).to_be_visible()

    held[0].continue_()
    expect(page.get_by_text("has not loaded fully")).to_have_count(0)


def test_rows_that_are_on_their_way_are_marked_as_loading(harness, page, visit, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_PAGE_ROWS", 5)
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 5)
    feature, held = harness.submit({"long.txt": "A line\n" * 20}), []
    page.route("**/files/*/?*from=5*", lambda route: held.append(route))
    visit(feature)
    expect(page.locator(".row.add")).to_have_count(5)
    expect(page.locator(".more")).to_have_attribute("aria-busy", "true")

    eventually(lambda: page.evaluate("true") and held)
    held[0].continue_()
    expect(page.locator(".row.add")).to_have_count(20)


def test_a_flag_that_is_sent_twice_in_impatience_is_raised_once(harness, page, slow):
    slow(harness.submit(GOOD))
    keys(page, "C")
    page.keyboard.type("Louder")
    keys(page, "Control+Enter", "Control+Enter")
    expect(page.locator("#conversation .prose")).to_have_text("Louder")
    assert Thread.objects.count() == 1


def test_typing_goes_on_while_the_rubric_form_is_being_drawn_again(harness, page, slow):
    slow("/projects/app/rubric/")
    lines = page.locator(".rubric > li")
    before = lines.count()
    press(page, "Add a line")
    page.locator("[name=instructions]").press_sequentially("Be strict about logging", delay=60)

    expect(lines).to_have_count(before + 1)
    expect(page.locator("[name=instructions]")).to_have_value("Be strict about logging")


def test_a_page_says_that_it_is_cut_off_and_catches_up_afterwards(harness, page, visit):
    visit(harness.submit(GOOD))
    keys(page, "C")
    page.keyboard.type("Louder")
    page.context.set_offline(True)
    expect(page.locator("#connection")).to_contain_text("harnessweb is not answering")
    keys(page, "Control+Enter")
    expect(page.locator("dialog[open]")).to_contain_text("harnessweb did not answer")
    harness.merge()

    page.context.set_offline(False)
    expect(page.locator("#status")).to_contain_text("Merged into main")
    expect(page.locator("#connection")).to_be_hidden()
    keys(page, "Control+Enter")
    assert eventually(Thread.objects.first).text == "Louder"


def test_a_page_that_is_signed_out_says_so_and_stays(harness, page, visit):
    visit(harness.submit(GOOD))
    keys(page, "C")
    page.keyboard.type("Louder")
    Session.objects.all().delete()
    expect(page.locator("#connection")).to_contain_text("You are signed out.")
    expect(page.locator("dialog[open] textarea")).to_have_value("Louder")


def test_a_submitted_branch_s_form_leads_to_its_feature_and_leaves_no_draft(harness, page, slow):
    harness.repo.branch("own", GOOD)
    slow("/projects/app/submit/")
    page.get_by_label("Branch").fill("own")
    press(page, "Submit")
    expect(page.get_by_text("Reading the repository…")).to_be_visible()
    assert page.evaluate("localStorage.length") == 1
    eventually(Job.objects.active().exists)
    harness.work()
    expect(page.get_by_text("own is round 1 of own.")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0
