"""The inbox: what waits for a person in all of their projects, and what is being worked on."""

from collections import Counter
from functools import cache

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from reviews.models import Feature, PublicState, Run, State, Thread, states
from reviews.views.common.access import Request, visible_projects
from reviews.views.common.respond import page, whole_number
from reviews.views.projects.listing import grouped, poll_url

_WAITING = states.WAITING_FOR_A_PERSON
_WORKING = (*states.AT_WORK, State.REQUEUED, *states.LANDING)


@require_safe
def inbox(request: Request) -> HttpResponse:
    projects = visible_projects(request)
    features = Feature.objects.filter(project__in=projects)
    listed = features.filter(state__in=[*_WAITING, *_WORKING])
    groups = grouped(request, listed.order_by("project", "position", "pk"))
    shown = {state for group in groups for state in group.states}

    waiting, planned = Counter[int](), Counter[int]()
    counted = features.filter(state__in=[*_WAITING, *PublicState.PLANNED.states]).order_by()
    for key, state, count in counted.values_list("project", "state").annotate(Count("pk")):
        (waiting if state in _WAITING else planned)[key] += count

    failed_reverts = list(features.filter(state=State.REVERT_FAILED))
    late_flags = Thread.late_flags().filter(round__feature__project__in=projects)
    late_flags = late_flags.select_related("author", "round__feature__project")
    context = {
        "groups": groups,
        "poll_url": poll_url(request, groups),
        "paused_runs": Run.objects.filter(project__in=projects, status=Run.Status.PAUSED),
        "failed_reverts": failed_reverts,
        "late_flags": late_flags,
        "projects": [(each, waiting[each.pk], planned[each.pk]) for each in projects.only("name")],
        "waiting": failed_reverts or late_flags or shown.intersection(_WAITING),
        "busy": shown.intersection(_WORKING),
    }
    return page(request, "inbox.html", context)


def _waiting_for(request: Request) -> QuerySet[Feature]:
    return Feature.objects.filter(project__in=visible_projects(request), state__in=_WAITING)


@require_safe
def count(request: Request) -> HttpResponse:
    return page(request, "parts/inbox_count.html", {})


@require_safe
def next_item(request: Request) -> HttpResponse:
    """Go to the feature that is below a given one in the inbox, or else to the first."""
    features = _waiting_for(request).alias(is_in_review=Q(state=State.IN_REVIEW))
    in_order = features.order_by("is_in_review", "project", "position", "pk")
    keys = list(in_order.values_list("pk", flat=True))
    after = whole_number(request.GET.get("after", ""))
    at = keys.index(after) if after in keys else -1
    others = keys[at + 1 :] + keys[: max(at, 0)]
    return redirect(Feature.objects.get(pk=others[0]) if others else "inbox")


def context_processor(request: Request) -> dict[str, object]:
    """Give every template the inbox's count, as a function, so that only its use costs a query."""
    return {"waiting_count": cache(lambda: _waiting_for(request).count())}
