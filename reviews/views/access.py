"""Who may see what. Every view finds its objects through this file."""

from collections.abc import Callable
from typing import Any

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from reviews.models import Calibration, Feature, Job, LineResult, Project, Round, Sample


class Request(HttpRequest):
    user: User
    htmx: HtmxDetails


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Callable[..., Any]) -> Any:
        # htmx would follow a redirect, and put the sign-in page inside the one that asked.
        if request.htmx:
            return HttpResponseClientRefresh()
        return super().handle_no_permission(request, view_func)


@login_not_required
@require_safe
def sign_in(request: Request) -> HttpResponse:
    token = request.GET.get("sesame")
    if token and (user := auth.authenticate(request, sesame=token)):
        auth.login(request, user)
    if request.user.is_authenticated:
        return redirect("inbox")
    return render(request, "sign_in.html", {"refused": bool(token)}, status=403 if token else 200)


@require_POST
def sign_out(request: Request) -> HttpResponse:
    auth.logout(request)
    return redirect(reverse("sign-in"))


def visible_projects(request: Request) -> QuerySet[Project]:
    return Project.objects.reached()


def find_project(request: Request, name: str) -> Project:
    return get_object_or_404(visible_projects(request), name=name)


def find_feature(request: Request, name: str, pk: int) -> Feature:
    features = find_project(request, name).features.select_related("current__evaluation", "job")
    feature = get_object_or_404(features, pk=pk)
    if feature.current:
        feature.current.feature = feature
    return feature


def find_round(request: Request, name: str, pk: int, number: int) -> Round:
    feature = find_feature(request, name, pk)
    if feature.current and feature.current.number == number:
        return feature.current
    return get_object_or_404(feature.rounds.select_related("evaluation"), number=number)


def find_result(request: Request, name: str, pk: int, result_id: int) -> LineResult:
    feature = find_feature(request, name, pk)
    return get_object_or_404(LineResult, evaluation__round__feature=feature, pk=result_id)


def find_job(request: Request, name: str, pk: int) -> Job:
    """Of any project, since the first job is the one that reaches it."""
    return get_object_or_404(Job.objects.select_related("project"), project__name=name, pk=pk)


def find_sample(request: Request, name: str, pk: int) -> Sample:
    return get_object_or_404(find_project(request, name).samples, pk=pk)


def find_calibration(request: Request, name: str, pk: int) -> Calibration:
    calibrations = find_project(request, name).calibrations
    return get_object_or_404(calibrations.select_related("rubric", "job", "author"), pk=pk)
