"""Lookups for views. Each finds objects only in projects in which the person has a role."""

from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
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
from reviews.models.prepared import prepared
from reviews.workflow.people import team

Row = TypeVar("Row")


class Request(HttpRequest):
    user: User
    htmx: HtmxDetails
    # The person's role in the project that the URL names.
    role: Role


def visible_projects(request: Request) -> QuerySet[Project]:
    return team.projects_of(request.user).reached()


def find_project(request: Request, name: str) -> Project:
    return _found(_project(request.user.pk, request.user.is_superuser, name))


def find_feature(request: Request, name: str, pk: int) -> Feature:
    project = find_project(request, name)
    feature = _found(_feature(project.pk, pk))
    feature.project = project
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
    return _found(_job(request.user.pk, request.user.is_superuser, name, pk))


def find_sample(request: Request, name: str, pk: int) -> Sample:
    return get_object_or_404(find_project(request, name).samples, pk=pk)


def find_calibration(request: Request, name: str, pk: int) -> Calibration:
    calibrations = find_project(request, name).calibrations
    return get_object_or_404(calibrations.select_related("rubric", "job", "author"), pk=pk)


def _found(rows: list[Row]) -> Row:
    if not rows:
        raise Http404
    return rows[0]


@prepared
def _project(user_id: int, is_owner: bool, name: str) -> QuerySet[Project]:
    return Project.objects.open_to(user_id, is_owner).reached().filter(name=name)


@prepared
def _feature(project_id: int, pk: int) -> QuerySet[Feature]:
    features = Feature.objects.select_related(
        "current__evaluation", "current__page_comparison", "author"
    )
    return features.filter(project=project_id, pk=pk)


@prepared
def _job(user_id: int, is_owner: bool, name: str, pk: int) -> QuerySet[Job]:
    project = Project.objects.open_to(user_id, is_owner).filter(name=name)
    return Job.objects.select_related("project").filter(project__in=project, pk=pk)
