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
