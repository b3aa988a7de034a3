"""The form on the Rubric page: a formset of lines, and the judge's settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django import forms

from reviews import limits
from reviews.checks import CHECKS
from reviews.checks.base import Option
from reviews.evaluator import advice
from reviews.evaluator.checkers import CHECKERS
from reviews.evaluator.presets import DEFAULT_LINES, PRESETS, READY_MADE
from reviews.formats.paths import split_globs
from reviews.formats.rubric.keys import free_key
from reviews.formats.toolchains import not_among
from reviews.forms.base import Row, Text, rearranged, row_meant, typed
from reviews.values import Kind, Line, RubricText

# The default of every setting that some checker has, by the name of its field.
_SETTING_DEFAULTS: dict[str, object] = {
    "command": "",
    "weight": 1,
    "threshold": 3,
    **{
        f"{name}.{option.name}": option.default
        for name, checker in CHECKERS.items()
        for option in checker.options
    },
}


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
        "only_notes": line.only_notes,
        "is_held": not line.approved,
        "default": line.default,
        **{f"{line.checker}.{name}": value for name, value in line.options.items()},
    }


def _new_row(line: Line) -> Row:
    """Return the row of a line that has just been added, and so is shown open."""
    return row_of(line) | {"is_open": True}


class LineForm(forms.Form):
    """One line. Its fields depend on its checker, so the page is redrawn when that changes."""

    key = forms.SlugField(required=False, max_length=100, widget=forms.HiddenInput)
    enabled = forms.BooleanField(
        label="On", required=False, help_text="A line that is off is kept, but is not checked."
    )
    # The page sets this when a line is opened or closed, so that a redraw leaves it that way.
    is_open = forms.BooleanField(required=False, widget=forms.HiddenInput)
    is_held = forms.BooleanField(required=False, widget=forms.HiddenInput)
    default = forms.BooleanField(required=False, widget=forms.HiddenInput)
    approves = forms.BooleanField(label="I have read this command, and it may run", required=False)
    text = Text(label="What must hold", rows=1)
    checker = forms.ChoiceField(
        label="Checked by", choices=[(key, checker.label) for key, checker in CHECKERS.items()]
    )
    paths = Text(
        label="Only in these paths",
        rows=1,
        code=True,
        help_text="Patterns such as src/** docs/*.md. Leave empty for every change.",
    )

    only_notes = forms.BooleanField(
        required=False, help_text="What it finds is shown as notes, and never decides the verdict."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._checker_key = self["checker"].value()
        self._checker = CHECKERS.get(self._checker_key, CHECKERS[Kind.PERSON])
        self.fields["text"].widget.attrs["autofocus"] = self.is_blank
        own: dict[str, forms.Field] = {}
        if self._checker.command_help:
            own["command"] = Text(rows=1, code=True, help_text=self._checker.command_help)
        if self._checker_key == Kind.SCORED:
            own["weight"] = forms.FloatField(
                required=False, min_value=0.01, max_value=100, initial=1
            )
            own["threshold"] = forms.FloatField(
                label="Passes at", required=False, min_value=1, max_value=5, initial=3
            )
        own |= {
            self._option_field_name(option.name): _option_field(option)
            for option in self._checker.options
        }
        self.fields.update(own)
        self.settings = [self[name] for name in (*own, "paths")]
        self._checker_fields = set(own)
        self.kept_settings = [self._hidden_field(name) for name in self._typed_for_other_checkers()]

    def _typed_for_other_checkers(self) -> Iterator[str]:
        """Yield the settings that were filled in before "Checked by" was changed."""
        for name, default in _SETTING_DEFAULTS.items():
            value = self.data.get(self.add_prefix(name), self.initial.get(name))
            if name not in self._checker_fields and value not in (None, "", default):
                yield name

    def _hidden_field(self, name: str) -> forms.BoundField:
        """Carry a setting in a hidden field, so that changing the checker back shows it again."""
        self.fields[name] = forms.Field(required=False, widget=forms.HiddenInput)
        return self[name]

    @property
    def is_blank(self) -> bool:
        """Whether the line was added and never filled in. Such a line is not saved."""
        return self._checker_key == Kind.JUDGE and not (self["key"].value() or self["text"].value())

    @property
    def starts_open(self) -> bool:
        """Whether its fields are shown: it is being edited, or it needs the person's attention."""
        needs_attention = self.is_blank or self.errors or self.waits_for_approval
        return bool(needs_attention) or self._is_set("is_open")

    @property
    def checked_by(self) -> str:
        return self._checker.label

    @property
    def changed_settings(self) -> list[forms.BoundField]:
        """The settings that are filled in, with something other than their default."""
        return [field for field in self.settings if field.value() and not _has_default(field)]

    @property
    def waits_for_approval(self) -> bool:
        return bool(self._checker.command_help) and self._is_set("is_held")

    @property
    def asks_judge(self) -> bool:
        return self._checker_key in (Kind.JUDGE, Kind.SCORED)

    @property
    def is_default(self) -> bool:
        is_unedited = any(self["text"].value() == line.text for line in DEFAULT_LINES)
        return is_unedited and self._is_set("default")

    def _is_set(self, name: str) -> bool:
        return bool(self.fields[name].clean(self[name].value()))

    @property
    def is_vague(self) -> bool:
        is_checked_by_reading = self.asks_judge or self._checker_key == Kind.PERSON
        return is_checked_by_reading and advice.is_vague(self["text"].value() or "")

    @property
    def program(self) -> Line | None:
        """A line that a program checks and that could replace this line of the judge, if any."""
        text = self["text"].value() or ""
        is_custom = self._checker_key == Kind.JUDGE and all(
            text != ln.text for ln in READY_MADE.values()
        )
        return advice.program_for(text) if is_custom else None

    def clean(self) -> None:
        if not (self.errors or self.is_blank or self.cleaned_data["text"]):
            self.add_error("text", "Say what must hold, or remove the line.")
        if not self.errors:
            for name, fault in self._checker.faults(self.line("")).items():
                field = name if name in ("command", "paths") else self._option_field_name(name)
                self.add_error(field, fault)

    def line(self, key: str) -> Line:
        data, check = self.cleaned_data, self._checker_key if self._checker_key in CHECKS else ""
        given = (
            (option, data[self._option_field_name(option.name)]) for option in self._checker.options
        )
        own = self._checker_fields & {"command", "weight", "threshold"}
        line = Line(
            key,
            data["text"],
            Kind.CHECK if check else Kind(self._checker_key),
            check,
            options={o.name: value for o, value in given if value not in ("", o.default)},
            paths=split_globs(data["paths"]),
            only_notes=data["only_notes"],
            **{name: data[name] for name in own if data[name]},
        )
        # A default line stops being one when it is edited.
        untouched = data["default"] and replace(line, default=True) in DEFAULT_LINES
        approved = data["approves"] or not self.waits_for_approval
        return replace(line, default=untouched, enabled=data["enabled"], approved=approved)

    def _option_field_name(self, option: str) -> str:
        return f"{self._checker_key}.{option}"


