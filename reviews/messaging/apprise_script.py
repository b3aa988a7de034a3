"""A script that sends one message. It reads `url`, `title` and `body` as JSON from standard input.

If that fails, it exits with 1, and prints the HTTP status if there was one.
"""

import json
import re
import sys

from apprise import Apprise, AppriseAsset, NotifyFormat


def main() -> int:
    given = json.load(sys.stdin)
    asset = AppriseAsset(
        app_id="harnessweb",
        app_desc="harnessweb",
        # A redirect could lead from an allowed service to any host.
        http_redirects=False,
        # Otherwise messages would show apprise's own icons, which are hosted on GitHub.
        image_url_mask="",
        image_url_logo="",
    )
    sender = Apprise(asset=asset)
    sender.add(Apprise.instantiate(given["url"], asset) or [])
    result = sender.notify(given["body"], given["title"], body_format=NotifyFormat.TEXT)
    if result:
        return 0
    log = "\n".join(entry.message for entry in result.logs())
    if status := re.search(r"\berror=(\d{3})\b", log):
        print(status[1])
    return 1


if __name__ == "__main__":
    sys.exit(main())
