"""The forms that come with a decision. Their texts are checked by the workflow."""

import re
from typing import Any

from django import forms

from reviews.forms.base import Text
from reviews.workflow.state.seen import Seen, unpack


class Lines(forms.Field):
    """A field for a range of line numbers, written as 12 or 12-20."""

    def to_python(self, value: Any) -> range:
        found = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", value or "")
        if value and not found:
            raise forms.ValidationError("Give a line's number, or two with a hyphen between.")
        ends = sorted(int(end) for end in found.groups() if end) if found else [1, 0]
        return range(ends[0], ends[-1] + 1)


class DecisionForm(forms.Form):
    """A decision's text, if it has one, and what the page showed when the person decided."""

    text = Text()
    seen = forms.CharField(required=False)

    def clean_seen(self) -> Seen | None:
        return Seen.parse(self.cleaned_data["seen"])


class MergeForm(DecisionForm):
    confirm = forms.BooleanField(required=False)


class DropForm(forms.Form):
    # The key of a file, or several keys separated by spaces.
    file = forms.CharField()
    old = Lines(required=False)
    new = Lines(required=False)


class WaiverForm(forms.Form):
    text = Text()
    # The ids of groups or findings, separated by spaces.
    fingerprints = forms.CharField()


class AnswerForm(DecisionForm):
    key = forms.CharField()
    holds = forms.BooleanField(required=False)


class StackForm(forms.Form):
    text = Text()
    seen = forms.CharField()

    def clean_seen(self) -> list[tuple[int, Seen]]:
        return unpack(self.cleaned_data["seen"])
