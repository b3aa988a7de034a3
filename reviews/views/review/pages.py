"""The review page, and the evidence behind its lines."""

from typing import Any

from django.http import Http404, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.models import Blob, Feature, LineResult, Round
from reviews.values import TestOutcome
from reviews.views.common.access import Request, find_feature, find_project, find_result, find_round
from reviews.views.common.respond import page, redirect_to, whole_number
from reviews.views.review import exports
from reviews.views.review.context import ReviewContext
from reviews.views.review.diff_options import DiffView
from reviews.views.review.sample_offers import SampleOffers
from reviews.views.review.stack_panel import StackPanel

# The parts of the page that keep themselves current. The diff between them is left alone.
_LIVE_PARTS = ("heading", "standing", "lines")


@require_safe
def feature(request: Request, name: str, pk: int) -> HttpResponse:
    """Shows the current round, and moves on to the next only if the reader is waiting for it."""
    feature = find_feature(request, name, pk)
    round, seen = feature.current, whole_number(request.GET.get("round", ""))
    if request.htmx and "round" in request.GET and round and round.number != seen:
        if "follow" in request.GET or not seen:
            return redirect_to(request, feature.get_absolute_url())
        round = find_round(request, name, pk, seen)
    return _review(request, feature, round)


@require_safe
def round(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    round = find_round(request, name, pk, number)
    if request.htmx and "follow" in request.GET and round.feature.current_id != round.pk:
        return redirect_to(request, round.feature.get_absolute_url())
    return _review(request, round.feature, round)


def _review(request: Request, feature: Feature, round: Round | None) -> HttpResponse:
    context = _context(request, feature, round)
    parts = {name: render_to_string(f"review/{name}.html", context) for name in _LIVE_PARTS}
    context |= {"parts": parts, "watched": "".join(parts.values())}
    if round and not request.htmx:
        context["diff_view"] = DiffView(request, round, context["review"])
        context["checkout_command"] = exports.checkout_command(request, round)
    return page(request, "review.html", context)


def _context(request: Request, feature: Feature, round: Round | None) -> dict[str, Any]:
    review = ReviewContext(feature, round)
    return {
        "project": feature.project,
        "feature": feature,
        "round": round,
        "review": review,
        "stack": StackPanel(review),
        "offers": SampleOffers(review),
        # Every action's address is one of these, and a word. Reversing each would cost more.
        "feature_url": feature.get_absolute_url(),
        "round_url": round and round.get_absolute_url(),
        "csrf_token": get_token(request),
    }


@require_safe
def evidence(request: Request, name: str, pk: int, result_id: int) -> HttpResponse:
    result = find_result(request, name, pk, result_id)
    assert result.evaluation.round
    round = find_round(request, name, pk, result.evaluation.round.number)
    context = _context(request, round.feature, round)
    lines = context["review"].lines_of(result.evaluation)
    # Those worth a look come first.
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
