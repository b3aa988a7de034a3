"""The form in which a feature is added or edited."""

from django.http import HttpResponse

from reviews.errors import Problem
from reviews.forms.features import FeatureForm
from reviews.models import Role
from reviews.views.common.access import Request, find_feature, find_project
from reviews.views.common.middleware import needs
from reviews.views.common.respond import atomic_if_posted, form_page, posted, redirect_to
from reviews.workflow.features import edit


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
@atomic_if_posted
def edit_feature(request: Request, name: str, pk: int) -> HttpResponse:
    feature = find_feature(request, name, pk)
    form = FeatureForm.editing(feature, posted(request))
    if form.is_valid():
        edit.edit(feature, form.text, form.cleaned_data["max_rounds"], request.user)
        return redirect_to(request, feature.get_absolute_url())
    context = {"project": feature.project, "feature": feature, "form": form}
    return form_page(request, "feature_form.html", context)
