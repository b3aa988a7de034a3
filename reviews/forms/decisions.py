"""What comes with a decision. The workflow checks the words themselves."""

from django import forms

from reviews.forms.base import Text
from reviews.values import Side


class WordsForm(forms.Form):
    text = Text()


class FlagForm(WordsForm):
    path = forms.CharField(required=False, strip=False)
    line = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    side = forms.TypedChoiceField(
        choices=[(side.value, side.value) for side in Side],
        coerce=Side,
        required=False,
        empty_value=Side.NEW,
    )


class WaiverForm(WordsForm):
    # Separated by spaces.
    fingerprints = forms.CharField()


class AnswerForm(forms.Form):
    key = forms.CharField()
    holds = forms.BooleanField(required=False)
