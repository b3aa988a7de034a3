"""Tags and filters that every template has."""

import hashlib
import re
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache

from django import template
from django.contrib.auth.models import User
from django.template import Context
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from reviews.diffs import lexing
from reviews.diffs.files import key_of
from reviews.formats import messages
from reviews.models import Evaluation, Message, Project
from reviews.text import listed, plural
from reviews.workflow.admin import health

register = template.Library()

_SIGNS = {
    "✓": "pass agreed ready",
    "✕": "fail missed blocked",
    "~": "waived",
    "!": "error incomplete",
    "?": "pending confirm",
    "i": "information",
}
_ICONS = {name: icon for icon, names in _SIGNS.items() for name in names.split()}


@register.simple_block_tag(takes_context=True)
def live(
    context: Context,
    content: str,
    url: str,
    busy: object = False,
    also: str = "",
    seconds: float = 0.5,
) -> SafeString:
    """Mark a region that `static/js/live.js` keeps current, by asking `url` for it again.

    It asks after a pause of `seconds` while `busy`, and of at least three otherwise. `also` is the
    markup that the same answer updates elsewhere on the page. The stamp is a hash of all that,
    which lets the server answer that nothing has changed.
    """
    stable = (content + also).replace(str(context["csrf_token"]), "") + url + str(bool(busy))
    stamp = hashlib.sha256(stable.encode()).hexdigest()[:16]
    return format_html(
        '<div class="live" data-stamp="{stamp}" data-url="{url}{joint}stamp={stamp}" '
        'data-seconds="{seconds}">{content}</div>',
        url=url,
        joint="&" if "?" in url else "?",
        stamp=stamp,
        seconds=str(seconds if busy else max(seconds, 3)),
        content=content,
    )


@register.simple_tag
def posts(url: str) -> SafeString:
    """Return the attributes of a form that posts through htmx, and that also works without it."""
    return format_html('method="post" action="{0}" hx-post="{0}" hx-sync="this:drop"', url)


@register.simple_tag
def why_stalled(project: Project | str) -> str:
    """Return why queued work is not getting done. A page that has no project passes ""."""
    return health.why_stalled(project if isinstance(project, Project) else None)


@register.filter
@cache
def status(name: str) -> SafeString:
    """Show a status or a verdict as a sign and a word, as well as in a colour."""
    return format_html(
        '<span class="status {}"><span aria-hidden="true">{}</span> {}</span>',
        name,
        _ICONS.get(name, "\N{EN DASH}"),
        name.replace("_", " "),
    )


@register.filter
def verdict(evaluation: Evaluation) -> SafeString:
    """Show an evaluation's verdict, or else how many changes keep it from a pass."""
    if not evaluation.to_confirm:
        return status(evaluation.verdict)
    markup = '<span class="status confirm"><span aria-hidden="true">?</span> {} to confirm</span>'
    return format_html(markup, evaluation.to_confirm)


@register.filter
@cache
def sign(name: str) -> SafeString:
    """Show a status or a verdict as its sign alone."""
    return format_html(
        '<span class="status sign {}" role="img" aria-label="{}">{}</span>',
        name,
        name.replace("_", " "),
        _ICONS.get(name, "\N{EN DASH}"),
    )


@register.filter
def cells(statuses: list[str]) -> SafeString:
    """Return a row of table cells. A loop in the template would take most of the page's time."""
    return SafeString("".join(f"<td>{sign(name) if name else ''}</td>" for name in statuses))


@register.filter
def when(moment: datetime) -> SafeString:
    """Show a moment in UTC. A script then puts it into the reader's own time zone."""
    return format_html(
        '<time datetime="{}">{}</time>', moment.isoformat(), f"{moment:%d %b %H:%M} UTC"
    )


@register.filter
def who(user: User) -> str:
    """Show a person's name with their user name, which nobody else can choose."""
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
def with_code(text: str) -> SafeString:
    """Show plain text, with what stands between two backticks as code."""
    return SafeString(re.sub(r"`([^`\n]{1,80})`", r"<code>\1</code>", escape(text)))


@register.filter
def lines(texts: list[str]) -> SafeString:
    """Show lines of code as a diff does, with any character that cannot be seen made visible."""
    return SafeString("\n".join(map(lexing.escape, texts)) + "\n")


@register.filter
def markdown(text: str) -> SafeString:
    return _rendered(str(text))


@lru_cache(maxsize=1024)
def _rendered(text: str) -> SafeString:
    return SafeString(messages.markdown().render(text))


@register.filter
def prose(message: Message) -> SafeString:
    """Show a message's text. A person's has its mentions marked, and its suggestion left out."""
    if message.speaker != Message.Speaker.PERSON:
        return markdown(message.text)
    return SafeString(messages.as_html(message.text, tuple(message.mentions)))


register.filter(plural)
register.filter(listed)
register.filter("file_key", key_of)
