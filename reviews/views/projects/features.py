from collections.abc import Callable

from django.contrib.auth.models import User
from django.http import HttpResponse

from reviews.errors import Problem
from reviews.forms.features import FeatureForm
from reviews.models import Feature, Role
from reviews.views.common.access import Request, find_feature, find_project
from reviews.views.common.middleware import needs
from reviews.views.common.respond import action, form_page, posted, redirect_to
from reviews.workflow.features import edit, runs


@needs(Role.REVIEWER)
def add(request: Request, name: str) -> HttpResponse:
    project, form = find_project(request, name), FeatureForm(posted(request))
    if form.is_valid():
        try:
            cap = form.cleaned_data["max_rounds"]
            feature = edit.add(project, form.text, max_rounds=cap, by=request.user)
        except Problem as problem:
            form.add_error("ident", str(problem))
        else:
            return redirect_to(request, feature.get_absolute_url())
    return form_page(request, "feature_form.html", {"project": project, "form": form})


@needs(Role.REVIEWER)
def edit_feature(request: Request, name: str, pk: int) -> HttpResponse:
    feature = find_feature(request, name, pk)
    form = FeatureForm.editing(feature, posted(request))
    if form.is_valid():
        edit.edit(feature, form.text, form.cleaned_data["max_rounds"], request.user)
        return redirect_to(request, feature.get_absolute_url())
    context = {"project": feature.project, "feature": feature, "form": form}
    return form_page(request, "feature_form.html", context)


_STEPS: dict[str, Callable[[Feature, User], None]] = {
    "stop": runs.stop,
    "pause": runs.pause_feature,
    "resume": runs.resume_feature,
    "close": edit.close,
    "reopen": edit.reopen,
}


@action
def step(request: Request, name: str, pk: int, step: str) -> str:
    feature = find_feature(request, name, pk)
    _STEPS[step](feature, request.user)
    return feature.get_absolute_url()
