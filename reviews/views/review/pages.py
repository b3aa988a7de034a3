"""The review page, and the evidence behind its lines."""

from typing import Any

from django.http import Http404, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.models import Blob, Feature, LineResult, Round
from reviews.values import TestOutcome
from reviews.views.common.access import Request, find_feature, find_project, find_result, find_round
from reviews.views.common.own_features import note_opened
from reviews.views.common.respond import page
from reviews.views.review import exports
from reviews.views.review.context import ReviewContext
from reviews.views.review.diff_options import DiffView
from reviews.views.review.findings import Findings
from reviews.views.review.reviewer_panel import ReviewerPanel
from reviews.views.review.sample_offers import SampleOffers
from reviews.views.review.stack_panel import StackPanel
from reviews.workflow.features import sync
from reviews.workflow.people import team

# The parts of the page that keep themselves current. The diff between them is left alone.
_LIVE_PARTS = ("heading", "status", "tabs", "lines")
_EVENTS_SHOWN = 12


@require_safe
def feature(request: Request, name: str, pk: int) -> HttpResponse:
    """Show the current round. Only a page opened before the first round polls this address."""
    feature = find_feature(request, name, pk)
    return _review(request, feature, None if request.htmx else feature.current)


@require_safe
def round(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    round = find_round(request, name, pk, number)
    return _review(request, round.feature, round)


def _review(request: Request, feature: Feature, round: Round | None) -> HttpResponse:
    context = _context(request, feature, round)
    parts = {name: render_to_string(f"review/{name}.html", context) for name in _LIVE_PARTS}
    context |= {"parts": parts, "all_parts": "".join(parts.values())}
    if not request.htmx:
        sync.refresh_if_due(feature.project)
        note_opened(request, feature)
    if round and not request.htmx:
        context["diff_view"] = DiffView(request, round, context["review"])
        context["usernames"] = team.usernames_in(feature.project_id)
        context["checkout_command"] = exports.checkout_command(request, round)
    return page(request, "review.html", context)


def _context(request: Request, feature: Feature, round: Round | None) -> dict[str, Any]:
    review = ReviewContext(feature, round)
    return {
        "project": feature.project,
        "feature": feature,
        "round": round,
        "review": review,
        "reviewers": round and ReviewerPanel(round, request.user),
        "user": request.user,
        "stack": StackPanel(review, request.user),
        "offers": SampleOffers(review),
        "controls": review.controls,
        "seen": review.seen,
        "csrf_token": get_token(request),
    }


@require_safe
def history(request: Request, name: str, pk: int) -> HttpResponse:
    """Return a feature's latest events, for the panel that asks for them when it is opened."""
    events = find_feature(request, name, pk).events.select_related("author")
    return render(request, "review/history.html", {"events": events[:_EVENTS_SHOWN]})


@require_safe
def evidence(request: Request, name: str, pk: int, result_id: int) -> HttpResponse:
    result = find_result(request, name, pk, result_id)
    assert result.evaluation.round
    round = find_round(request, name, pk, result.evaluation.round.number)
    context = _context(request, round.feature, round)
    lines = Findings(result.evaluation).lines
    # Failed tests and those with a label come first.
    tests = sorted(
        result.tests(), key=lambda test: (list(TestOutcome).index(test.ending), not test.label)
    )
    context |= {
        "shown": next(shown for shown in lines if shown.result == result),
        "tests": tests[: limits.TESTS_SHOWN],
        "more_tests": len(tests[limits.TESTS_SHOWN :]),
    }
    return page(request, "review/evidence.html", context, "evidence")


@require_safe
def log(request: Request, name: str, pk: int, result_id: int) -> HttpResponse:
    result = find_result(request, name, pk, result_id)
    return HttpResponse(result.log(), "text/plain; charset=utf-8")


@require_safe
def picture(request: Request, name: str, result_id: int, index: int) -> HttpResponse:
    project = find_project(request, name)
    result = get_object_or_404(LineResult, evaluation__project=project, pk=result_id)
    if index >= len(result.pictures):
        raise Http404
    response = HttpResponse(Blob.read(result.pictures[index][1]), "image/png")
    patch_cache_control(response, private=True, max_age=3600)
    return response
