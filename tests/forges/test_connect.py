import subprocess
import sys
from pathlib import Path

import pytest

from reviews.errors import Problem
from reviews.forges import connect


@pytest.mark.parametrize(
    ("kind", "url", "address", "api"),
    [
        ("github", "https://github.com/acme/shop.js", "", "https://api.github.com"),
        ("github", "https://me:s@cret@GitHub.com/acme/shop.js.git/", "", "https://api.github.com"),
        ("github", "git@github.com:acme/shop.js.git", "", "https://api.github.com"),
        ("github", "ssh://git@ssh.github.com:443/acme/shop.js", "", "https://api.github.com"),
        ("github", "work:acme/shop.js", "https://github.com/", "https://api.github.com"),
        ("github", "git@git.test:acme/shop.js", "", "https://git.test/api/v3"),
        ("github", "acme@acme.ghe.com:acme/shop.js", "", "https://api.acme.ghe.com"),
        ("gitea", "http://git.test:3000/a/b/acme/shop.js", "", "http://git.test:3000/a/b/api/v1"),
        ("gitea", "ssh://git@git.test:2222/acme/shop.js.git", "", "https://git.test/api/v1"),
        ("gitea", "ssh://git@[::1]:2222/acme/shop.js.git", "", "https://[::1]/api/v1"),
        ("gitea", "git@a.test:/acme/shop.js", "http://me:x@b.test/c/", "http://b.test/c/api/v1"),
    ],
)
def test_the_api_is_found_from_the_git_url(kind, url, address, api):
    forge = connect(kind, url, "token\n", address)
    assert (forge.name.lower(), forge.api, forge.repository) == (kind, api, "acme/shop.js")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/srv/acme/shop",
        "acme/shop",
        "file:///srv/acme/shop",
        "git@github.com:shop.git",
        "https://me:secret@github.com/shop",
        "https://github.com/acme/..",
        "https://github.com/acme/shop/tree/main",
        "https://me:secret/x@github.com/acme/shop",
        "https://me:1/secret@github.com/acme/shop",
    ],
)
def test_a_url_must_have_a_host_an_owner_and_a_name(url):
    with pytest.raises(Problem, match="owner") as raised:
        connect("github", url, "token")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("address", ["git.test", "ssh://git.test", "https://git.test:port"])
def test_an_address_must_be_on_the_web(address):
    with pytest.raises(Problem, match="web address"):
        connect("gitea", "git@git.test:acme/shop", "token", address)


@pytest.mark.parametrize("token", ["", "secret\nmore", "secret…"])
def test_a_token_must_fit_in_a_header(token):
    with pytest.raises(Problem, match="need a Gitea token") as raised:
        connect("gitea", "git@git.test:acme/shop", token)
    assert "secret" not in str(raised.value)


def test_connecting_does_not_load_the_http_client():
    script = (
        "import sys, reviews.forges as forges; forges.connect('gitea', 'git.test:a/b', 'token'); "
        "sys.exit('httpx2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
