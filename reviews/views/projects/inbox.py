"""The inbox: what waits for a person, what waits for others, and what is being worked on."""

from collections import Counter
from functools import cache

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from reviews.models import Feature, PublicState, Run, State, Thread, states
from reviews.models.prepared import prepared
from reviews.views.common.access import Request, visible_projects
from reviews.views.common.own_features import next_after, own_features
from reviews.views.common.respond import page, whole_number
from reviews.views.projects.demo_tour import demo_links
from reviews.views.projects.listing import Listing, states_in_order
from reviews.workflow.people import team

_WAITING = (*states.UP_FOR_DECISION, State.REVERT_FAILED)
_WORKING = (*states.AT_WORK, State.REQUEUED, *states.LANDING)
_ONLY_IF_SEARCHED = (PublicState.PLANNED, PublicState.MERGED, PublicState.CLOSED)


@require_safe
def inbox(request: Request) -> HttpResponse:
    projects = team.project_names_of(request.user)
    features = Feature.objects.filter(project__in=list(projects))
    mine = own_features(request.user)
    listing = Listing(request, features, list(projects.values()))
    _add_groups(listing, list(mine))

    for_me = Counter(mine.values())
    planned = Counter(dict(_planned_counts(list(projects))))
    context = {
        "listing": listing,
        "waiting_count": len(mine),
        "busy": any(group.name == "working" for group in listing.groups),
        "paused_runs": Run.objects.filter(project__in=list(projects), status=Run.Status.PAUSED),
        "late_flags": _late_flags(list(projects)),
        "projects": [(name, for_me[key], planned[key]) for key, name in projects.items()],
        "demo": {} if request.htmx else demo_links(visible_projects(request)),
    }
    return page(request, "inbox.html", context)


@prepared
def _planned_counts(project_ids: list[int]) -> QuerySet[Feature, tuple[int, int]]:
    planned = Feature.objects.filter(project__in=project_ids, state__in=PublicState.PLANNED.states)
    return planned.order_by().values_list("project").annotate(Count("pk"))


@prepared
def _late_flags(project_ids: list[int]) -> QuerySet[Thread]:
    # With a join in place of this subquery, the database would start by reading every feature.
    features = Feature.objects.filter(project__in=project_ids, pk=OuterRef("round__feature"))
    flags = Thread.late_flags().filter(Exists(features))
    return flags.prefetch_related("author", "round__feature__project")


def _add_groups(listing: Listing, mine: list[int]) -> None:
    """Put each feature that was found into the first group that it belongs to."""
    if listing.search.covers_all_states:
        state_of = states_in_order(listing.found)
    else:
        state_of = states_in_order(listing.found.filter(state__in=[*_WAITING, *_WORKING]))
        # A person can have news to read on a feature that is in any state.
        if elsewhere := [key for key in mine if key not in state_of]:
            state_of |= states_in_order(listing.found.filter(pk__in=elsewhere))
    mine = [key for key in mine if key in state_of]
    listing.add("yours", "Your turn", mine)

    for key in mine:
        state_of.pop(key, None)
    listing.add("others", "Waiting on others", [k for k in state_of if state_of[k] in _WAITING])
    listing.add("working", "Being worked on", [k for k in state_of if state_of[k] in _WORKING])
    rest = {key: state for key, state in state_of.items() if state not in _WAITING}
    listing.add_by_state(rest, _ONLY_IF_SEARCHED)


@require_safe
def count(request: Request) -> HttpResponse:
    return page(request, "parts/inbox_count.html", {})


@require_safe
def next_item(request: Request) -> HttpResponse:
    """Go to the feature that is below a given one in "Your turn", or else to the first."""
    key = next_after(request, whole_number(request.GET.get("after", "")))
    return redirect(Feature.objects.get(pk=key) if key else "inbox")


def context_processor(request: Request) -> dict[str, object]:
    """Give every template the inbox's count, as a function, so that only its use costs a query."""
    return {"waiting_count": cache(lambda: len(own_features(request.user)))}
