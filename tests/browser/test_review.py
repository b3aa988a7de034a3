import re

from playwright.sync_api import expect

from reviews import limits
from reviews.diffs.files import key_of
from reviews.models import Job, Thread, Viewed
from tests.support.browser import follow, keys, press
from tests.support.harness import paths
from tests.support.people import PASSWORD, person
from tests.support.sample import BROKEN, GOOD, SKIPPING
from tests.support.waiting import eventually

NUMBERS = "".join(f"line {number}\n" for number in range(1, 101))
EDITED = NUMBERS.replace("line 10\n", "ten\nmore\n").replace("line 90\n", "ninety\n")


def number(page, line):
    return page.locator(f'.row[data-new="{line}"] > i').last


def work(harness):
    eventually(Job.objects.active().exists)
    harness.work()


def test_reading_gaps_links_layouts_and_the_filter(harness, page, visit, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_PAGE_ROWS", 1)
    harness.repo.commit({"a.txt": NUMBERS})
    feature = harness.submit({"a.txt": EDITED, "uv.lock": "locked\n"})
    visit(feature, f"#f-{key_of('a.txt')}-new50-51")
    expect(page.locator(".selected code")).to_have_text(["line 49", "line 50"])
    press(page, "6 unchanged lines")
    number(page, 2).click()
    assert page.url.endswith("-new2")
    keys(page, "s")
    expect(page.locator(".pair .selected code")).to_have_text("line 2")

    expect(page.get_by_text("locked")).to_be_hidden()
    page.get_by_label("Filter files").fill("generated")
    expect(page.locator(".file:visible h3")).to_have_text("uv.lock")
    press(page, "Show this file")
    expect(page.get_by_text("locked")).to_be_visible()


def test_a_half_typed_flag_on_a_range_survives_an_update_and_a_reload(harness, page, visit):
    harness.repo.commit({"a.txt": NUMBERS})
    feature = harness.submit({"a.txt": EDITED}, work=False)
    harness.work(until="evaluate")
    visit(feature)
    number(page, 9).click()
    number(page, 11).click(modifiers=["Shift"])
    press(page, "Flag or comment on this line")
    page.keyboard.type("Too **lo")
    harness.work()
    expect(page.locator("#verdict")).to_contain_text("pass")
    page.keyboard.type("ud**")
    for _ in range(2):
        page.reload()
        expect(page.get_by_label("Your flag or comment")).to_have_value("Too **loud**")
    press(page.locator(".rows"), "Add flag")
    expect(page.locator('.row[data-new="11"] + .flag strong').last).to_have_text("loud")
    assert Thread.objects.get().place == "a.txt:9-11"
    expect(page.locator("#tree .noted")).to_have_text("1")

    assert "/rounds/1/" in page.url

    number(page, 10).click()
    keys(page, "c", "A", "n", "d")
    harness.submit({"a.txt": f"top\n{EDITED}"}, message="Flag 1: It has to be.")
    visit(feature)
    expect(page.get_by_text("You typed this earlier and did not send it: And")).to_be_visible()
    expect(page.locator('.row[data-new="12"] + .flag')).to_contain_text("It has to be.")


def test_a_hunk_is_dropped_with_one_click(harness, page, visit):
    harness.repo.commit({"a.txt": NUMBERS})
    visit(harness.submit({"a.txt": EDITED}))
    page.get_by_text("more", exact=True).hover()
    press(page, "Drop hunk")
    work(harness)
    expect(
        page.locator("#status").get_by_text("dropped the edit at a.txt:10-11 from round 1")
    ).to_be_visible()
    expect(page.locator(".add code")).to_have_text(["ninety"])

    follow(page, "Round 1 pass")
    press(page, "Go on from this round")
    expect(page.locator("#status").get_by_text("chose to go on from round 1")).to_be_visible()


def test_a_whole_review_from_the_keyboard_ends_at_the_next_item(harness, page, visit):
    harness.repo.commit({"a.txt": NUMBERS})
    feature = harness.submit({"a.txt": EDITED, "b.txt": "junk\n"})
    other = harness.submit({"part.py": ""}, "part")
    visit(feature)
    keys(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous hunk")
    keys(page, "Escape", "]", "]", "d")
    work(harness)
    expect(page.locator(".file")).to_have_count(1)
    assert paths(harness.feature().current) == ["a.txt"]

    keys(page, "n", "n", "j", "J", "c")
    page.keyboard.type("Why?")
    keys(page, "Control+Enter")
    expect(page.locator(".rows div.flag")).to_contain_text("a.txt:91-92")
    keys(page, "v")
    expect(page.locator("#viewed-count")).to_have_text("1")
    eventually(Viewed.objects.exists)

    expect(page.locator("#merge-button")).to_have_text("Merge anyway…")
    keys(page, "m")
    expect(page.get_by_role("dialog")).to_contain_text("raised flag 1 at a.txt:91-92: “Why?”")
    page.keyboard.type("It is only a question")
    keys(page, "Control+Enter")
    expect(page.get_by_text("Approved.")).to_be_visible()
    harness.work()
    expect(page).to_have_url(re.compile(f"{other.get_absolute_url()}$"))
    expect(page.get_by_role("alert")).to_contain_text("Greet the user: Merged into main")
    expect(page).to_have_title(re.compile(r"^\(1\) Say goodbye"))


def test_a_finding_stands_at_its_line_and_feedback_can_be_copied(harness, page, visit):
    visit(harness.submit({**SKIPPING, **BROKEN}))
    expect(page.locator('.row[data-new="2"] + .finding')).to_contain_text("skipped")
    follow(page, "The unit tests pass")
    expect(page.locator("#evidence .log")).to_contain_text("BROKEN")
    keys(page, "Escape")
    press(page, "Request changes")
    press(page.get_by_role("dialog"), "Request changes")
    press(page, "Feedback for your agent…")
    expect(page.locator("#feedback pre")).to_contain_text("Fix first")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()").startswith("# Changes requested")


def test_merge_when_it_passes_and_revert(harness, page, visit):
    visit(harness.submit(GOOD, work=False))
    press(page, "Merge when it passes")
    expect(page.get_by_text("It will be merged if it passes")).to_be_visible()
    harness.work()
    expect(page.locator(".add code")).to_have_text("print('hello')")
    press(page, "Revert…")
    page.get_by_label("What is wrong with it?").fill("Too early")
    press(page, "Revert")
    work(harness)
    expect(page.locator("#status").get_by_text("Its merge was reverted")).to_be_visible()
    assert harness.marks()["greet"] is False


def test_a_viewer_signs_in_and_is_offered_only_what_they_may_do(harness, visit, page):
    feature = harness.submit(SKIPPING)
    harness.flag("Why?")
    person(harness, "viewer", "ada")
    page.context.clear_cookies()
    visit(feature)
    page.get_by_label("User name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.locator(".row").first.hover()

    for key in "mrC":
        page.keyboard.press(key)

    offered = set(page.locator("main button:visible").all_inner_texts()) - {""}
    assert offered == {"Keys ?"}
    expect(page.locator("dialog[open]")).to_have_count(0)
