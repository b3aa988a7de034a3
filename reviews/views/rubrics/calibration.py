"""Views that list, start, show, stop and publish calibrations."""

from collections import defaultdict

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
from reviews.models import Calibration, Outcome, Project, Role, Rubric, Sample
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
from reviews.views.rubrics.calibration_table import Comparison, Grid
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.rounds import rubrics

_CALIBRATIONS_LISTED = 15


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
    }
    return page(request, "calibration/overview.html", context)


def _latest(project: Project) -> list[Calibration]:
    calibrations = (
        project.calibrations.filter(rivals=None).select_related("rubric", "job").order_by("-pk")
    )
    return list(calibrations.defer("sample_ids", "rubric__frozen_lines")[:_CALIBRATIONS_LISTED])


@needs(Role.REVIEWER)
def new(request: Request, name: str) -> HttpResponse:
    project, is_post = find_project(request, name), request.method == "POST"
    given = request.POST if is_post else request.GET
    form, publishes = ProposalForm(project, given), bool(given.get("publish"))
    target_sample = project.samples.filter(pk=whole_number(given.get("for", ""))).first()
    proposal = form.proposal if form.is_valid() else None
    if proposal and is_post:
        try:
            if "untested" in given:
                live = rubrics.make_live(proposal.rubric, request.user, proposal.judge_model)
                return redirect_to(request, announce_live(request, live))
            if publishes and proposal.rubric.is_outdated_draft:
                # Someone has saved a version since this page was opened, so the cost may differ.
                return redirect_to(
                    request, _test_up_to_date(request, proposal, target_sample, publishes)
                )
            started = calibrate.request(proposal, request.user, target_sample, publishes)
            return redirect_to(request, started.get_absolute_url())
        except Problem as problem:
            return refuse(request, problem)
    context = {
        "project": project,
        "form": form,
        "target_sample": target_sample,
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
    rival = _comparison(calibration, against)
    other = rival and rival.calibration
    rubric = calibration.rubric
    is_live = _tested_this_version(calibration, live)
    saved_as = rubric.saved_as
    if saved_as and saved_as.model != calibration.judge_model:
        saved_as = None  # It went live with another model, and this one can still be chosen.
    can_go_live = calibration.is_complete and not (is_live or saved_as or rubric.is_discarded)
    context = {
        "project": project,
        "calibration": calibration,
        "grid": Grid(calibration, rival),
        "poll_url": reverse("calibration", args=[name, pk], query={"against": against}),
        "busy": calibration.job and calibration.job.is_active,
        "is_whole": calibration.is_complete,
        "can_go_live": can_go_live,
        "warning": can_go_live and calibrate.warning(calibration),
        "is_outdated": calibrate.is_outdated(calibration),
        "saved_as": saved_as,
        "was_overridden": is_live and calibration.publishes and calibrate.weakness(calibration),
        "proposal": Proposal(calibration.rubric, calibration.judge_model, calibration.draws),
        "is_live": is_live,
        "differences": other and list(differences(other.rubric.text, calibration.rubric.text)),
        "others": [each for each in _latest(project) if each != calibration and each.finished_at],
    }
    return page(request, "calibration/calibration.html", context)


def _tested_this_version(calibration: Calibration, version: Rubric) -> bool:
    tested = calibration.rubric
    return (
        tested.lines == version.lines
        and tested.instructions == version.instructions
        and calibration.judge_model == version.model
    )


def _comparison(calibration: Calibration, against: str) -> Comparison | None:
    if against == "claim":
        return Comparison.builder(calibration)
    chosen = calibration.project.calibrations.filter(pk=whole_number(against)).first()
    other = chosen or calibration.baseline
    return Comparison.of(other) if other else None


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
def resume(request: Request, name: str, pk: int) -> str:
    calibration = find_calibration(request, name, pk)
    calibrate.start(calibration, request.user)
    return calibration.get_absolute_url()


@action_then_redirect
def publish(request: Request, name: str, pk: int) -> str:
    live = calibrate.publish(find_calibration(request, name, pk), request.user)
    return announce_live(request, live)


@action_then_redirect
def test_again(request: Request, name: str, pk: int) -> str:
    """Repeat a calibration against the version that is in use now."""
    old = find_calibration(request, name, pk)
    proposal = Proposal(old.rubric, old.judge_model, old.draws)
    # It goes live by itself only if the person who first asked for that is the one repeating it.
    return _test_up_to_date(
        request, proposal, old.target_sample, old.publishes and old.author == request.user
    )


def _test_up_to_date(
    request: Request, proposal: Proposal, target_sample: Sample | None, publishes: bool
) -> str:
    """Test a rubric. A draft is first combined with whatever has been saved since it was made."""
    rubric = proposal.rubric
    judge_model = "" if proposal.model == rubric.model else proposal.model
    if rubric.version is None:
        rubric = rubrics.bring_up_to_date(rubric, request.user)
    if rubric != proposal.rubric and rubric.version is None:
        messages.info(
            request,
            f"Version {rubric.based_on} was saved in the meantime. "
            f"{rubric} has its changes as well as those of draft {proposal.rubric.draft_number}.",
        )
    return start_or_show_cost(
        request, Proposal(rubric, judge_model, proposal.draws), target_sample, publishes
    )


def start_or_show_cost(
    request: Request, proposal: Proposal, target_sample: Sample | None, publishes: bool
) -> str:
    """Start the calibration if it is free, and return its address.

    If it would cost something, return the address of the page that shows the estimate instead.
    """
    if not proposal.estimate():
        return calibrate.request(
            proposal, request.user, target_sample, publishes
        ).get_absolute_url()
    choices = {
        "rubric": proposal.rubric.pk,
        "judge_model": proposal.judge_model,
        "draws": proposal.draws if proposal.draws > 1 else None,
        "for": target_sample and target_sample.pk,
        "publish": publishes,
    }
    query = {name: value for name, value in choices.items() if value}
    return reverse("new-calibration", args=[proposal.rubric.project.name], query=query)


def announce_live(request: Request, rubric: Rubric) -> str:
    """Tell the person that this version is now in use, and return the Rubric page's address."""
    messages.success(request, f"{rubric} judges rounds from now on.")
    return reverse("rubric", args=[rubric.project.name])
