"""Tags and filters that every template has."""

import hashlib
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from django import template
from django.contrib.auth.models import User
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews import values
from reviews.diffs.files import key_of
from reviews.models import Project
from reviews.workflow.admin import health

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

register = template.Library()

_SIGNS = {
    "✓": "pass agreed ready",
    "✕": "fail missed blocked",
    "~": "waived",
    "!": "error incomplete",
    "?": "pending",
}
_ICONS = {name: icon for icon, names in _SIGNS.items() for name in names.split()}


@register.simple_block_tag(takes_context=True)
def live(
    context: Context,
    content: str,
    url: str,
    busy: object = False,
    also: str = "",
    pace: str = "500ms",
) -> SafeString:
    """Has htmx keep its content current. The stamp lets the server answer "no change".

    `also` is what the same answer updates elsewhere on the page.
    `pace` is how often it asks while busy.
    """
    stable = (content + also).replace(str(context["csrf_token"]), "") + url + str(bool(busy))
    stamp = hashlib.sha256(stable.encode()).hexdigest()[:16]
    return format_html(
        '<div class="live" data-stamp="{stamp}" hx-get="{url}{joint}stamp={stamp}" '
        'hx-trigger="every {pause}, changed from:body" hx-swap="outerHTML" '
        'hx-sync="this:replace">{content}</div>',
        url=url,
        joint="&" if "?" in url else "?",
        stamp=stamp,
        pause=pace if busy else "3s",
        content=content,
    )


@register.simple_tag
def posts(*parts: object) -> SafeString:
    """The attributes of a form that posts through htmx, and works without it."""
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-sync="this:drop"', "".join(map(str, parts))
    )


@register.simple_tag
def stall(project: Project | str) -> str:
    """A page that is about no one project gives an empty string."""
    return health.stall(project if isinstance(project, Project) else None)


@register.filter
@cache
def status(name: str) -> SafeString:
    """A status or verdict, in a sign and a word as well as a colour."""
    return format_html(
        '<span class="status {}"><span aria-hidden="true">{}</span> {}</span>',
        name,
        _ICONS.get(name, "\N{EN DASH}"),
        name.replace("_", " "),
    )


@register.filter
@cache
def sign(name: str) -> SafeString:
    """The same where there is room for the sign alone."""
    return format_html(
        '<span class="status sign {}" role="img" aria-label="{}">{}</span>',
        name,
        name.replace("_", " "),
        _ICONS.get(name, "\N{EN DASH}"),
    )


@register.filter
def cells(statuses: list[str]) -> SafeString:
    """A template loop over each cell of a grid would take most of its page's time."""
    return SafeString("".join(f"<td>{sign(name) if name else ''}</td>" for name in statuses))


@register.filter
def when(moment: datetime) -> SafeString:
    """In UTC, until the browser has put it in the reader's own time."""
    return format_html(
        '<time datetime="{}">{}</time>', moment.isoformat(), f"{moment:%d %b %H:%M} UTC"
    )


@register.filter
def who(user: User) -> str:
    """People choose their own names, but cannot take another's user name."""
    name = user.get_full_name()
    return user.username if name.lower() in ("", user.username) else f"{name} ({user.username})"


@register.filter
def dollars(amount: Decimal | float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount < 0.0005 else f"${amount:.3f}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@register.filter
def markdown(text: str) -> SafeString:
    return _rendered(str(text))


@lru_cache(maxsize=1024)
def _rendered(text: str) -> SafeString:
    return SafeString(_markdown().render(text))


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # With HTML off, markup is escaped, and links to scripts are not made.
    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough").disable("image")


register.filter("plural", values.plural)
register.filter("listed", values.listed)
register.filter("file_key", key_of)