def _has_default(field: forms.BoundField) -> bool:
    return not field.field.has_changed(field.field.initial, field.value())


def _option_field(option: Option) -> forms.Field:
    about: dict[str, Any] = {"label": option.label, "help_text": option.help}
    if option.choices:
        choices = [(choice, choice) for choice in option.choices]
        return forms.ChoiceField(choices=choices, required=False, initial=option.default, **about)
    return Text(rows=1, code=True, initial=option.default, **about)


class _RubricSettingsForm(forms.Form):
    instructions = Text(
        label="Instructions",
        rows=3,
        help_text="Tell the judge what it should know about this project, or be strict about.",
    )
    judge_model = forms.CharField(
        label="Model",
        required=False,
        max_length=200,
        help_text="Leave empty to use the judge's model from the project's settings.",
    )
    based_on = forms.IntegerField(min_value=0, max_value=10**9, widget=forms.HiddenInput)


_LineFormSet = forms.formset_factory(
    LineForm,
    extra=0,
    max_num=limits.RUBRIC_LINES,
    # After a conflict the form shows both people's lines, so that some can be removed.
    absolute_max=2 * limits.RUBRIC_LINES,
)


class RubricForm:
    """The whole rubric: `lines` has a form for each line, and `rest` has the judge's settings."""

    def __init__(self, data: Any = None, rows: Sequence[Row] = (), rest: Row | None = None) -> None:
        self.lines = _LineFormSet(data, initial=list(rows), form_kwargs={"empty_permitted": False})
        self.rest = _RubricSettingsForm(data, initial=rest)
        # Why the last step was not taken, if it was not.
        self.refusal = ""

    @classmethod
    def of(cls, text: RubricText, based_on: int) -> "RubricForm":
        rest = {"instructions": text.instructions, "judge_model": text.judge_model}
        return cls(rows=list(map(row_of, text.lines)), rest={**rest, "based_on": based_on})

    def is_valid(self) -> bool:
        return self.lines.is_valid() and self.rest.is_valid()

    @property
    def based_on(self) -> int:
        return int(self.rest.cleaned_data["based_on"])

    @property
    def text(self) -> RubricText:
        filled = [form for form in self.lines if form.cleaned_data["text"]]
        kept = [form.cleaned_data["key"] for form in filled]
        lines: list[Line] = []
        for form, key in zip(filled, kept, strict=True):
            used = [line.key for line in lines]
            is_new = not key or key in used
            words = form.cleaned_data["text"]
            lines.append(form.line(free_key(words, kept + used) if is_new else key))
        rest = self.rest.cleaned_data
        return RubricText(tuple(lines), rest["instructions"], rest["judge_model"])

    @property
    def ready_made(self) -> list[Line]:
        keys = {form["key"].value() for form in self.lines}
        return [line for line in READY_MADE.values() if line.key not in keys]

    def lacking(self, proposed: Sequence[Line]) -> list[Line]:
        """Return those of a project's proposed lines that the form does not have."""
        rows = map(typed, self.lines)
        return not_among(
            proposed, [(row.get("key") or "", row.get("command") or "") for row in rows]
        )

    def after(self, step: str, proposed: Sequence[Line] = ()) -> "RubricForm":
        """Return a new form with what has been typed, after a button has rearranged the lines.

        `step` is the button's value, such as "add secrets", "up 2" or "remove 0". "add" can name
        a ready-made line or one of `proposed`.
        """
        rows = rearranged(list(map(typed, self.lines)), step)
        (verb, _, what), index = step.partition(" "), row_meant(step, rows)
        keys = {row.get("key") for row in rows}
        if verb == "add":
            rows = [row for row, form in zip(rows, self.lines, strict=True) if not form.is_blank]
            known = READY_MADE | {line.key: line for line in proposed}
            rows.append(_new_row(known.get(what, Line("", "", Kind.JUDGE))))
        elif verb == "preset":
            rows += (_new_row(line) for line in PRESETS.get(what, ()) if line.key not in keys)
        elif verb == "program" and index is not None and (program := self.lines[index].program):
            row, replacements = rows[index], []
            if not program.key or program.key not in keys:
                kept = {name: row[name] for name in ("paths", "only_notes") if name in row}
                replacements.append(_new_row(program) | kept)
            # The judge keeps a line that says several things, because a program checks only one.
            if advice.says_several_things(row["text"]):
                replacements.append(row)
            rows[index : index + 1] = replacements
        if len(rows) <= max(limits.RUBRIC_LINES, len(self.lines)):
            return RubricForm(rows=rows, rest=typed(self.rest))
        unchanged = RubricForm(rows=list(map(typed, self.lines)), rest=typed(self.rest))
        unchanged.refusal = (
            f"Nothing was added: a rubric can have at most {limits.RUBRIC_LINES} lines, "
            f"and that would make {len(rows)}. Remove some first."
        )
        return unchanged
