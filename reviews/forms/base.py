"""What the forms share."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from reviews import limits

# What has been typed into one form of a list of them.
Row = dict[str, Any]
# The code of an error that makes sense only beside its field.
ON_PAGES_ONLY = "on_pages_only"


class Renderer(TemplatesSetting):
    field_template_name = "parts/field.html"


class Text(forms.CharField):
    """Optional text of several lines. Browsers send CRLF, which a shell would choke on."""

    def __init__(self, *, rows: int = 2, code: bool = False, **options: Any) -> None:
        attrs = {"rows": rows, **({"class": "code", "spellcheck": "false"} if code else {})}
        options = {"required": False, "max_length": limits.TEXT_CHARS, **options}
        super().__init__(widget=forms.Textarea(attrs), **options)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def error_text(form: forms.BaseForm) -> str:
    """Return a form's errors as one text, for a place that has no fields to show them beside."""
    return " ".join(
        f"{form[name].label}: {message}" if name in form.fields else str(message)
        for name, messages in form.errors.items()
        for message in messages
        if not form.has_error(name, ON_PAGES_ONLY)
    )


def typed(form: forms.BaseForm) -> Row:
    """Return what is in a form's fields, whether or not it is valid."""
    return {field.name: field.value() for field in form if field.value() is not None}


def row_meant(step: str, rows: list[Row]) -> int | None:
    """Return the index that a step such as "up 2" names, or None if there is no such row."""
    number = step.partition(" ")[2]
    return int(number) if number.isdecimal() and int(number[:9]) < len(rows) else None


def rearranged(rows: list[Row], step: str) -> list[Row]:
    """Return the rows after a step such as "up 2", "down 2" or "remove 2". Others do nothing."""
    verb, index, rows = step.partition(" ")[0], row_meant(step, rows), rows.copy()
    if index is not None and verb in ("up", "down", "remove"):
        row = rows.pop(index)
        if verb != "remove":
            rows.insert(max(index - 1, 0) if verb == "up" else index + 1, row)
    return rows
