import re
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import get_resolver

from reviews.workflow import install
from tests.support.sample import GOOD


def routes(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub("<.*?>", "1", str(entry.pattern).replace("<slug:name>", "app"))
        yield from routes(entry.url_patterns, path) if hasattr(entry, "url_patterns") else [path]


def test_every_route_needs_a_signed_in_person_or_a_token(harness):
    stranger = Client()
    for path in set(routes()) - {"/sign-in/", "/bundles/1/"}:
        for response in (stranger.get(path), stranger.post(path)):
            assert response.headers.get("Location", "").startswith("/sign-in/"), path


def test_the_link_signs_in_and_a_forged_one_does_not(harness):
    link, browser = urlsplit(install.sign_in_link(harness.user)), Client()
    assert browser.get(f"{link.path}?{link.query[:-4]}AAAA").status_code == 403
    assert browser.get(f"{link.path}?{link.query}", follow=True).request["PATH_INFO"] == "/"


@pytest.mark.parametrize(("method", "status"), [("get", 405), ("post", 403)])
def test_a_merge_needs_a_post_from_our_own_page(harness, method, status):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(harness.user)
    url = harness.submit(GOOD).current.get_absolute_url()
    assert getattr(browser, method)(f"{url}merge/").status_code == status
    assert harness.feature().state == "in_review"
