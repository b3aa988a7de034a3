"""Features as the inbox and the project page list them."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet

from reviews import limits
from reviews.models import Feature, State
from reviews.views.common.access import Request

WAITING = (State.NEEDS_ATTENTION, State.IN_REVIEW)
WORKING = (State.BUILDING, State.EVALUATING, State.APPROVED, State.MERGING)


@dataclass(frozen=True)
class Group:
    state: State
    page: "Page[Feature]"


def grouped(request: Request, features: QuerySet[Feature]) -> list[Group]:
    """By state, each a page at a time: ?merged=2 is the second page of those."""
    counts = dict(features.order_by().values_list("state").annotate(Count("pk")))
    rows = features.select_related("current__evaluation").defer(
        "current__evaluation__frozen_case", "current__notes", "current__tool_calls",
        "dependencies",
    ).prefetch_related("project", "job")  # fmt: skip
    groups = []
    for state in filter(counts.get, State):
        pages = Paginator(rows.filter(state=state), limits.FEATURES_LISTED)
        pages.count = counts[state]
        groups.append(Group(state, pages.get_page(request.GET.get(state))))
    return groups


def poll_url(request: Request, groups: list[Group]) -> str:
    turned = {group.state.value: group.page.number for group in groups if group.page.number > 1}
    return f"{request.path}?{urlencode(turned)}"
