"""What comes with a decision. The workflow checks the words themselves."""

import re
from typing import Any

from django import forms

from reviews.forms.base import Text
from reviews.values import Side
from reviews.workflow.rounds.flags import Selection


class Lines(forms.Field):
    """Line numbers, as 12 or 12-20."""

    def to_python(self, value: Any) -> range:
        found = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", value or "")
        if value and not found:
            raise forms.ValidationError("Give a line's number, or two with a hyphen between.")
        ends = sorted(int(end) for end in found.groups() if end) if found else [1, 0]
        return range(ends[0], ends[-1] + 1)


class WordsForm(forms.Form):
    text = Text()


class FlagForm(WordsForm):
    file = forms.CharField(required=False)
    lines = Lines(required=False)
    side = forms.ChoiceField(choices=[(side.value, side.value) for side in Side], required=False)
    since = forms.IntegerField(required=False, min_value=0, max_value=10**6)

    @property
    def selection(self) -> Selection:
        data = self.cleaned_data
        side = Side(data["side"] or Side.NEW)
        return Selection(data["file"], side, data["lines"] or None, data["since"] or 0)


class DropForm(forms.Form):
    # One key, or several with spaces between.
    file = forms.CharField()
    old = Lines(required=False)
    new = Lines(required=False)


class WaiverForm(WordsForm):
    # Separated by spaces.
    fingerprints = forms.CharField()


class AnswerForm(forms.Form):
    key = forms.CharField()
    holds = forms.BooleanField(required=False)


class StackForm(forms.Form):
    # Each as a feature's key, a colon, and the number of the round that was seen.
    rounds = forms.RegexField(r"^[0-9]{1,18}:[0-9]{1,9}( [0-9]{1,18}:[0-9]{1,9})*$", strip=True)

    @property
    def seen(self) -> list[tuple[int, int]]:
        pairs = (pair.split(":") for pair in self.cleaned_data["rounds"].split())
        return [(int(pk), int(number)) for pk, number in pairs]
