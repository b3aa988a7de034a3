from typing import Any

from django import forms
from django.http import QueryDict

from reviews import limits
from reviews.forms.base import Text
from reviews.forms.editing import EditForm
from reviews.models import Feature, Project
from reviews.text import items
from reviews.values import FeatureText


class FeatureForm(EditForm):
    description = Text(rows=4, required=True, help_text="What a user can do once it is built.")
    steps = Text(rows=4, help_text="How to see that it works, one step a line.")
    globs = Text(
        label="Files it may touch",
        code=True,
        help_text="One pattern a line, such as src/**. Leave it empty to allow any file. "
        "Manifests, lock files and new tests are always allowed.",
    )
    title = forms.CharField(
        required=False,
        max_length=200,
        help_text="Leave it empty to use the description's first line.",
    )
    ident = forms.CharField(
        label="Id",
        required=False,
        max_length=limits.ID_CHARS,
        help_text="The short name by which commands and other features refer to it.",
    )
    max_rounds = forms.IntegerField(
        label="Rounds",
        required=False,
        min_value=1,
        max_value=50,
        help_text="How many tries the generator gets. Leave it empty for the project's number.",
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
        required=False,
        widget=forms.TextInput({"list": "branches", "autocomplete": "off"}),
        help_text="Its commits are the round. Uncommitted edits are not included.",
    )
    pull = forms.IntegerField(
        label="Or a pull request's number", required=False, min_value=1, max_value=10**9
    )
    ident = forms.CharField(
        label="Feature",
        required=False,
        max_length=limits.ID_CHARS,
        widget=forms.TextInput({"list": "features", "autocomplete": "off"}),
        help_text="The id of the feature that it builds. Leave it empty to use the branch's name.",
    )
    description = Text(
        rows=3, help_text="What the change is meant to do. It is used only for a new feature."
    )

    def __init__(self, project: Project, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if project.landing == Project.LandingMethod.DIRECT:
            del self.fields["pull"]
            self.fields["branch"].required = True

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.errors and bool(data["branch"]) == bool(data.get("pull")):
            self.add_error("branch", "Give either a branch or a pull request.")
