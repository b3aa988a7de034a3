import re

from playwright.sync_api import expect

from reviews import limits
from reviews.diffs.files import key_of
from reviews.models import Job, Viewed
from tests.support.browser import follow, keys, press
from tests.support.diffs import trace_steps
from tests.support.waiting import eventually

NUMBERS = "".join(f"line {number}\n" for number in range(1, 101))
EDITED = re.sub(r"line (10|50|90)\n", r"edit \1\n", NUMBERS)


def test_a_file_in_several_steps_takes_notes_links_viewed_marks_and_drops(
    harness, page, visit, monkeypatch
):
    monkeypatch.setattr(limits, "FIRST_PAGE_ROWS", 1)
    harness.repo.commit({"a.txt": NUMBERS})
    feature = harness.submit({"a.txt": EDITED, "b.md": "# Notes\n"})
    trace_steps(feature, {"Pay": ["a.txt:90"], "Ship": ["a.txt:10"]})
    harness.flag("Why ten?", "a.txt", 10)
    harness.flag("Why thirty?", "a.txt", 30)
    visit(feature, f"?order=steps#f-{key_of('a.txt')}-new50")
    expect(page.locator(".selected code")).to_have_text("edit 50")
    expect(page.locator(".add code")).to_have_text(["edit 90", "edit 10", "edit 50", "# Notes"])
    expect(page.locator('.row[data-new="30"] + .note')).to_contain_text("Why thirty?")
    expect(page.locator('.row[data-new="10"] + .note')).to_contain_text("Why ten?")
    expect(page.locator(".file div.note")).to_have_count(2)

    for count, box in zip("001", page.get_by_label("Viewed").all(), strict=False):
        box.check()
        expect(page.locator("#viewed-count")).to_have_text(count)
    eventually(Viewed.objects.exists)

    page.get_by_role("link", name="Whole file").first.click()
    lines = page.locator(".file").first.locator(".row[data-new]")
    expect(lines).to_have_count(100)
    expect(page.get_by_role("button", name="Whole file")).to_have_attribute("aria-pressed", "true")
    keys(page, "x")
    expect(page.get_by_text("line 70")).to_have_count(0)
    expect(page.locator('.row[data-new="30"] + .note')).to_be_visible()
    press(page, "Rendered")
    expect(page.locator(".document").get_by_role("heading")).to_have_text("Notes")

    follow(page, "By step")
    page.get_by_role("button", name="Show this file").nth(2).click()
    page.get_by_text("edit 50", exact=True).hover()
    press(page, "Drop hunk")
    eventually(Job.objects.active().exists)
    harness.work()
    expect(page.locator(".add code")).to_have_text(["edit 10", "edit 90", "# Notes"])
