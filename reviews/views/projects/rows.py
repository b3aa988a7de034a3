"""What a list says of each feature. It takes the same few queries for a list of any length."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q, QuerySet

from reviews.models import Approval, Feature, Round, State, Thread, states
from reviews.models.prepared import prepared
from reviews.workflow.state import turns

_COLUMNS = {
    "current": (
        "number created_at branch parents conflicts compared_with is_uploaded "
        "file_count lines_added lines_removed"
    ),
    "current__evaluation": "verdict to_confirm first_to_confirm fix_first basis",
    "author": "username",
    "pull": "number author state",
}


@dataclass(frozen=True)
class Row:
    feature: Feature
    turn: turns.Turn | None
    round_count: int
    open_flags: int
    open_comments: int
    # The ids of the features beneath it that have to be merged again, since they were reverted.
    reverted_beneath: list[str]

    @property
    def since(self) -> datetime:
        """When its wait began. A round in review grows no younger by being flagged or approved."""
        round = self.feature.current
        is_in_review = self.feature.state == State.IN_REVIEW
        return round.created_at if round and is_in_review else self.feature.changed_at


def for_rows(features: QuerySet[Feature]) -> QuerySet[Feature]:
    """Have a query fetch what rows show with its features, and no other column of those."""
    columns = [
        *(field.name for field in Feature._meta.concrete_fields),
        *(f"{relation}__{name}" for relation, names in _COLUMNS.items() for name in names.split()),
    ]
    return features.select_related(*_COLUMNS).only(*columns).prefetch_related("project", "job")


@prepared
def features_for_rows(keys: list[int]) -> QuerySet[Feature]:
    return for_rows(Feature.objects.filter(pk__in=keys).order_by())


def rows_of(features: Sequence[Feature]) -> list[Row]:
    keys = [each.pk for each in features]
    counts = Counter({(key, kind): count for key, kind, count in _open_thread_counts(keys)})
    round_counts = dict(_round_counts(keys))
    reverted = _reverted_beneath(features)
    return [
        Row(
            feature,
            turn,
            round_count=round_counts.get(feature.pk, 0),
            open_flags=counts[feature.pk, Thread.Kind.FLAG],
            open_comments=counts[feature.pk, Thread.Kind.COMMENT],
            reverted_beneath=[each.ident for each in reverted if _stands_on(feature, each)],
        )
        for feature, turn in zip(features, turns.of(features), strict=True)
    ]


@prepared
def _open_thread_counts(feature_ids: list[int]) -> QuerySet[Thread, tuple[int, str, int]]:
    threads = Thread.objects.open().filter(round__feature__in=feature_ids)
    return threads.order_by().values_list("round__feature", "kind").annotate(Count("pk"))


@prepared
def _round_counts(feature_ids: list[int]) -> QuerySet[Round, tuple[int, int]]:
    rounds = Round.objects.filter(feature__in=feature_ids)
    return rounds.order_by().values_list("feature").annotate(Count("pk"))


def _parent_keys(feature: Feature) -> list[int]:
    return [key for key, _ in feature.current.parents] if feature.current else []


def _stands_on(feature: Feature, other: Feature) -> bool:
    is_dependency = other.project_id == feature.project_id and other.ident in feature.dependencies
    return not feature.is_over and (is_dependency or other.pk in _parent_keys(feature))


def _reverted_beneath(features: Sequence[Feature]) -> list[Feature]:
    """Return the open features whose merge was undone, among those that these may stand on."""
    unfinished = [feature for feature in features if not feature.is_over]
    keys = {key for feature in unfinished for key in _parent_keys(feature)}
    idents = {ident for feature in unfinished for ident in feature.dependencies}
    if not (keys or idents):
        return []
    undone = Approval.objects.exclude(undone_at=None).values("round__feature")
    beneath = Feature.objects.filter(Q(pk__in=keys) | Q(ident__in=idents), pk__in=undone)
    return list(beneath.exclude(state__in=states.OVER).only("project", "ident"))
