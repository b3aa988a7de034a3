"""A throwaway Gitea on loopback, as the peer for review_page.py."""

import html
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

sys.path.append(str(Path(__file__).parents[1]))

from tests.support import gitea


@contextmanager
def serving(program: str, repository: Path) -> Iterator[str]:
    """Gives the address of a copy of the repository, on a server with Gitea's own defaults."""
    with gitea.serving(program, settings="") as server:
        yield server.host(repository, private=False).page


def fetch_whole_diff(url: str) -> None:
    """Its page, and then each page of further files. Files that it finds too long stay out."""
    address = url
    while True:
        with urlopen(address) as response:
            page = response.read().decode(errors="replace")
        if not (more := re.search(r'id="diff-show-more-files"[^>]*data-href="([^"]*)"', page)):
            return
        address = url + html.unescape(more[1])
