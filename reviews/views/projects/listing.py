"""Features as the inbox and the project page list them."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet

from reviews import limits
from reviews.models import Feature, PublicState, State
from reviews.views.common.access import Request


@dataclass(frozen=True)
class Group:
    state: PublicState
    page: "Page[Feature]"
    # The stored states that its features are in.
    states: list[State]


def grouped(request: Request, features: QuerySet[Feature]) -> list[Group]:
    """Group features by their public state. Each group is paged: ?merged=2 is its second page."""
    counts = Counter(dict(features.order_by().values_list("state").annotate(Count("pk"))))
    rows = features.select_related("current__evaluation").defer(
        "current__evaluation__frozen_case", "current__notes", "current__tool_calls",
        "current__paths", "dependencies",
    ).prefetch_related("project", "job")  # fmt: skip
    groups = []
    for public in PublicState:
        if states := [state for state in public.states if counts[state]]:
            pages = Paginator(rows.filter(state__in=states), limits.FEATURES_LISTED)
            pages.count = sum(counts[state] for state in states)
            groups.append(Group(public, pages.get_page(request.GET.get(public)), states))
    return groups


def poll_url(request: Request, groups: list[Group]) -> str:
    """Return the address of the list, with each group at the page that it is on."""
    turned = {group.state.value: group.page.number for group in groups if group.page.number > 1}
    return f"{request.path}?{urlencode(turned)}"
