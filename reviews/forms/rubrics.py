from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms

from reviews import limits
from reviews.checks import CHECKS
from reviews.checks.base import Option
from reviews.evaluator.checkers import CHECKERS
from reviews.evaluator.presets import DEFAULT_LINES, PRESETS, READY_MADE
from reviews.formats.paths import split_globs
from reviews.formats.rubric import free_key
from reviews.forms.base import Text
from reviews.values import Kind, Line

Row = dict[str, Any]


def row_of(line: Line) -> Row:
    return {
        "key": line.key,
        "text": line.text,
        "checker": line.checker,
        "command": line.command,
        "weight": line.weight,
        "threshold": line.threshold,
        "paths": ", ".join(line.paths),
        "enabled": line.enabled,
        **{f"{line.checker}.{name}": value for name, value in line.options.items()},
    }


class LineForm(forms.Form):
    """Has the fields that its checker uses, and is drawn again when that changes."""

    key = forms.SlugField(required=False, max_length=100, widget=forms.HiddenInput)
    enabled = forms.BooleanField(label="On", required=False)
    text = Text(label="What must hold", rows=1, required=True)
    checker = forms.ChoiceField(
        label="Checked by", choices=[(key, checker.label) for key, checker in CHECKERS.items()]
    )
    paths = Text(label="Only for changes to", rows=1, code=True, help_text="Globs. Default: any.")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._name = self["checker"].value()
        self._checker = CHECKERS.get(self._name, CHECKERS[Kind.PERSON])
        own: dict[str, forms.Field] = {}
        if self._checker.command_help:
            own["command"] = Text(rows=1, code=True, help_text=self._checker.command_help)
        if self._name == Kind.SCORED:
            own["weight"] = forms.FloatField(
                required=False, min_value=0.01, max_value=100, initial=1
            )
            own["threshold"] = forms.FloatField(
                label="Passes at", required=False, min_value=1, max_value=5, initial=3
            )
        own |= {self._field_of(option.name): _field(option) for option in self._checker.options}
        self.fields.update(own)
        self.settings = [self[name] for name in (*own, "paths")]

    @property
    def needs_a_look(self) -> bool:
        """Whether its settings hold more than the defaults, or should."""
        is_set = any(f.value() and f.value() != f.field.initial for f in self.settings)
        return bool(is_set or self.errors or self._checker.command_help)

    def clean(self) -> None:
        if not self.errors:
            for name, fault in self._checker.faults(self.line("")).items():
                self.add_error(name if name == "command" else self._field_of(name), fault)

    def line(self, key: str) -> Line:
        data, check = self.cleaned_data, self._name if self._name in CHECKS else ""
        typed = ((option, data[self._field_of(option.name)]) for option in self._checker.options)
        line = Line(
            key,
            data["text"],
            Kind.CHECK if check else Kind(self._name),
            check,
            options={o.name: value for o, value in typed if value not in ("", o.default)},
            paths=split_globs(data["paths"]),
            **{name: data[name] for name in ("command", "weight", "threshold") if data.get(name)},
        )
        # An edited default line is the person's own.
        untouched = replace(line, default=True) in DEFAULT_LINES
        return replace(line, default=untouched, enabled=data["enabled"])

    def _field_of(self, option: str) -> str:
        return f"{self._name}.{option}"


def _field(option: Option) -> forms.Field:
    about: dict[str, Any] = {"label": option.label, "help_text": option.help}
    if option.choices:
        choices = [(choice, choice) for choice in option.choices]
        return forms.ChoiceField(choices=choices, required=False, initial=option.default, **about)
    return Text(rows=1, code=True, initial=option.default, **about)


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
        """What has been typed so far, after a step such as "add secrets", "up 2" or "remove 0"."""
        rows = [{f.name: f.value() for f in form if f.value() is not None} for form in self]
        verb, _, what = step.partition(" ")
        index = int(what[:9]) if what.isdecimal() else len(rows)
        if verb == "add":
            rows.append(row_of(READY_MADE.get(what, Line("", "", Kind.JUDGE))))
        elif verb == "preset":
            keys = {row.get("key") for row in rows}
            rows += (row_of(line) for line in PRESETS.get(what, ()) if line.key not in keys)
        elif index < len(rows):
            row = rows.pop(index)
            if verb != "remove":
                rows.insert(max(index - 1, 0) if verb == "up" else index + 1, row)
        return rows[: limits.RUBRIC_LINES]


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
