"""What is typed into a form outlasts a reload, until the server has accepted it."""

from playwright.sync_api import expect

from reviews.diffs.files import key_of
from reviews.models import Run, Thread, Viewed
from reviews.workflow import planning
from reviews.workflow.features import runs
from tests.support.browser import follow, keys, press
from tests.support.harness import paths
from tests.support.model import plan
from tests.support.sample import GOOD
from tests.support.waiting import eventually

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
    summary = lines.first.locator("summary")
    summary.click()
    lines.first.get_by_label("On", exact=True).uncheck()
    expect(summary.get_by_text("Off", exact=True)).to_be_visible()
    lines.last.locator("summary").click()
    expect(lines.last.locator("summary")).to_contain_text("Nothing is logged twice")
    page.reload()
    expect(lines.last.locator(".text textarea")).to_have_value("Nothing is logged twice")
    expect(lines.first.get_by_label("What must hold")).to_be_visible()
    expect(lines.last.get_by_label("What must hold")).to_be_hidden()

    press(page, "Save as a new version")
    eventually(lambda: harness.project.rubric.version == 2)
    saved = harness.project.rubric.lines
    assert (saved[0].enabled, saved[-1].text) == (False, "Nothing is logged twice")
    page.wait_for_function("() => localStorage.length === 0")


def test_a_draft_can_be_discarded(harness, page, visit):
    visit("/projects/app/features/new/")
    page.get_by_label("Description").fill("Wave")
    page.reload()
    expect(page.get_by_label("Description")).to_have_value("Wave")
    press(page, "Discard them")
    expect(page.get_by_label("Description")).to_have_value("")


def test_saving_a_form_in_one_tab_keeps_its_draft_in_another(harness, page, visit):
    other = page.context.new_page()
    for tab, text in ((other, "Wave"), (page, "Bow")):
        visit("/projects/app/features/new/", on=tab)
        tab.get_by_label("Description").fill(text)
    page.get_by_label("Description").press("Control+Enter")
    page.wait_for_function("() => localStorage.length === 0")
    other.reload()
    expect(other.get_by_label("Description")).to_have_value("Wave")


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
    assert harness.project.drafts.get().plan.features[0].title == "Basket"


def test_a_secret_is_not_kept_and_leaving_it_asks_first(harness, page, visit):
    visit("/projects/app/settings/#merging")
    page.get_by_label("The host's token").click()
    page.keyboard.type("hush")
    follow(page, "Commands")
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
    expect(page.locator("#diff").get_by_text("Louder", exact=True)).to_be_hidden()
    keys(page, "f")
    expect(page.locator("#diff .rows").get_by_text("Louder", exact=True)).to_be_visible()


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


def test_a_restored_draft_does_not_save_a_value_that_its_person_never_touched(harness, page, visit):
    visit("/projects/app/settings/#id_max_rounds")
    page.get_by_label("Rounds per feature").fill("-1")
    follow(page, "Budgets")
    press(page, "Save")
    expect(page.get_by_label("Rounds per feature")).to_be_focused()
    page.get_by_label("Rounds per feature").fill("9")
    harness.configure(no_sandbox=True)
    page.reload()
    expect(page.get_by_label("Rounds per feature")).to_have_value("9")
    expect(page.get_by_role("link", name="Generator edited")).to_be_visible()
    harness.configure(no_sandbox=False)
    press(page, "Save")
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    assert (harness.project.max_rounds, harness.project.no_sandbox) == (9, False)
    expect(page.get_by_label("Rounds per feature")).to_be_visible()
    expect(page.get_by_text("edits that you did not save")).to_have_count(0)


def test_a_dialog_keeps_its_draft_beside_a_button_with_the_same_address(harness, page, visit):
    runs.stop_feature(runs.build(harness.feature(), harness.user), harness.user)
    visit(harness.feature())
    press(page, "Add a note first…")
    page.keyboard.type("Use French")
    page.reload()
    press(page, "Add a note first…")
    expect(page.locator("dialog[open] textarea")).to_have_value("Use French")


def test_an_abandoned_budget_is_not_offered_over_a_newer_one(harness, page, visit):
    visit(run := runs.build_all(harness.project, harness.user, 10))
    press(page, "Budget…")
    page.get_by_label("Budget for the run").fill("")
    runs.change_budget(run, 5, harness.user)
    page.reload()
    press(page, "Budget…")
    expect(page.get_by_label("Budget for the run")).to_have_value("5.00")


def test_a_form_with_rows_is_restored_once_the_server_answers_again(harness, page, visit):
    visit(RUBRIC)
    page.locator("[name=instructions]").fill("Be strict")
    page.route(
        "**/rubric/", lambda to: to.abort() if to.request.method == "POST" else to.fallback()
    )
    page.reload()
    expect(page.get_by_text("harnessweb did not answer")).to_be_visible()
    page.unroute("**/rubric/")
    expect(page.locator("textarea[name=instructions]")).to_have_value("Be strict")


def test_a_draft_whose_button_has_gone_is_shown_as_text(harness, page, visit):
    visit(harness.submit(GOOD))
    press(page, "Request changes")
    page.keyboard.type("A long objection")
    harness.merge()
    page.reload()
    expect(page.get_by_text("and did not send it")).to_contain_text("A long objection")


def test_after_a_reload_typing_goes_on_in_the_comment(harness, page, visit):
    visit(harness.submit(GOOD))
    keys(page, "j", "t")
    page.keyboard.type("This looks ")
    page.reload()
    expect(page.get_by_label("Your flag or comment")).to_be_focused()
    page.keyboard.type("bad, @ow")
    keys(page, "Enter", "Control+Enter")
    thread = eventually(Thread.objects.first)
    assert (thread.kind, thread.text) == ("comment", "This looks bad, @owner")
