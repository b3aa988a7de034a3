"""The forms for editing a sample and for starting a calibration."""

from typing import Any

from django import forms

from reviews import limits
from reviews.forms.base import Text
from reviews.forms.editing import EditForm
from reviews.models import Project, Sample
from reviews.workflow.calibration.proposal import Proposal


class SampleForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    name = forms.CharField(max_length=500)
    problem = Text(
        label="What is wrong with it", rows=3, help_text="Leave empty if the work is good."
    )

    class Meta:
        model = Sample
        fields = ["name", "expect", "problem", "held_out"]
        labels = {"expect": "The work is", "held_out": "Hold it out"}
        help_texts = {
            "held_out": "Its result is shown separately, so that you do not tune the rubric to it."
        }


class VerdictForm(forms.Form):
    expect = forms.ChoiceField(choices=Sample._meta.get_field("expect").choices or ())


class ProposalForm(forms.Form):
    judge_model = forms.CharField(
        label="The judge's model",
        required=False,
        max_length=200,
        help_text="Enter a model to compare with the one in use, or leave empty.",
    )
    draws = forms.IntegerField(
        label="Times to ask the judge",
        required=False,
        min_value=1,
        max_value=limits.JUDGE_DRAWS,
        widget=forms.NumberInput({"placeholder": 1}),
        help_text="Ask more than once to see whether it gives the same verdict each time.",
    )

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__({"rubric": project.rubric.pk, **data.dict()})
        chosen = [pk for pk in [self.data["rubric"]] if str(pk).isdecimal() and len(str(pk)) < 10]
        offered = project.versions | project.rubrics.filter(pk__in=chosen, is_discarded=False)
        self.fields["rubric"] = forms.ModelChoiceField(
            offered,
            empty_label=None,
            error_messages={"invalid_choice": "That draft has been discarded, or does not exist."},
        )

    @property
    def proposal(self) -> Proposal:
        data = self.cleaned_data
        return Proposal(data["rubric"], data["judge_model"], data["draws"] or 1)
