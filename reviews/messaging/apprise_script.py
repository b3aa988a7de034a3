"""A script that sends one message through apprise.

It reads `plugin`, `url`, `title` and `body` as JSON from standard input. If the message is not
sent, it exits with 1, and prints the HTTP status if there was one.
"""

import json
import re
import sys
from pkgutil import resolve_name

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat
from apprise.exception import AppriseException

_SETTINGS = AppriseAsset(
    app_id="harnessweb",
    app_desc="harnessweb",
    # A redirect could lead from an allowed service to any host.
    http_redirects=False,
    # Otherwise messages would show apprise's own icons, which are hosted on GitHub.
    image_url_mask="",
    image_url_logo="",
)


def load(plugin: str, url: str) -> NotifyBase | None:
    """Return the plugin, set up for a URL, or None if it cannot read the URL.

    Apprise can find a URL's plugin by itself, but it imports all of them to do so, which is slow.
    """
    kind: type[NotifyBase] = resolve_name(f"apprise.plugins.{plugin}")
    try:
        parts = kind.parse_url(url.replace("/#", "/%23"))  # A channel's name may begin with #.
        return kind(**parts, asset=_SETTINGS) if parts else None
    except (AppriseException, LookupError, TypeError, ValueError):
        return None


def main() -> int:
    given = json.load(sys.stdin)
    sender = Apprise(load(given["plugin"], given["url"]), asset=_SETTINGS)
    result = sender.notify(given["body"], given["title"], body_format=NotifyFormat.TEXT)
    if result:
        return 0
    log = "\n".join(entry.message for entry in result.logs())
    if status := re.search(r"\berror=(\d{3})\b", log):
        print(status[1])
    return 1


if __name__ == "__main__":
    sys.exit(main())
