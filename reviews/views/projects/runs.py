"""A run's page, what can be done there, and previews."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.forms.decisions import StackForm
from reviews.forms.runs import BudgetForm, ReplayForm
from reviews.insights.summary import Summary
from reviews.models import Job, LineResult, Role, Round, Run, Step
from reviews.values import Line
from reviews.views.common.access import Request, find_project, find_round
from reviews.views.common.controls import RunControls, StackMerge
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
    summary = Summary(run)
    mergeable = [row.pk for row in summary.mergeable]
    features = run.project.features.all()
    context = {
        "project": run.project,
        "run": run,
        "controls": RunControls(run),
        "summary": summary,
        "merge": StackMerge.of(features, mergeable, request.user) if mergeable else None,
        "final": run.jobs.filter(step=Step.FINAL_REVIEW).last(),
        "reviewed": _results_of_final_review(run),
    }
    return page(request, "runs/run.html", context)


def _results_of_final_review(run: Run) -> list[tuple[Line, LineResult]]:
    if run.review is None:
        return []
    results = {result.key: result for result in run.review.results.prefetch_related("findings")}
    return [(line, results[line.key]) for line in run.review.lines]


@action_then_redirect
def start(request: Request, name: str) -> str:
    budget = valid(BudgetForm(request.POST)).cleaned_data["budget"]
    return runs.build_all(find_project(request, name), request.user, budget).get_absolute_url()


@action
def pause(request: Request, name: str, pk: int) -> str:
    run = _find(request, name, pk)
    runs.pause_run(run, request.user)
    return run.get_absolute_url()


@action
def resume(request: Request, name: str, pk: int) -> str:
    run = _find(request, name, pk)
    runs.resume_run(run, request.user)
    return run.get_absolute_url()


@action
def stop(request: Request, name: str, pk: int) -> str:
    run = _find(request, name, pk)
    runs.stop_run(run, request.user)
    return run.get_absolute_url()


@action
def review_again(request: Request, name: str, pk: int) -> str:
    run = _find(request, name, pk)
    runs.review_again(run, request.user)
    return run.get_absolute_url()


@action
def change_budget(request: Request, name: str, pk: int) -> str:
    run, budget = _find(request, name, pk), valid(BudgetForm(request.POST)).cleaned_data["budget"]
    runs.change_budget(run, budget, request.user, request.POST.get("seen"))
    return run.get_absolute_url()


@action
def merge_stack(request: Request, name: str) -> str:
    project = find_project(request, name)
    data = valid(StackForm(request.POST)).cleaned_data
    decide.merge_stack(project, data["seen"], request.user, data["text"])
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
    return _preview_url(preview.request(run.project, run))


@action_then_redirect
def preview_round(request: Request, name: str, pk: int, number: int) -> str:
    round = find_round(request, name, pk, number)
    return _preview_url(preview.request(round.feature.project, round))


def _preview_url(job: Job) -> str:
    return reverse("preview", args=[job.project.name, job.pk])


def _find_preview(request: Request, name: str, pk: int) -> Job:
    return get_object_or_404(find_project(request, name).jobs, step=Step.PREVIEW, pk=pk)


@require_safe
def show_preview(request: Request, name: str, pk: int) -> HttpResponse:
    job = _find_preview(request, name, pk)
    round = Round.objects.filter(pk=job.arguments.get("round_id")).first()
    return page(request, "runs/preview.html", {"project": job.project, "job": job, "round": round})


@action
def stop_preview(request: Request, name: str, pk: int) -> str:
    queue.stop(job := _find_preview(request, name, pk))
    return _preview_url(job)
