"""The rubric's form, its versions and drafts, and exporting it as a file."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.errors import Problem
from reviews.evaluator.advice import program_for
from reviews.evaluator.checkers import checker_of
from reviews.evaluator.presets import PRESETS
from reviews.evaluator.versions import differences
from reviews.formats.rubric.writing import write_rubric
from reviews.forms.rubrics import RubricForm
from reviews.models import Project, Role, Rubric, Sample, Worker
from reviews.values import Kind, Line, RubricText
from reviews.views.common.access import Request, find_project
from reviews.views.common.respond import (
    action_then_redirect,
    download,
    no_content,
    page,
    redirect_to,
    whole_number,
)
from reviews.views.rubrics.calibration import announce_live, start_or_show_cost
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.rounds import rubrics


def edit(request: Request, name: str) -> HttpResponse:
    """Show the form, rearrange its lines, or save it.

    `?draft=` opens a draft in place of the version in use, and `?for=` adds an empty line that is
    meant to catch that sample.
    """
    project = find_project(request, name)
    if request.role is Role.VIEWER:
        return redirect_to(request, project.rubric.get_absolute_url())
    target_sample = project.samples.filter(pk=whole_number(request.GET.get("for", ""))).first()
    asked_for = project.rubrics.filter(
        pk=whole_number(request.GET.get("draft", "")), version=None
    ).first()
    # The address of a saved or discarded draft opens the version in use, with a notice of why.
    closed_draft = asked_for if asked_for and asked_for.is_closed else None
    draft = None if closed_draft else asked_for

    form, problem, status = RubricForm(request.POST), "", 422
    if request.method != "POST":
        form, status = _opening_form(draft or project.rubric, target_sample), 200
    elif "step" in request.POST:
        form, status = form.after(request.POST["step"], project.proposed_lines), 200
        problem = form.refusal
    elif form.is_valid():
        try:
            url, stored = _save_or_test(
                request, project, form.text, form.based_on, draft, target_sample
            )
        except rubrics.RubricConflict as conflict:
            form = RubricForm.of(conflict.combined, conflict.newer.version or 0)
            problem = str(conflict)
        except Problem as refusal:
            problem = str(refusal)
        else:
            response = redirect_to(request, url)
            if stored.version is None:
                # The browser's Back button can then lead to what was typed.
                response["X-Saved-At"] = stored.get_absolute_url()
            return response
    context = {
        "project": project,
        "form": form,
        "target_sample": target_sample,
        "suggested": target_sample and program_for(target_sample.problem),
        "draft": draft,
        "closed_draft": closed_draft,
        "proposed_lines": form.lacking(project.proposed_lines),
        "presets": list(PRESETS),
        "problem": problem,
        "has_judge": Worker.can_ask(project.rubric.model),
        "sample_count": project.samples.count(),
        "drafts": rubrics.open_drafts(project).select_related("author").defer("frozen_lines"),
        "versions": project.versions.select_related("author").defer("frozen_lines"),
    }
    return page(request, "rubric/edit.html", context, "form", status)


def _opening_form(rubric: Rubric, target_sample: Sample | None) -> RubricForm:
    text = rubric.text
    if target_sample:
        text = replace(text, lines=(*text.lines, Line("", "", Kind.JUDGE)))
    return RubricForm.of(text, rubric.version or rubric.based_on)


def _save_or_test(
    request: Request,
    project: Project,
    text: RubricText,
    based_on: int,
    replaces: Rubric | None = None,
    target_sample: Sample | None = None,
) -> tuple[str, Rubric]:
    """Save the text as a version or, if the project has samples, as a draft to test on them.

    Returns the address of the next page, and the version or draft that holds the text.
    """
    # `way` names the button: "test" only tests, "untested" only saves, and no value does both.
    way = request.POST.get("way", "")
    if way != "untested" and project.samples.exists():
        stored = rubrics.draft(project, text, request.user, based_on, replaces)
        if stored.version is None or way == "test":
            url = start_or_show_cost(request, Proposal(stored), target_sample, way != "test")
            return url, stored
    saved = rubrics.save(project, text, request.user, based_on, replaces)
    return announce_live(request, saved), saved


@require_POST
def advise(request: Request, name: str, index: int) -> HttpResponse:
    """Return the advice on one line of the form, while it is being typed."""
    project = find_project(request, name)
    lines = RubricForm(request.POST).lines.forms
    if index >= len(lines):
        return no_content()
    context = {
        "project": project,
        "index": index,
        "line": lines[index],
        "has_judge": Worker.can_ask(project.rubric.model),
    }
    return page(request, "rubric/line.html", context, "advice")


@require_safe
def version(request: Request, name: str, version: int) -> HttpResponse:
    project = find_project(request, name)
    rubric = get_object_or_404(project.versions, version=version)
    before = project.versions.filter(version=version - 1).first()
    context = {
        "project": project,
        "rubric": rubric,
        "is_live": rubric == project.rubric,
        "lines": [(line, checker_of(line).label) for line in rubric.lines],
        "differences": before and list(differences(before.text, rubric.text)),
    }
    return page(request, "rubric/version.html", context)


@require_safe
def export(request: Request, name: str, version: int) -> HttpResponse:
    rubric = get_object_or_404(find_project(request, name).versions, version=version)
    return download("rubric.md", "text/markdown", write_rubric(rubric.text))


@action_then_redirect
def restore(request: Request, name: str, version: int) -> str:
    project = find_project(request, name)
    old = get_object_or_404(project.versions, version=version)
    url, _ = _save_or_test(request, project, old.text, project.rubric.version or 0)
    return url


@require_safe
def export_draft(request: Request, name: str, pk: int) -> HttpResponse:
    return download("rubric.md", "text/markdown", write_rubric(_find_draft(request, name, pk).text))


@action_then_redirect
def discard_draft(request: Request, name: str, pk: int) -> str:
    draft = _find_draft(request, name, pk)
    calibrate.discard_draft(draft, request.user)
    messages.success(request, f"{draft} is discarded.")
    return reverse("rubric", args=[name])


def _find_draft(request: Request, name: str, pk: int) -> Rubric:
    return get_object_or_404(find_project(request, name).rubrics, pk=pk, version=None)
