"""A round's pages, before and after."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_POST, require_safe

from reviews.errors import Problem
from reviews.models import Blob, PageComparison, Round
from reviews.views.common.access import Request, find_round
from reviews.views.common.respond import page, refuse
from reviews.workflow.rounds import screens

_CACHE_SECONDS = 24 * 60 * 60


@require_safe
def comparison(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    return _show(request, find_round(request, name, pk, number))


@require_POST
def take(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    """Have the screenshots taken. The answer is the new panel, since a finished one never polls."""
    round = find_round(request, name, pk, number)
    try:
        round.page_comparison = screens.request(round)
    except Problem as problem:
        return refuse(request, problem)
    return _show(request, round)


def _show(request: Request, round: Round) -> HttpResponse:
    if not request.htmx:
        return redirect(round)
    context = {"project": round.feature.project, "feature": round.feature, "round": round}
    return page(request, "review/screens.html", context, "screens")


@require_safe
def screenshot(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    round = find_round(request, name, pk, number)
    if not get_object_or_404(PageComparison, round=round).has_screenshot(key):
        raise Http404
    response = HttpResponse(Blob.read(key), "image/png")
    patch_cache_control(response, private=True, max_age=_CACHE_SECONDS)
    return response
