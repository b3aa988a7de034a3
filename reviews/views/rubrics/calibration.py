"""Starting a calibration, and reading one."""

from collections import defaultdict
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.evaluator.agreement import Agreement
from reviews.evaluator.versions import differences
from reviews.forms.calibration import ProposalForm
from reviews.models import Calibration, Outcome, Project, Role, Rubric
from reviews.views.common.access import Request, find_calibration, find_project
from reviews.views.common.middleware import needs
from reviews.views.common.respond import (
    action,
    action_then_redirect,
    page,
    redirect_to,
    refuse,
    whole_number,
)
from reviews.views.rubrics.calibration_table import Grid, Rival
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.rounds import rubrics

_LISTED = 15


@require_safe
def overview(request: Request, name: str) -> HttpResponse:
    project = find_project(request, name)
    latest = _latest(project)
    outcomes = Outcome.objects.filter(calibration__in=latest, draw=1, sample__held_out=False)
    counted = outcomes.values_list("calibration", "sample__expect", "verdict").annotate(Count("pk"))
    pairs: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for calibration, expect, verdict, count in counted:
        pairs[calibration] += [(expect, verdict)] * count
    context = {
        "project": project,
        "calibrations": [(each, Agreement.of(pairs[each.pk])) for each in latest],
        "samples": project.samples.values("pk", "name", "expect", "problem", "held_out"),
        "project_url": project.get_absolute_url(),
    }
    return page(request, "calibration/overview.html", context)


def _latest(project: Project) -> list[Calibration]:
    calibrations = (
        project.calibrations.filter(rivals=None).select_related("rubric", "job").order_by("-pk")
    )
    return list(calibrations.defer("sample_ids", "rubric__frozen_lines")[:_LISTED])


@needs(Role.REVIEWER)
def new(request: Request, name: str) -> HttpResponse:
    project, is_asked = find_project(request, name), request.method == "POST"
    given = request.POST if is_asked else request.GET
    form, publishes = ProposalForm(project, given), bool(given.get("publish"))
    aim = project.samples.filter(pk=whole_number(given.get("for", ""))).first()
    proposal = form.proposal if form.is_valid() else None
    if proposal and is_asked:
        try:
            if "untested" in given:
                live = rubrics.make_live(proposal.rubric, request.user, proposal.judge_model)
                return redirect_to(request, _gone_live(request, live))
            started = calibrate.request(proposal, request.user, aim, publishes)
            return redirect_to(request, started.get_absolute_url())
        except Problem as problem:
            return refuse(request, problem)
    context = {
        "project": project,
        "form": form,
        "aim": aim,
        "publishes": publishes,
        "proposal": proposal,
        "sample_count": project.samples.count(),
    }
    return page(request, "calibration/new.html", context, "estimate")


@require_safe
def calibration(request: Request, name: str, pk: int) -> HttpResponse:
    calibration = find_calibration(request, name, pk)
    project, against = calibration.project, request.GET.get("against", "")
    live = project.rubric
    rival = _rival(calibration, against)
    other = rival and rival.calibration
    context = {
        "project": project,
        "calibration": calibration,
        "grid": Grid(calibration, rival),
        "poll_url": f"{request.path}?{urlencode({'against': against})}",
        "busy": calibration.job and calibration.job.is_active,
        "rubric_url": f"{reverse('rubric', args=[name])}?draft={calibration.rubric_id}&",
        "is_whole": calibration.is_whole,
        "warning": calibration.is_whole and calibrate.warning(calibration),
        "rest": Proposal(calibration.rubric, calibration.judge_model, calibration.draws),
        "is_live": calibration.rubric == live and calibration.judge_model == live.model,
        "differences": other and list(differences(other.rubric.text, calibration.rubric.text)),
        "others": [each for each in _latest(project) if each != calibration and each.finished_at],
    }
    return page(request, "calibration/calibration.html", context)


def _rival(calibration: Calibration, against: str) -> Rival | None:
    if against == "claim":
        return Rival.builder(calibration)
    chosen = calibration.project.calibrations.filter(pk=whole_number(against)).first()
    other = chosen or calibration.baseline
    return Rival.of(other) if other else None


@require_safe
def outcome(request: Request, name: str, pk: int, sample_id: int) -> HttpResponse:
    calibration = find_calibration(request, name, pk)
    outcomes = calibration.outcomes.filter(sample=sample_id).order_by("draw")
    context = {
        "project": calibration.project,
        "calibration": calibration,
        "sample": get_object_or_404(calibration.project.samples, pk=sample_id),
        "outcomes": outcomes.select_related("evaluation"),
    }
    return page(request, "calibration/outcome.html", context)


@action
def stop(request: Request, name: str, pk: int) -> str:
    calibration = find_calibration(request, name, pk)
    calibrate.stop(calibration)
    return calibration.get_absolute_url()


@action
def go_on(request: Request, name: str, pk: int) -> str:
    calibration = find_calibration(request, name, pk)
    calibrate.start(calibration, request.user)
    return calibration.get_absolute_url()


@action_then_redirect
def publish(request: Request, name: str, pk: int) -> str:
    return _gone_live(request, calibrate.publish(find_calibration(request, name, pk), request.user))


def _gone_live(request: Request, rubric: Rubric) -> str:
    messages.success(request, f"{rubric} judges rounds from now on.")
    return reverse("rubric", args=[rubric.project.name])
