"""What is typed into a form outlasts a reload, until the server has accepted it."""

from playwright.sync_api import expect

from reviews.diffs.files import key_of
from reviews.models import Run, Viewed
from reviews.workflow import planning
from reviews.workflow.features import runs
from tests.support.browser import keys, press
from tests.support.harness import eventually, paths
from tests.support.model import plan
from tests.support.sample import GOOD

RUBRIC = "/projects/app/rubric/"


def test_the_rubric_keeps_its_added_and_removed_lines(harness, page, visit):
    visit(RUBRIC)
    lines = page.locator(".rubric > li")
    count = lines.count()
    press(page, "Remove line 1")
    expect(lines).to_have_count(count - 1)
    page.reload()
    expect(lines).to_have_count(count - 1)

    press(page, "Add a line")
    expect(lines).to_have_count(count)
    lines.last.locator(".text textarea").fill("Nothing is logged twice")
    lines.first.get_by_role("checkbox").first.uncheck()
    page.reload()
    expect(lines.last.locator(".text textarea")).to_have_value("Nothing is logged twice")

    press(page, "Save as a new version")
    eventually(lambda: harness.project.rubric.version == 2)
    saved = harness.project.rubric.lines
    assert (saved[0].enabled, saved[-1].text) == (False, "Nothing is logged twice")
    page.wait_for_function("localStorage.length === 0")


def test_a_draft_can_be_discarded(harness, page, visit):
    visit("/projects/app/features/new/")
    page.get_by_label("Description").fill("Wave")
    page.reload()
    expect(page.get_by_label("Description")).to_have_value("Wave")
    press(page, "Discard them")
    expect(page.get_by_label("Description")).to_have_value("")


def test_back_from_a_calibration_leads_to_the_edited_rubric(harness, page, visit):
    harness.sample(GOOD, "pass")
    visit(RUBRIC)
    page.locator("[name=instructions]").fill("Be strict")
    press(page, "Only test")
    page.wait_for_url("**/calibration/**")
    page.go_back()
    expect(page.locator("[name=instructions]")).to_have_value("Be strict")


def test_a_plan_keeps_its_edits(harness, page, visit, model):
    model.planner.will(plan("cart", "pay cart"))
    draft = planning.request(harness.project, harness.user, "A shop")
    harness.work()
    visit(draft)
    page.get_by_label("Title").first.fill("Basket")
    page.reload()
    expect(page.get_by_label("Title").first).to_have_value("Basket")
    press(page, "Approve and build")
    expect(page.get_by_text("Committing the plan")).to_be_visible()


def test_a_secret_is_not_kept_and_leaving_it_asks_first(harness, page, visit):
    visit("/projects/app/settings/")
    page.get_by_label("The host's token").click()
    page.keyboard.type("hush")
    page.get_by_label("Tests").fill("npm test")
    assert "hush" not in page.evaluate("JSON.stringify(localStorage)")
    asked = []
    page.once("dialog", lambda question: (asked.append(question.type), question.accept()))
    page.reload()
    assert asked == ["beforeunload"]
    expect(page.get_by_label("Tests")).to_have_value("npm test")


def test_a_budget_s_dialog_opens_with_what_was_saved(harness, page, visit):
    visit(runs.build_all(harness.project, harness.user))
    for typed in ("20", None):
        press(page, "Budget…")
        if typed:
            page.get_by_label("Budget for the run").fill(typed)
        press(page, "Save")
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.get_by_text("of $20.00")).to_be_visible()
    assert Run.objects.get().budget == 20


def test_the_key_for_the_next_flag_unfolds_a_viewed_file(harness, page, visit):
    feature = harness.submit(GOOD)
    harness.flag("Louder", "greet.py", 1)
    visit(feature)
    page.get_by_label("Viewed").check()
    eventually(Viewed.objects.exists)
    page.reload()
    expect(page.locator("#diff").get_by_text("Louder")).to_be_hidden()
    keys(page, "f")
    expect(page.locator("#diff .rows").get_by_text("Louder")).to_be_visible()


def test_on_a_phone_the_line_s_buttons_cover_no_code_and_a_drop_asks(harness, page, visit):
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.set_viewport_size({"width": 375, "height": 700})
    visit(harness.submit({"a.txt": "one\ntwo\n", "b.txt": "x\n"}))
    row = page.locator(f'#f-{key_of("a.txt")} .row[data-new="2"]')
    row.locator("i").last.click()
    code, button = row.locator("code").bounding_box(), row.get_by_text("Drop hunk").bounding_box()
    assert button["y"] >= code["y"] + code["height"]

    asked = []
    page.once("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    press(row, "Drop hunk")
    assert asked == ["Make a new round without these lines?"]
    assert paths(harness.feature().current) == ["a.txt", "b.txt"]
    assert harness.feature().state == "in_review"
