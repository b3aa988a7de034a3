"""The review page, and the pieces of it that load on their own."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from reviews import limits
from reviews.models import Blob, ChangedFile, Feature, Round, Step
from reviews.values import Ending
from reviews.views.access import Request, find_feature, find_result, find_round
from reviews.views.respond import page
from reviews.views.sheet import Sheet


@require_safe
def feature(request: Request, name: str, pk: int) -> HttpResponse:
    """Shows the current round, and moves on to the next only while the generator is at work."""
    feature = find_feature(request, name, pk)
    round = feature.current
    seen = request.GET.get("round", "")[:9]
    if request.htmx and seen.isdecimal() and round and round.number != int(seen):
        if "follow" in request.GET or int(seen) == 0:
            return HttpResponseClientRefresh()
        round = find_round(request, name, pk, int(seen))
    return _review(request, feature, round)


@require_safe
def round(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    round = find_round(request, name, pk, number)
    return _review(request, round.feature, round)


def _review(request: Request, feature: Feature, round: Round | None) -> HttpResponse:
    context = {"project": feature.project, "feature": feature, "round": round}
    diff = _diff(round) if round and not request.htmx else {}
    return page(request, "review.html", {**context, **diff, "sheet": Sheet(feature, round)})


@require_safe
def diff(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    round = find_round(request, name, pk, number)
    return page(request, "review/diff.html", {"round": round, **_diff(round)}, "diff")


def _diff(round: Round) -> dict[str, object]:
    if round.file_count is None:
        renders = round.feature.jobs.filter(step=Step.RENDER, arguments__round_id=round.pk)
        return {"render_job": renders.last()}
    files, room = list(round.files.all()), limits.FIRST_PAGE_ROWS
    at_once: list[ChangedFile] = []
    for file in files:
        if file.row_count <= room:
            at_once.append(file)
            room -= file.row_count
    rows = Blob.read_many({file.rows_key for file in at_once})
    return {
        "files": [(file, rows.get(file.rows_key, b"").decode()) for file in files],
        "added": sum(file.added for file in files),
        "removed": sum(file.removed for file in files),
    }


@require_safe
def rows(request: Request, name: str, pk: int, number: int, file_id: int) -> HttpResponse:
    file = get_object_or_404(find_round(request, name, pk, number).files, pk=file_id)
    return HttpResponse(Blob.read(file.rows_key))


@require_safe
def log(request: Request, name: str, pk: int, result_id: int) -> HttpResponse:
    result = find_result(request, name, pk, result_id)
    return HttpResponse(result.log(), "text/plain; charset=utf-8")


@require_safe
def tests(request: Request, name: str, pk: int, result_id: int) -> HttpResponse:
    """Those worth a look come first."""
    found = find_result(request, name, pk, result_id).tests()
    ordered = sorted(found, key=lambda test: (list(Ending).index(test.ending), not test.label))
    context = {"tests": ordered[: limits.TESTS_SHOWN], "more": len(ordered[limits.TESTS_SHOWN :])}
    return render(request, "review/tests.html", context)
