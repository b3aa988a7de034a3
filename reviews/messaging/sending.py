"""One try at sending a message."""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from reviews import limits
from reviews.errors import Problem
from reviews.messaging.services import Service, require_allowed

_SCRIPT = Path(__file__).with_name("apprise_script.py")


class Unavailable(Problem):
    """The message was not sent, but a later try may work."""


@dataclass(frozen=True)
class Letter:
    """What is sent. The title and the lines may hold anybody's text, and the link is ours."""

    title: str
    lines: tuple[str, ...]
    link: str

    def written_for(self, service: Service) -> dict[str, str]:
        """Return the title and the body to give to apprise, as plain text."""
        title, *lines = (" ".join(text.split()) for text in (self.title, *self.lines))
        if service.escape:
            title, lines = "", [service.escape(text) for text in (title, *lines)]
        return {"title": title, "body": "\n".join([*lines, self.link])}


def send(letter: Letter, url: str, allowed: Collection[Service]) -> None:
    """Send a letter, or raise a Problem that holds nothing of the URL or of the answer's text.

    Apprise runs in a process of its own, which can be ended however slowly a server answers, and
    whose log goes nowhere.
    """
    service = require_allowed(url, allowed)
    try:
        process = subprocess.run(
            [sys.executable, "-P", _SCRIPT],
            input=json.dumps({"plugin": service.plugin, "url": url, **letter.written_for(service)}),
            capture_output=True,
            text=True,
            # Otherwise a request would carry the worker's own password for the host, from ~/.netrc.
            env={**os.environ, "NETRC": os.devnull},
            timeout=limits.DELIVERY_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable("The service took too long to answer.") from None
    if process.returncode == 0:
        return
    if not process.stdout.strip().isdecimal():
        raise Unavailable("The service could not be reached, or did not take the message.")
    status = int(process.stdout)
    kind = Unavailable if may_work_later(status) else Problem
    raise kind(f"The service answered {status}.")


def may_work_later(status: int) -> bool:
    """Return whether a request that got this HTTP status is worth another try."""
    return status in (408, 429) or status >= 500
