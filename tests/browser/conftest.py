"""Pages from a server in this process, with the test in the workers' place."""

import pytest
from django.test import Client

from tests.support.people import person


def sign_in(page, user, server):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    cookies = [{"name": k, "value": c.value, "url": server.url} for k, c in client.cookies.items()]
    page.context.add_cookies(cookies)


@pytest.fixture
def visit(harness, live_server, page):
    """Opens an object's page, or an address, as the owner or on another person's page."""
    sign_in(page, harness.user, live_server)

    def visit(thing, tail="", on=page):
        address = thing if isinstance(thing, str) else thing.get_absolute_url()
        on.goto(live_server.url + address + tail)

    yield visit
    page.close()


@pytest.fixture
def colleague(harness, live_server, chromium):
    """The page of a second person, bob, in a browser of his own."""
    with chromium.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        sign_in(page, person(harness, "admin", "bob"), live_server)
        yield page
