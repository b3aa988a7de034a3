"""The forms of threads. Their texts are checked by the workflow."""

from django import forms

from reviews.forms.base import Text
from reviews.forms.decisions import Lines
from reviews.values import Side
from reviews.workflow.rounds.thread_places import Selection


class SelectionForm(forms.Form):
    file = forms.CharField(required=False)
    lines = Lines(required=False)
    side = forms.ChoiceField(choices=[(side.value, side.value) for side in Side], required=False)
    since = forms.IntegerField(required=False, min_value=0, max_value=10**6)
    finding = forms.CharField(required=False, max_length=64)

    @property
    def selection(self) -> Selection:
        data = self.cleaned_data
        side, since = Side(data["side"] or Side.NEW), data["since"] or 0
        return Selection(data["file"], side, data["lines"] or None, since, data["finding"])


class MessageForm(forms.Form):
    text = Text()
    # The value of the button that was pressed, where a form has several.
    kind = forms.CharField(required=False)


class ThreadForm(SelectionForm, MessageForm):
    pass
