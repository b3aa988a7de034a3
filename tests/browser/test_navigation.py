from playwright.sync_api import expect

from reviews.models import Project
from tests.support.browser import keys


def test_the_project_switcher_works_by_keyboard(harness, page, visit):
    Project.objects.bulk_create(
        Project(name=f"service-{number}", tip="abc", fetched_at=harness.project.fetched_at)
        for number in range(100)
    )
    visit("/projects/app/history/")

    page.get_by_title("Switch project").press("Enter")
    page.keyboard.type("ICE-7x")
    expect(page.get_by_text("No project has that in its name.")).to_be_visible()
    keys(page, "Backspace", "ArrowDown", "ArrowDown", "Enter")

    expect(page.locator("h1")).to_have_text("service-70")
