"""The forms for asking for a plan, for editing one, and for starting a run."""

from typing import Any

from django import forms

from reviews import limits
from reviews.formats.paths import split_globs
from reviews.formats.plan_writing import DraftPlan, Planned
from reviews.formats.rubric.keys import free_key
from reviews.forms.base import Row, Text, rearranged, typed
from reviews.models import Draft, Mode, Project
from reviews.text import items
from reviews.workflow.building import replay
from reviews.workflow.features import plan_commands


class BudgetForm(forms.Form):
    budget = forms.DecimalField(
        label="Budget in dollars", required=False, min_value=0, max_digits=9, decimal_places=2,
        help_text="It covers the whole run. If it is empty, only the project's own caps apply.",
    )  # fmt: skip


class GoalForm(BudgetForm):
    goal = Text(
        rows=3, required=True, help_text="A sentence or a few. The planner fills in the rest."
    )
    stack = forms.CharField(
        required=False,
        max_length=500,
        help_text="The languages and frameworks to use. Leave it empty to let the planner choose.",
    )
    field_order = ["goal", "stack"]


class ReplayForm(BudgetForm):
    model = forms.CharField(label="Generator model", max_length=200)
    mode = forms.ChoiceField(choices=Mode.choices)

    def __init__(self, project: Project, data: Any) -> None:
        merged = replay.candidates(project).order_by("-changed_at")
        initial = {"model": project.generator_model, "mode": project.mode, "features": merged[:5]}
        super().__init__(data, initial=initial)
        self.fields["features"] = forms.ModelMultipleChoiceField(
            merged, widget=forms.CheckboxSelectMultiple
        )


class _Feature(forms.Form):
    title = forms.CharField(max_length=200)
    owner = forms.CharField(
        required=False, max_length=100, widget=forms.TextInput({"placeholder": "the generator"})
    )
    description = Text(rows=1, required=True)
    steps = Text(rows=1, help_text="One step a line.")
    ident = forms.CharField(label="Id", required=False, max_length=60)
    dependencies = forms.CharField(
        label="Depends on", required=False, help_text="Feature ids, separated by commas."
    )
    globs = forms.CharField(
        label="May touch",
        required=False,
        help_text="Patterns such as src/**. Leave it empty for any file.",
    )

    def planned(self, taken: list[str]) -> Planned:
        data = self.cleaned_data
        return Planned(
            data["ident"] or free_key(data["title"], taken, "feature"),
            data["title"],
            data["description"],
            items(data["steps"]),
            split_globs(data["dependencies"]),
            split_globs(data["globs"]),
            data["owner"],
        )


def _row_of(feature: Planned) -> Row:
    return {
        "ident": feature.id,
        "title": feature.title,
        "description": feature.description,
        "steps": "\n".join(feature.steps),
        "dependencies": ", ".join(feature.dependencies),
        "globs": ", ".join(feature.files),
        "owner": feature.owner,
    }


class _Rest(BudgetForm):
    """All of a plan's form apart from its list of features."""

    revision = forms.IntegerField(widget=forms.HiddenInput)
    # The project's commands when the page was opened.
    commands_seen = forms.JSONField(widget=forms.HiddenInput, required=False)
    spec = Text(label="SPEC.md", rows=5, max_length=limits.JUDGE_DIFF_CHARS // 2)
    setup = Text(label="Set-up", rows=1, code=True)
    test = Text(label="Tests", rows=1, code=True)
    e2e = Text(label="End-to-end check", rows=1, code=True)
    start = Text(rows=1, code=True)
    request = Text(label="What should the planner change?")

    def clean_commands_seen(self) -> dict[str, str]:
        given = self.cleaned_data["commands_seen"]
        return (
            {name: str(value) for name, value in given.items()} if isinstance(given, dict) else {}
        )


_MAX_FEATURES = limits.PLANNED_FEATURES
_Features = forms.formset_factory(
    _Feature, extra=0, max_num=_MAX_FEATURES, absolute_max=_MAX_FEATURES, validate_max=True
)


class PlanForm:
    def __init__(
        self, data: Any = None, rows: list[Row] | None = None, rest: Row | None = None
    ) -> None:
        self.features = _Features(data, initial=rows, form_kwargs={"empty_permitted": False})
        self.rest = _Rest(data, initial=rest)

    @classmethod
    def of(cls, draft: Draft, draft_plan: DraftPlan) -> "PlanForm":
        rest = vars(draft_plan) | {"budget": draft.budget}
        form = cls(rows=list(map(_row_of, draft_plan.features)), rest=rest)
        form.base_on(draft)
        return form

    def base_on(self, draft: Draft) -> None:
        """Record in the form that its person has been shown the draft and the project as they are.

        A command that the form leaves as the project had it follows the project.
        """
        values, now = dict(self.rest.initial), plan_commands.of(draft.project.recipe)
        before = values.get("commands_seen") or {}
        values |= {name: now[name] for name in now if values.get(name, "") == before.get(name)}
        self.rest.initial = values | {"revision": draft.revision, "commands_seen": now}

    def is_valid(self) -> bool:
        return self.features.is_valid() and self.rest.is_valid()

    def after(self, step: str) -> "PlanForm":
        """Return the form as it is after a button has moved, removed or added a feature."""
        rows = rearranged(list(map(typed, self.features)), step)
        if step == "add":
            rows.append({})
        self.rest.is_valid()
        rest = typed(self.rest) | {"commands_seen": self.rest.cleaned_data.get("commands_seen")}
        return PlanForm(rows=rows[:_MAX_FEATURES], rest=rest)

    @property
    def draft_plan(self) -> DraftPlan:
        taken, features = [form.cleaned_data["ident"] for form in self.features], []
        for form in self.features:
            features.append(form.planned(taken))
            taken.append(features[-1].id)
        rest = self.rest.cleaned_data
        commands = {name: rest[name] for name in ("setup", "test", "e2e", "start")}
        return DraftPlan(rest["spec"], tuple(features), **commands)
