"""What the forms share."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from reviews import limits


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


def complaint(form: forms.BaseForm) -> str:
    """A form's errors, for places that have no fields to show them beside."""
    return " ".join(
        f"{form[name].label}: {message}" if name in form.fields else str(message)
        for name, messages in form.errors.items()
        for message in messages
    )
