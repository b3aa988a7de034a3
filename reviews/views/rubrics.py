from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.evaluator.checkers import checker_of
from reviews.evaluator.presets import PRESETS, READY_MADE
from reviews.forms.rubrics import lines_form, row_of
from reviews.views.access import Request, find_project
from reviews.views.respond import go, page
from reviews.workflow import rubrics


def edit(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    typed = request.POST.get("based_on", "")
    based_on = int(typed[:9]) if typed.isdecimal() else project.rubric.version
    form, problem = lines_form(request.POST), ""
    if request.method != "POST":
        form = lines_form(rows=list(map(row_of, project.rubric.lines)))
    elif "step" in request.POST:
        form = lines_form(rows=form.rearranged(request.POST["step"]))
    elif form.is_valid():
        try:
            saved = rubrics.save(project, form.lines(), request.user, based_on)
        except Problem as refusal:
            problem = str(refusal)
            if isinstance(refusal, rubrics.Overtaken):
                based_on = refusal.newer.version
        else:
            messages.success(request, f"Version {saved.version} judges rounds from now on.")
            return go(request, request.path)
    context = {
        "project": project,
        "form": form,
        "based_on": based_on,
        "presets": list(PRESETS),
        "ready_made": [
            ln for ln in READY_MADE.values() if all(f["key"].value() != ln.key for f in form)
        ],
        "problem": problem,
        "versions": project.rubrics.select_related("author").defer("frozen_lines"),
    }
    return page(request, "rubric.html", context, "form", 422 if form.is_bound else 200)


@require_safe
def version(request: Request, name: str, version: int) -> HttpResponse:
    project = find_project(request, name)
    rubric = get_object_or_404(project.rubrics, version=version)
    lines = [(line, checker_of(line).label) for line in rubric.lines]
    return page(
        request, "rubric_version.html", {"project": project, "rubric": rubric, "lines": lines}
    )
