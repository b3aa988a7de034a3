"""Pages from a server in this process, with the test in the workers' place."""

import pytest


@pytest.fixture
def visit(harness, live_server, client, page):
    client.force_login(harness.user)
    cookies = client.cookies.items()
    page.context.add_cookies(
        [{"name": k, "value": c.value, "url": live_server.url} for k, c in cookies]
    )

    def visit(thing, tail=""):
        address = thing if isinstance(thing, str) else thing.get_absolute_url()
        page.goto(live_server.url + address + tail)

    yield visit
    page.close()
