"""Two people have one feature open, and each acts while the other is in the middle of something."""

from playwright.sync_api import expect

from reviews.diffs.files import key_of
from reviews.models import Job, Thread
from tests.support.browser import after_two_polls, follow, keys, press
from tests.support.sample import BROKEN, GOOD, SKIPPING
from tests.support.waiting import eventually


def work(harness):
    eventually(Job.objects.active().exists)
    harness.work()


def request_changes(page, text):
    page.locator("#request-changes-button").click()
    page.get_by_label("What should change?").fill(text)
    press(page.locator("dialog[open]"), "Request changes")
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_a_merge_that_is_being_confirmed_is_refused_with_the_new_flag(
    harness, page, colleague, visit
):
    feature = harness.submit(GOOD)
    visit(feature)
    visit(feature, on=colleague)

    def object_and_then_confirm(confirmation):
        request_changes(colleague, "It leaks the key")
        confirmation.accept()

    page.once("dialog", object_and_then_confirm)
    keys(page, "m")

    expect(page.locator("#toast")).to_contain_text("bob raised flag 1: “It leaks the key”")
    expect(page.locator("#merge-button")).to_have_text("Merge anyway…")
    assert harness.feature().state == "changes_requested"


def test_a_reason_is_kept_when_a_flag_comes_while_it_is_typed(harness, page, colleague, visit):
    feature = harness.submit(BROKEN)
    visit(feature)
    visit(feature, on=colleague)
    press(page, "Merge anyway…")
    dialog = page.locator("dialog[open]")
    dialog.get_by_label("Why is that acceptable?").fill("That test is flaky")

    request_changes(colleague, "It is not flaky")
    expect(page.locator("#conversation")).to_contain_text("It is not flaky")
    press(dialog, "Merge anyway")

    expect(dialog.get_by_role("alert")).to_contain_text("bob raised flag 1: “It is not flaky”")
    expect(dialog.get_by_label("Why is that acceptable?")).to_have_value("That test is flaky")
    assert harness.feature().state == "changes_requested"
    press(dialog, "Merge anyway")
    work(harness)
    expect(colleague.locator("#status")).to_contain_text(
        "despite open flag 1: “That test is flaky”"
    )


def test_a_waiver_s_reason_outlasts_escape_a_drop_and_a_reload(harness, page, colleague, visit):
    feature = harness.submit({**SKIPPING, "extra.txt": "x\n"})
    visit(feature)
    visit(feature, on=colleague)
    waive, reason = page.locator("#diff").get_by_text("Waive…"), page.locator("#waive-text")
    waive.click()
    reason.fill("It is flaky")
    keys(page, "Escape")
    page.reload()
    waive.click()
    expect(reason).to_have_value("It is flaky")

    colleague.locator(f"#f-{key_of('extra.txt')} [data-drop]").click()
    work(harness)

    # The page of the person who dropped goes on to the new round. The other stays, and is told.
    expect(colleague.locator(".rounds [aria-current]")).to_contain_text("Round 2")
    expect(page.locator("#status")).to_contain_text("Round 2 is the current one.")
    expect(reason).to_have_value("It is flaky")
    page.reload()
    expect(page.locator(".rounds [aria-current]")).to_contain_text("Round 1")
    page.get_by_role("link", name="Go to round 2").click()
    expect(page.get_by_text("and did not send it")).to_contain_text("It is flaky")


def test_a_colleague_s_merge_does_not_move_somebody_who_is_typing(harness, page, colleague, visit):
    harness.submit({"part.py": ""}, "part")
    feature = harness.submit(GOOD)
    visit(feature)
    visit(feature, on=colleague)
    keys(page, "r", "Escape", "j", "c")
    page.keyboard.type("Half a ")

    press(colleague, "Merge")
    work(harness)
    expect(page.locator("#status")).to_contain_text("by bob")
    after_two_polls(page)
    page.keyboard.type("thought")
    keys(page, "Control+Enter")

    assert eventually(Thread.open_flags_on(feature).first).text == "Half a thought"
    expect(page.locator("h1")).to_have_text("Greet the user")


def test_a_draft_of_the_settings_does_not_undo_what_was_saved_since(
    harness, page, colleague, visit
):
    visit("/projects/app/settings/")
    page.get_by_label("Tests").fill("npm test")
    follow(page, "Generator")
    page.get_by_label("Rounds per feature").fill("9")
    visit("/projects/app/settings/", on=colleague)
    colleague.get_by_label("Tests").fill("make test")
    follow(colleague, "Generator")
    colleague.get_by_label("Turns per round").fill("7")
    press(colleague, "Save")
    expect(colleague.get_by_text("The settings are saved.")).to_be_visible()

    page.reload()
    expect(page.get_by_label("Turns per round")).to_have_value("7")
    press(page, "Save")
    expect(page.get_by_text("Somebody has changed this to “make test”")).to_be_visible()
    follow(page, "Generator edited")
    expect(page.get_by_role("link", name="Commands error")).to_be_visible()
    expect(page.get_by_text("Somebody has changed this")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    project = harness.project
    assert (project.test_command, project.max_rounds, project.max_turns) == ("npm test", 9, 7)
