from playwright.sync_api import expect

from reviews.models import Feature
from tests.views.projects.test_inbox import add


def test_typing_the_cursor_and_the_search_outlast_updates_a_reload_and_back(harness, page, visit):
    for ident in ("apple", "apricot", "cherry"):
        add(harness, ident, verdict="fail" if ident == "apricot" else "pass")
    titles, box = page.locator(".row-title"), page.get_by_role("searchbox")

    def rename(ident, title):
        Feature.objects.filter(ident=ident).update(title=title)
        page.dispatch_event("body", "changed")
        expect(page.get_by_role("link", name=title)).to_be_visible()

    visit("/projects/app/")
    page.keyboard.type("/a")
    rename("apple", "Green apple")
    page.keyboard.type("pri")
    expect(titles).to_have_text(["apricot"])
    expect(box).to_be_focused()

    visit("/")
    page.keyboard.type("/ap\n")
    expect(titles).to_have_count(2)
    page.keyboard.type("jj")
    rename("apricot", "Dried apricot")
    expect(titles.last).to_be_focused()
    page.keyboard.type("k")
    expect(titles.first).to_be_focused()

    page.get_by_label("Verdict").select_option("fail")
    expect(titles).to_have_text(["Dried apricot"])
    page.reload()
    expect(box).to_have_value("ap")
    expect(titles).to_have_text(["Dried apricot"])
    page.go_back()
    expect(titles).to_have_count(2)
    expect(page.get_by_label("Verdict")).to_have_value("")
