import html
import re

from django.urls import get_resolver


def routes(resolver=None, prefix=""):
    """Every URL pattern, without its converters."""
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(entry.pattern))
        yield from routes(entry, route) if hasattr(entry, "url_patterns") else [route]


def rubric_fields(page):
    """What a browser would send back from the rubric's form."""
    form = page.context["form"]
    shown = (
        field for part in (form.lines.management_form, *form.lines, form.rest) for field in part
    )
    return {f.html_name: f.value() for f in shown if f.value() not in (None, False)}


def poll_url(page):
    """The address at which a page asks for news of its main region."""
    main = page.text.rpartition("<main")[2]
    return html.unescape(re.search(r'class="live"[^>]* data-url="([^"]*)"', main)[1])
