import shutil

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def launch(playwright):
    # The shell is the same engine without a window, whose toolbar costs more than most pages.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, names))))


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).click()
