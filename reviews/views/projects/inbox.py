from collections import Counter
from functools import cache

from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from reviews.models import Feature, Remedy, Run, State
from reviews.views.common.access import Request, visible_projects
from reviews.views.common.respond import page, whole_number
from reviews.views.projects.listing import WAITING, WORKING, grouped, poll_url


@require_safe
def inbox(request: Request) -> HttpResponse:
    projects = visible_projects(request)
    features = Feature.objects.filter(project__in=projects, state__in=[*WAITING, *WORKING])
    groups = grouped(request, features.order_by("project", "position", "pk"))
    counts = Counter[tuple[int, bool]]()
    counted = Feature.objects.filter(project__in=projects, state__in=[*WAITING, State.PLANNED])
    for key, state, count in (
        counted.order_by().values_list("project", "state").annotate(Count("pk"))
    ):
        counts[key, state in WAITING] += count
    unreverted = list(Feature.objects.filter(project__in=projects, remedy=Remedy.REVERT))
    context = {
        "groups": groups,
        "poll_url": poll_url(request, groups),
        "paused": Run.objects.filter(project__in=projects, status=Run.Status.PAUSED),
        "unreverted": unreverted,
        "projects": [
            (each, counts[each.pk, True], counts[each.pk, False]) for each in projects.only("name")
        ],
        "waiting": unreverted or any(group.state in WAITING for group in groups),
        "busy": any(group.state in WORKING for group in groups),
    }
    return page(request, "inbox.html", context)


def waiting_for(request: Request) -> QuerySet[Feature]:
    features = Feature.objects.filter(project__in=visible_projects(request), state__in=WAITING)
    return features.order_by("-state", "project", "position", "pk")


@require_safe
def count(request: Request) -> HttpResponse:
    return HttpResponse(str(waiting_for(request).count() or ""), "text/plain")


@require_safe
def next_item(request: Request) -> HttpResponse:
    """The one below a feature in the inbox, or else the first."""
    keys = list(waiting_for(request).values_list("pk", flat=True))
    after = whole_number(request.GET.get("after", ""))
    at = keys.index(after) if after in keys else -1
    others = keys[at + 1 :] + keys[: max(at, 0)]
    return redirect(Feature.objects.get(pk=others[0]) if others else "inbox")


def context_processor(request: Request) -> dict[str, object]:
    """Counted only by a page that shows it."""
    return {"waiting_count": cache(lambda: waiting_for(request).count())}
