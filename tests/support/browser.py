from playwright.sync_api import expect

from tests.support import programs

expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=programs.locate("chromium"))


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).click()


def delay_answers(page, milliseconds):
    """Have the browser hold back each answer for this long, as a slow link does."""
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions | {"latency": milliseconds})


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def after_two_polls(page):
    """Wait until the page has asked for news twice more, and so has dealt with the first answer."""
    for _ in range(2):
        page.wait_for_event("response", lambda response: "/features/" in response.url)
