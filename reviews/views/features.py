from django.http import HttpResponse

from reviews.errors import Problem
from reviews.forms.features import FeatureForm
from reviews.views.access import Request, find_feature, find_project
from reviews.views.respond import action, form_page, go, posted
from reviews.workflow import features, runs


def add(request: Request, name: str) -> HttpResponse:
    project, form = find_project(request, name), FeatureForm(posted(request))
    if form.is_valid():
        try:
            feature = features.add(project, form.text, max_rounds=form.cleaned_data["max_rounds"])
        except Problem as problem:
            form.add_error("ident", str(problem))
        else:
            return go(request, feature.get_absolute_url())
    return form_page(request, "feature_form.html", {"project": project, "form": form})


def edit(request: Request, name: str, pk: int) -> HttpResponse:
    feature = find_feature(request, name, pk)
    form = FeatureForm.editing(feature, posted(request))
    if form.is_valid():
        features.edit(feature, form.text, form.cleaned_data["max_rounds"])
        return go(request, feature.get_absolute_url())
    context = {"project": feature.project, "feature": feature, "form": form}
    return form_page(request, "feature_form.html", context)


_STEPS = {
    "stop": runs.stop,
    "pause": runs.pause_feature,
    "resume": runs.resume_feature,
    "close": features.close,
    "reopen": features.reopen,
}


@action
def step(request: Request, name: str, pk: int, step: str) -> str:
    feature = find_feature(request, name, pk)
    _STEPS[step](feature)
    return feature.get_absolute_url()
