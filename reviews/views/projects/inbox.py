"""The inbox: what waits for a person, what waits for others, and what is being worked on."""

from collections import Counter
from functools import cache

from django.db.models import Case, Count, Exists, OuterRef, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from reviews.models import Feature, PublicState, Reviewer, Run, State, Thread, states
from reviews.views.common.access import Request, visible_projects
from reviews.views.common.respond import page, whole_number
from reviews.views.projects.demo_tour import demo_links
from reviews.views.projects.listing import Listing
from reviews.views.projects.search import is_mine, unread_messages

_WAITING = (*states.UP_FOR_DECISION, State.REVERT_FAILED)
_WORKING = (*states.AT_WORK, State.REQUEUED, *states.LANDING)
_ONLY_IF_SEARCHED = (PublicState.PLANNED, PublicState.MERGED, PublicState.CLOSED)
_PLAN_ORDER = ("project_id", "position", "pk")


@require_safe
def inbox(request: Request) -> HttpResponse:
    projects = dict(visible_projects(request).values_list("pk", "name"))
    features = Feature.objects.filter(project__in=list(projects))
    mine = _mine_in_order(request)
    listing = Listing(request, features, list(projects.values()))
    _add_groups(listing, list(mine))

    for_me = Counter(mine.values())
    unbuilt = features.filter(state__in=PublicState.PLANNED.states).order_by()
    planned = Counter(dict(unbuilt.values_list("project").annotate(Count("pk"))))
    # With a join in place of this subquery, the database would start by reading every feature.
    late_flags = Thread.late_flags().filter(Exists(features.filter(pk=OuterRef("round__feature"))))
    context = {
        "listing": listing,
        "waiting_count": len(mine),
        "busy": any(group.name == "working" for group in listing.groups),
        "paused_runs": Run.objects.filter(project__in=list(projects), status=Run.Status.PAUSED),
        "late_flags": late_flags.prefetch_related("author", "round__feature__project"),
        "projects": [(name, for_me[key], planned[key]) for key, name in projects.items()],
        "demo": {} if request.htmx else demo_links(visible_projects(request)),
    }
    return page(request, "inbox.html", context)


def _mine(request: Request) -> QuerySet[Feature]:
    # With `project__in`, the database would start by reading all of the projects' features.
    is_visible = Exists(visible_projects(request).filter(pk=OuterRef("project")))
    return Feature.objects.filter(is_mine(request.user), is_visible)


def _mine_in_order(request: Request) -> dict[int, int]:
    """Return the keys of a person's features, most pressing first, each with its project's key."""
    rank = Case(
        When(pk__in=unread_messages(request.user).values("feature"), then=0),
        When(state=State.CHANGES_REQUESTED, then=4),
        When(state__in=list(states.REMEDIES), then=1),
        When(pk__in=Reviewer.objects.filter(user=request.user).values("feature"), then=2),
        default=3,
    )
    in_order = _mine(request).order_by(rank, *_PLAN_ORDER)
    return dict(in_order.values_list("pk", "project"))


def _add_groups(listing: Listing, mine: list[int]) -> None:
    """Put each feature that was found into the first group that it belongs to."""
    if listing.search or listing.error:
        matching = set(listing.found.filter(pk__in=mine).values_list("pk", flat=True))
        mine = [key for key in mine if key in matching]
    listing.add("yours", "Your turn", mine)

    under_way = listing.found.filter(state__in=[*_WAITING, *_WORKING]).order_by(*_PLAN_ORDER)
    state_of = dict(under_way.values_list("pk", "state"))
    for key in mine:
        state_of.pop(key, None)
    listing.add("others", "Waiting on others", [k for k in state_of if state_of[k] in _WAITING])
    listing.add("working", "Being worked on", [k for k in state_of if state_of[k] in _WORKING])

    if listing.search.covers_all_states:
        rest = listing.found.exclude(state__in=_WAITING).exclude(pk__in=mine)
        listing.add_by_state(rest, _ONLY_IF_SEARCHED)


@require_safe
def count(request: Request) -> HttpResponse:
    return page(request, "parts/inbox_count.html", {})


@require_safe
def next_item(request: Request) -> HttpResponse:
    """Go to the feature that is below a given one in "Your turn", or else to the first."""
    keys = list(_mine_in_order(request))
    after = whole_number(request.GET.get("after", ""))
    at = keys.index(after) if after in keys else -1
    others = keys[at + 1 :] + keys[: max(at, 0)]
    return redirect(Feature.objects.get(pk=others[0]) if others else "inbox")


def context_processor(request: Request) -> dict[str, object]:
    """Give every template the inbox's count, as a function, so that only its use costs a query."""
    return {"waiting_count": cache(lambda: _mine(request).count())}
