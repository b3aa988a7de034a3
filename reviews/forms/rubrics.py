from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms

from reviews import limits
from reviews.checks import CHECKS
from reviews.evaluator.case import DEFAULT_LINES
from reviews.formats.rubric import free_key
from reviews.forms.base import Text
from reviews.values import Kind, Line

Row = dict[str, Any]

# Each choice is a kind or, for a built-in check, that check's key.
CHECKERS = {
    Kind.JUDGE.value: "The judge",
    Kind.SCORED.value: "The judge, scoring 1 to 5",
    Kind.PERSON.value: "A person",
    Kind.TEST.value: "The test command",
    Kind.E2E.value: "The end-to-end command",
    Kind.COMMAND.value: "A command of its own",
    **{key: f"Built in: {key}" for key in CHECKS},
}


def row_of(line: Line) -> Row:
    return {
        "key": line.key,
        "text": line.text,
        "checker": line.check or line.kind.value,
        "command": line.command,
        "weight": line.weight,
        "threshold": line.threshold,
        "enabled": line.enabled,
    }


class LineForm(forms.Form):
    key = forms.SlugField(required=False, max_length=100, widget=forms.HiddenInput)
    text = Text(label="What must hold", rows=1, required=True)
    checker = forms.ChoiceField(label="Checked by", choices=list(CHECKERS.items()))
    command = Text(rows=1, code=True)
    weight = forms.FloatField(required=False, min_value=0.01, max_value=100)
    threshold = forms.FloatField(label="Passes at", required=False, min_value=1, max_value=5)
    enabled = forms.BooleanField(label="On", required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("checker") == Kind.COMMAND and not data.get("command"):
            self.add_error("command", "Say which command checks this line.")

    def line(self, key: str) -> Line:
        data = self.cleaned_data
        check = data["checker"] if data["checker"] in CHECKS else ""
        line = Line(key, data["text"], Kind.CHECK if check else Kind(data["checker"]), check)
        if line.kind is Kind.COMMAND:
            line = replace(line, command=data["command"])
        if line.kind is Kind.SCORED:
            given = {name: data[name] for name in ("weight", "threshold") if data[name]}
            line = replace(line, **given)
        # An edited default line is the person's own.
        untouched = replace(line, default=True) in DEFAULT_LINES
        return replace(line, default=untouched, enabled=data["enabled"])


class _Lines(forms.BaseFormSet):  # type: ignore[type-arg]
    def lines(self) -> list[Line]:
        kept = [form.cleaned_data["key"] for form in self]
        lines: list[Line] = []
        for form, key in zip(self, kept, strict=True):
            used = [line.key for line in lines]
            is_new = not key or key in used
            lines.append(
                form.line(free_key(form.cleaned_data["text"], kept + used) if is_new else key)
            )
        return lines

    def rearranged(self, step: str) -> list[Row]:
        """What has been typed so far, after a step such as "add", "up 2" or "remove 0"."""
        rows = [{field.name: field.value() for field in form} for form in self]
        verb, _, number = step.partition(" ")
        index = int(number) if number.isdecimal() else len(rows)
        if verb == "add" and len(rows) < limits.RUBRIC_LINES:
            rows.append(row_of(Line("", "", Kind.JUDGE)))
        elif index < len(rows):
            row = rows.pop(index)
            if verb != "remove":
                rows.insert(max(index - 1, 0) if verb == "up" else index + 1, row)
        return rows


def lines_form(data: Any = None, rows: Sequence[Row] = ()) -> _Lines:
    formset = forms.formset_factory(
        LineForm,
        formset=_Lines,
        extra=0,
        max_num=limits.RUBRIC_LINES,
        absolute_max=limits.RUBRIC_LINES,
        validate_max=True,
    )
    made: Any = formset(data, initial=list(rows), form_kwargs={"empty_permitted": False})
    assert isinstance(made, _Lines)
    return made
