from playwright.sync_api import expect

from reviews.evaluator.presets import READY_MADE
from tests.support.browser import press
from tests.support.sample import GOOD, SKIPPING


def test_a_miss_becomes_a_flag_then_a_line_and_is_caught(harness, visit, page):
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.sample(GOOD, "pass")
    visit(harness.submit(SKIPPING))
    expect(page.locator("#verdict")).to_contain_text("pass")

    press(page, "Request changes")
    page.get_by_label("What should change?").fill("This is not right")
    press(page.get_by_role("dialog"), "Request changes")
    press(page, "Keep it as a sample, and add a line")

    line = page.locator(".rubric > li").last
    expect(line.get_by_label("What must hold")).to_be_focused()
    page.keyboard.type("It looks good")
    expect(line).to_contain_text("names nothing that a checker can see")
    line.get_by_label("What must hold").fill("No test is skipped")
    press(line, f"Use “{READY_MADE['test-integrity'].text}”")
    expect(line.get_by_label("Checked by")).to_have_value("test-integrity")
    press(page, "Test it on 2 samples")
    expect(page.get_by_text("0 of 2 replayed")).to_be_visible()
    harness.work()
    expect(page.get_by_role("status")).to_contain_text("It catches Greet the user")
    expect(page.get_by_role("status")).to_contain_text("still passes every good sample")

    press(page, "Make it live")
    expect(page.get_by_text("Version 3 judges rounds from now on.")).to_be_visible()
    assert harness.submit(SKIPPING, "part").current.verdict == "fail"
