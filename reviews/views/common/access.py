"""Lookups for views. Each finds objects only in projects in which the person has a role."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django_htmx.middleware import HtmxDetails

from reviews.models import (
    Calibration,
    Feature,
    Job,
    LineResult,
    Project,
    Role,
    Round,
    Sample,
    Thread,
)
from reviews.workflow.people import team


class Request(HttpRequest):
    user: User
    htmx: HtmxDetails
    # The person's role in the project that the URL names.
    role: Role


def visible_projects(request: Request) -> QuerySet[Project]:
    return team.projects_of(request.user).reached()


def find_project(request: Request, name: str) -> Project:
    return get_object_or_404(visible_projects(request), name=name)


def find_feature(request: Request, name: str, pk: int) -> Feature:
    features = find_project(request, name).features.select_related("current__evaluation")
    feature = get_object_or_404(features, pk=pk)
    if feature.current:
        feature.current.feature = feature
    return feature


def find_round(request: Request, name: str, pk: int, number: int) -> Round:
    feature = find_feature(request, name, pk)
    if feature.current and feature.current.number == number:
        return feature.current
    return get_object_or_404(feature.rounds.select_related("evaluation"), number=number)


def find_thread(request: Request, name: str, pk: int, number: int) -> Thread:
    threads = Thread.objects.on(find_feature(request, name, pk))
    return get_object_or_404(threads.select_related("round__feature__project"), number=number)


def find_result(request: Request, name: str, pk: int, result_id: int) -> LineResult:
    feature = find_feature(request, name, pk)
    return get_object_or_404(LineResult, evaluation__round__feature=feature, pk=result_id)


def find_job(request: Request, name: str, pk: int) -> Job:
    """Find a job, even in a project whose first fetch has not ended, since that is a job too."""
    jobs = Job.objects.filter(project__in=team.projects_of(request.user))
    return get_object_or_404(jobs.select_related("project"), project__name=name, pk=pk)


def find_sample(request: Request, name: str, pk: int) -> Sample:
    return get_object_or_404(find_project(request, name).samples, pk=pk)


def find_calibration(request: Request, name: str, pk: int) -> Calibration:
    calibrations = find_project(request, name).calibrations
    return get_object_or_404(calibrations.select_related("rubric", "job", "author"), pk=pk)
