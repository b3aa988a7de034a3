"""The rubric's form, its history, and its way in and out as a file."""

from dataclasses import replace
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.advice import program_for
from reviews.evaluator.checkers import checker_of
from reviews.evaluator.presets import PRESETS
from reviews.evaluator.versions import differences
from reviews.formats.rubric import parse_rubric
from reviews.formats.rubric_writing import write_rubric
from reviews.forms.rubrics import RubricForm
from reviews.models import Blob, Project, Role, Sample, Worker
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
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.rounds import rubrics


def edit(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    if request.role is Role.VIEWER:
        return redirect_to(request, project.rubric.get_absolute_url())
    aim = project.samples.filter(pk=whole_number(request.GET.get("for", ""))).first()
    draft = project.rubrics.filter(
        pk=whole_number(request.GET.get("draft", "")), version=None
    ).first()
    form, problem, status = RubricForm(request.POST), "", 422
    if request.method != "POST":
        start = draft or project.rubric
        form, status = (
            RubricForm.of(_with_line_for(aim, start.text), start.version or start.based_on),
            200,
        )
    elif "step" in request.POST:
        form, status = form.after(request.POST["step"]), 200
        problem = form.refusal
    elif form.is_valid():
        try:
            return redirect_to(request, _take(request, project, form.text, form.based_on, aim))
        except rubrics.RubricConflict as clash:
            form, problem = RubricForm.of(clash.both, clash.newer.version or 0), str(clash)
        except Problem as refusal:
            problem = str(refusal)
    context = {
        "project": project,
        "form": form,
        "aim": aim,
        "suggested": aim and program_for(aim.problem),
        "draft": draft,
        "presets": list(PRESETS),
        "problem": problem,
        "has_judge": Worker.can_ask(project.rubric.model),
        "sample_count": project.samples.count(),
        "versions": project.versions.select_related("author").defer("frozen_lines"),
    }
    return page(request, "rubric/edit.html", context, "form", status)


def _with_line_for(aim: Sample | None, text: RubricText) -> RubricText:
    if aim is None:
        return text
    return replace(text, lines=(*text.lines, Line("", "", Kind.JUDGE)))


def _take(
    request: Request, project: Project, text: RubricText, based_on: int, aim: Sample | None = None
) -> str:
    """Where there are samples, it is tested on them first. The address of what happens next."""
    way = request.POST.get("way", "")
    if way != "untested" and project.samples.exists():
        proposal = Proposal(rubrics.draft(project, text, request.user, based_on))
        publishes = way != "test"
        if proposal.rubric.version is None or not publishes:
            if not proposal.estimate():
                return calibrate.request(proposal, request.user, aim, publishes).get_absolute_url()
            asked = {"rubric": proposal.rubric.pk, "for": aim and aim.pk, "publish": publishes}
            query = urlencode({name: value for name, value in asked.items() if value})
            return f"{reverse('new-calibration', args=[project.name])}?{query}"
    saved = rubrics.save(project, text, request.user, based_on)
    messages.success(request, f"Version {saved.version} judges rounds from now on.")
    return reverse("rubric", args=[project.name])


@require_POST
def advise(request: Request, name: str, index: int) -> HttpResponse:
    """On one line of the form, as it is being typed."""
    project = find_project(request, name)
    context = {
        "project": project,
        "index": index,
        "has_judge": Worker.can_ask(project.rubric.model),
    }
    for line in RubricForm(request.POST).lines.forms[index : index + 1]:
        return page(request, "rubric/line.html", {**context, "line": line}, "advice")
    return no_content()


@action_then_redirect
def bring_in(request: Request, name: str) -> str:
    """An uploaded file, or else the repository's own. It opens as a draft."""
    project = find_project(request, name)
    if upload := request.FILES.get("file"):
        data = upload.read(limits.RUBRIC_BYTES + 1)
    elif project.offered_rubric:
        data = Blob.read(project.offered_rubric)
    else:
        raise Problem("Choose a file.")
    text = rubrics.imported(project, parse_rubric(data))
    draft = rubrics.draft(project, text, request.user, project.rubric.version or 0)
    if draft.version:
        raise Problem(f"That file says the same as version {draft.version}, which is in use.")
    return draft.get_absolute_url()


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
    return _take(request, project, old.text, project.rubric.version or 0)
