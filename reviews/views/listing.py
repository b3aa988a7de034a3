"""Features as the inbox and the project page list them."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from reviews.models import Feature, State

WAITING = (State.NEEDS_ATTENTION, State.IN_REVIEW)
WORKING = (State.BUILDING, State.EVALUATING, State.APPROVED, State.MERGING)
_SHOWN_AT_FIRST = 50


@dataclass(frozen=True)
class Group:
    state: State
    count: int
    features: list[Feature]


def grouped(features: QuerySet[Feature], whole: str = "") -> list[Group]:
    """By state. Only the state named by `whole`, and those that wait for a person, are complete."""
    counts = dict(features.order_by().values_list("state").annotate(Count("pk")))
    rows = features.select_related("current__evaluation").defer(
        "current__evaluation__frozen_case", "current__notes", "current__tool_calls",
        "dependencies",
    ).prefetch_related("project", "job")  # fmt: skip
    groups = []
    for state in filter(counts.get, State):
        cut = state != whole and state in (State.PLANNED, State.MERGED, State.CLOSED)
        listed = rows.filter(state=state)[: _SHOWN_AT_FIRST if cut else None]
        groups.append(Group(state, counts[state], list(listed)))
    return groups
