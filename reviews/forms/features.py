from django import forms
from django.http import QueryDict

from reviews import limits
from reviews.forms.base import Text
from reviews.models import Feature
from reviews.models.projects import items
from reviews.values import FeatureText


class FeatureForm(forms.Form):
    description = Text(rows=4, required=True, help_text="What a user can do once it is built.")
    steps = Text(rows=4, help_text="One a line: how to see that it works.")
    globs = Text(
        label="Files it may touch",
        code=True,
        help_text="One glob a line. Manifests, lock files and new tests are always allowed.",
    )
    title = forms.CharField(
        required=False, max_length=200, help_text="Default: the description's first line."
    )
    ident = forms.CharField(
        label="Id", required=False, max_length=limits.ID_CHARS, help_text="For commands."
    )
    max_rounds = forms.IntegerField(
        label="Rounds",
        required=False,
        min_value=1,
        max_value=50,
        help_text="Default: the project's.",
    )

    @classmethod
    def editing(cls, feature: Feature, data: QueryDict | None) -> "FeatureForm":
        initial = {
            "description": feature.description,
            "steps": "\n".join(feature.steps),
            "globs": "\n".join(feature.files),
            "title": feature.title,
            "ident": feature.ident,
            "max_rounds": feature.max_rounds,
        }
        form = cls(data, initial=initial)
        from_plan = feature.source == Feature.Source.PLAN
        for name, field in form.fields.items():
            field.disabled = name == "ident" or (from_plan and name != "max_rounds")
        return form

    @property
    def text(self) -> FeatureText:
        data = self.cleaned_data
        return FeatureText(
            data["ident"],
            data["description"],
            data["title"],
            items(data["steps"]),
            items(data["globs"]),
        )


class SubmitForm(forms.Form):
    branch = forms.CharField(
        max_length=255,
        widget=forms.TextInput({"list": "branches", "autocomplete": "off"}),
        help_text="Its commits are the round. Uncommitted edits are not included.",
    )
    ident = forms.CharField(
        label="Feature",
        required=False,
        max_length=limits.ID_CHARS,
        widget=forms.TextInput({"list": "features", "autocomplete": "off"}),
        help_text="The id of the feature that it builds. Default: the branch's name.",
    )
    description = Text(rows=3, help_text="For a new feature: what it is meant to do.")
