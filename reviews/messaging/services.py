"""The services that an owner can allow, and which of their apprise URLs are accepted.

Apprise knows many more, and some of them reach the desktop or a device of the worker's machine.
Some options read a file there, such as `template` and `pgpprv`. So only what is listed here is
accepted, and a later apprise cannot widen that. Read a service's plugin before you add it.
"""

import logging
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from reviews.errors import Problem
from reviews.text import listed

_ZERO_WIDTH_SPACE = "\u200b"


def without_mentions(text: str) -> str:
    """Return text that reads the same, but in which a chat service finds nobody to alert."""
    return re.sub(r"[@<](?=\S)", rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def _without_markdown(text: str) -> str:
    return re.sub(r"[\\`*_~|\[\]<>#$]", r"\\\g<0>", without_mentions(text))


@dataclass(frozen=True)
class Service:
    name: str
    # Its module and class in `apprise.plugins`.
    plugin: str
    schemes: tuple[str, ...]
    example: str
    # The names that may follow the URL's question mark.
    options: tuple[str, ...] = ()
    # Whether the URL names the host, which can then be any that a worker reaches.
    reaches_any_host: bool = False
    # Keeps text from being read as markup, where apprise does not see to that. Such a service
    # gets the title as the first line of the body, since titles follow other rules.
    escape: Callable[[str], str] | None = None

    @property
    def key(self) -> str:
        return self.schemes[0]


SERVICES = (
    Service(
        "Email",
        "email:NotifyEmail",
        ("mailto", "mailtos"),
        "mailtos://USER:PASSWORD@example.com?to=you@example.com",
        options=("to", "from", "name", "smtp", "mode", "user", "pass"),
        reaches_any_host=True,
    ),
    Service(
        "Slack",
        "slack:NotifySlack",
        ("slack",),
        "slack://TOKEN_A/TOKEN_B/TOKEN_C",
        options=("to",),
        escape=without_mentions,
    ),
    Service(
        "Discord",
        "discord:NotifyDiscord",
        ("discord",),
        "discord://WEBHOOK_ID/TOKEN",
        escape=_without_markdown,
    ),
    Service(
        "Telegram",
        "telegram:NotifyTelegram",
        ("tgram", "telegram"),
        "tgram://BOT_TOKEN/CHAT_ID",
        options=("to", "topic", "silent"),
        escape=without_mentions,
    ),
    Service(
        "Pushover",
        "pushover:NotifyPushover",
        ("pover",),
        "pover://USER_KEY@TOKEN",
        options=("to", "priority", "sound"),
    ),
    Service(
        "Microsoft Teams",
        "workflows:NotifyWorkflows",
        ("workflows", "workflow"),
        "workflows://HOST/WORKFLOW/SIGNATURE",
        options=("pa", "route", "ver"),
        reaches_any_host=True,
        escape=without_mentions,
    ),
    Service(
        "Mattermost",
        "mattermost:NotifyMattermost",
        ("mmost", "mmosts"),
        "mmosts://HOST/TOKEN",
        options=("to", "channel"),
        reaches_any_host=True,
        escape=_without_markdown,
    ),
    Service(
        "ntfy",
        "ntfy:NotifyNtfy",
        ("ntfy", "ntfys"),
        "ntfys://HOST/TOPIC",
        options=("token", "auth", "mode", "priority"),
        reaches_any_host=True,
    ),
    Service(
        "Gotify",
        "gotify:NotifyGotify",
        ("gotify", "gotifys"),
        "gotifys://HOST/TOKEN",
        options=("priority",),
        reaches_any_host=True,
    ),
    Service(
        "JSON over HTTP",
        "custom_json:NotifyJSON",
        ("json", "jsons"),
        "jsons://HOST/PATH",
        reaches_any_host=True,
    ),
)


def service_of(url: str) -> Service | None:
    scheme = url.partition("://")[0].lower()
    return next((service for service in SERVICES if scheme in service.schemes), None)


def require_allowed(url: str, allowed: Collection[Service]) -> Service:
    """Return a URL's service, or refuse the URL. No refusal quotes it, since it is a secret."""
    service = service_of(url)
    if not allowed:
        raise Problem("The owners of this install allow no service.")
    if service is None or service not in allowed:
        beginnings = [f"{scheme}://" for each in allowed for scheme in each.schemes]
        choices = listed(beginnings, len(beginnings), last="or")
        raise Problem(f"That service is not allowed here. An address can begin with {choices}.")
    if " " in url or not url.isprintable():
        raise Problem("Give one address, with no spaces in it. Write a space as %20.")
    # Apprise splits at both signs. Names are compared as typed, so no encoding can disguise one.
    pairs = filter(None, re.split("[&;]", url.partition("?")[2]))
    if any(pair.partition("=")[0] not in service.options for pair in pairs):
        options = f"only these options: {listed(service.options)}"
        takes = options if service.options else "no options"
        raise Problem(f"After its question mark, an address for {service.name} takes {takes}.")
    return service


def require_usable(url: str, allowed: Collection[Service]) -> None:
    """Refuse a URL that is not allowed, or that apprise cannot read. Nothing is sent."""
    service = require_allowed(url, allowed)
    from reviews.messaging import apprise_script  # Apprise is slow to import.

    logging.getLogger("apprise").disabled = True  # It would log parts of the URL.
    if apprise_script.load(service.plugin, url) is None:
        raise Problem(f"That is not a whole address for {service.name}, such as {service.example}.")
