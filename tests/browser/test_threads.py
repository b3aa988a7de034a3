"""Two people discuss one change. The first is on a link where each answer takes 500 ms."""

from playwright.sync_api import expect

from reviews.models import Job
from tests.support.browser import delay_answers, keys, press
from tests.support.model import call
from tests.support.waiting import eventually


def work(harness):
    eventually(Job.objects.active().exists)
    harness.work()


def test_from_a_comment_through_a_suggestion_to_two_approvals(
    harness, model, page, colleague, visit
):
    harness.use_rubric(*(line for line in harness.project.rubric.lines if line.key == "unit-tests"))
    harness.configure(approvals=2)
    feature = harness.submit({"greet.py": "def greet():\n\tprint('hello')\n"})
    visit(feature)
    visit(feature, on=colleague)
    delay_answers(page, 500)
    mine, theirs = page.locator("#thread-1"), colleague.locator("#thread-1")

    page.locator('.row[data-new="2"] > i').last.click()
    keys(page, "t")
    page.keyboard.type("Is this loud enough, @b")
    keys(page, "Tab", "Control+Enter")
    expect(page.locator(".sending")).to_contain_text("Is this loud enough, @bob")
    expect(theirs.locator(".mention")).to_have_text("@bob")
    expect(theirs.locator("summary")).to_contain_text("Comment 1")
    expect(page.locator(".sending")).to_have_count(0)
    colleague.get_by_text("History: who did what").click()
    press(theirs, "Resolve")
    expect(colleague.locator("#history")).to_contain_text("resolved comment 1")
    theirs.locator("summary").click()
    theirs.get_by_role("button", name="Reopen").click()
    expect(theirs.get_by_role("button", name="Resolve")).to_be_visible()
    # This is the second half of a double click.
    theirs.get_by_role("button", name="Resolve").dispatch_event("click", {"detail": 2})
    expect(mine.get_by_role("button", name="Resolve")).to_be_visible()

    # What the colleague says arrives in the middle of a reply, which also outlasts a reload.
    press(mine, "Reply")
    page.keyboard.type("Half a ")
    press(theirs, "Reply")
    press(theirs, "Suggest an edit")
    reply = theirs.get_by_label("Your reply")
    expect(reply).to_have_value("```suggestion\n\tprint('hello')\n```")
    reply.fill("```suggestion\n\tprint('HELLO')\n```")
    press(theirs, "Send reply")
    expect(mine.locator("ins")).to_contain_text("HELLO")
    page.keyboard.type("thought: who calls it?")
    page.reload()
    expect(mine.get_by_label("Your reply")).to_have_value("Half a thought: who calls it?")
    assert feature.events.filter(text__startswith="resolved").count() == 1

    citation = {"path": "greet.py", "quote": "def greet"}
    model.judge.will(call("reply", answer="Nobody does.", citations=[citation]))
    press(mine, "Ask the judge")
    work(harness)
    expect(theirs.locator(".message").last).to_contain_text("a model")
    expect(theirs.locator(".citation a")).to_have_text("greet.py:1")

    press(mine, "Apply suggestion")
    work(harness)
    expect(page.locator(".rounds [aria-current]")).to_contain_text("Round 2")
    expect(page.locator("#merge-hint")).to_contain_text("It needs 1 more approval, from bob.")
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
    colleague.get_by_role("link", name="Go to round 2").click()
    press(colleague, "Approve")
    page.locator("#merge-button").click()
    work(harness)
    expect(page.locator("#status")).to_contain_text("Merged into main")
    assert harness.repo.show("greet.py") == "def greet():\n\tprint('HELLO')"
