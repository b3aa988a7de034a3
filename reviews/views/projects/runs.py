"""A run's page, what can be done there, and previews."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.forms.decisions import StackForm
from reviews.forms.runs import BudgetForm, ReplayForm
from reviews.insights.summary import Summary
from reviews.models import Flag, Job, Role, Run, Step
from reviews.views.common.access import Request, find_project, find_round
from reviews.views.common.middleware import needs
from reviews.views.common.respond import (
    action,
    action_then_redirect,
    form_page,
    page,
    posted,
    redirect_to,
    valid,
)
from reviews.workflow import decide
from reviews.workflow.building import preview, replay
from reviews.workflow.features import runs
from reviews.workflow.jobs import queue


def _find(request: Request, name: str, pk: int) -> Run:
    return get_object_or_404(find_project(request, name).runs.select_related("review"), pk=pk)


@require_safe
def run(request: Request, name: str, pk: int) -> HttpResponse:
    run = _find(request, name, pk)
    rows = (
        {row.key: row for row in run.review.results.prefetch_related("findings")}
        if run.review
        else {}
    )
    context = {
        "project": run.project,
        "project_url": run.project.get_absolute_url(),
        "run": run,
        "summary": Summary(run),
        "final": run.jobs.filter(step=Step.FINAL_REVIEW).last(),
        "reviewed": [(line, rows[line.key]) for line in run.review.lines] if run.review else [],
        "open_flags": Flag.objects.filter(round__feature__run=run, closed_at=None).count(),
    }
    return page(request, "runs/run.html", context)


@action_then_redirect
def start(request: Request, name: str) -> str:
    budget = valid(BudgetForm(request.POST)).cleaned_data["budget"]
    return runs.build_all(find_project(request, name), request.user, budget).get_absolute_url()


@action
def control(request: Request, name: str, pk: int, word: str) -> str:
    run = _find(request, name, pk)
    if word == "resume":
        budget = valid(BudgetForm(request.POST)).cleaned_data["budget"]
        runs.resume(run, budget if "budget" in request.POST else run.budget, request.user)
    else:
        {"pause": runs.pause, "stop": runs.stop_run, "review": runs.review_again}[word](
            run, request.user
        )
    return run.get_absolute_url()


@action
def merge_stack(request: Request, name: str) -> str:
    project = find_project(request, name)
    decide.approve_stack(project, valid(StackForm(request.POST)).seen, request.user)
    return project.get_absolute_url()


@needs(Role.REVIEWER)
def new_replay(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    form = ReplayForm(project, posted(request))
    if form.is_valid():
        data = form.cleaned_data
        try:
            run = replay.request(
                project,
                request.user,
                list(data["features"]),
                data["model"],
                data["mode"],
                data["budget"],
            )
        except Problem as problem:
            form.add_error("model", str(problem))
        else:
            return redirect_to(request, run.get_absolute_url())
    return form_page(request, "runs/replay.html", {"project": project, "form": form})


@action_then_redirect
def preview_run(request: Request, name: str, pk: int) -> str:
    run = _find(request, name, pk)
    return _address(preview.request(run.project, run))


@action_then_redirect
def preview_round(request: Request, name: str, pk: int, number: int) -> str:
    round = find_round(request, name, pk, number)
    return _address(preview.request(round.feature.project, round))


def _address(job: Job) -> str:
    return reverse("preview", args=[job.project.name, job.pk])


def _find_preview(request: Request, name: str, pk: int) -> Job:
    return get_object_or_404(find_project(request, name).jobs, step=Step.PREVIEW, pk=pk)


@require_safe
def show_preview(request: Request, name: str, pk: int) -> HttpResponse:
    job = _find_preview(request, name, pk)
    return page(request, "runs/preview.html", {"project": job.project, "job": job})


@action
def stop_preview(request: Request, name: str, pk: int) -> str:
    queue.stop(job := _find_preview(request, name, pk))
    return _address(job)
