"""Charts of where the money and the workers' time went."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, FloatField, QuerySet, Sum

from reviews.insights.charts import Chart, Figure, Period, Unit
from reviews.models import Feature, Job, Project, Step

_ROLES: dict[str, str] = {
    Step.PLAN: "Planner",
    Step.BUILD: "Generator",
    Step.FINAL_REVIEW: "Evaluator",
    Step.EVALUATE: "Evaluator",
    Step.CALIBRATE: "Calibration",
    Step.DRAFT_LINE: "Calibration",
}
_SUMS = {"cost": Sum("dollars", output_field=FloatField()), "time": Sum("seconds")}


@dataclass(frozen=True)
class _Measure:
    # The measure's key in `_SUMS`.
    name: str
    unit: Unit
    superlative: str

    def chart(self, by: str, about: str, figures: list[Figure]) -> Chart:
        rounded = [Figure(f.label, round(f.amount, 4), f.among) for f in figures]
        title = f"{self.name.capitalize()} by {by}"
        return Chart(f"{self.name}_by_{by}", title, self.unit, rounded, about)


_MEASURES = (
    _Measure("cost", Unit.DOLLARS, "most expensive"),
    _Measure("time", Unit.SECONDS, "slowest"),
)


def costs(project: Project, period: Period, most_features: int | None) -> Iterator[Chart]:
    """Yield charts of cost and of time by role, by round and by feature."""
    jobs = project.jobs.filter(step__in=_ROLES, **period.lookups("created_at")).order_by()
    yield from _by_role(jobs)
    yield from _by_round(jobs)
    yield from _by_feature(jobs, most_features)


def _by_role(jobs: QuerySet[Job]) -> Iterator[Chart]:
    rows: list[Any] = list(jobs.values("step").annotate(**_SUMS))
    for measure in _MEASURES:
        totals = Counter[str]()
        for row in rows:
            totals[_ROLES[row["step"]]] += row[measure.name]
        figures = [Figure(role, total, 1) for role, total in sorted(totals.items())]
        yield measure.chart("role", "Total for the period", figures)


def _by_round(jobs: QuerySet[Job]) -> Iterator[Chart]:
    numbered = jobs.exclude(round_number=None).values("round_number").order_by("round_number")
    rows: list[Any] = list(numbered.annotate(**_SUMS, features=Count("feature", distinct=True)))
    for measure in _MEASURES:
        figures = [
            Figure(f"Round {row['round_number']}", row[measure.name], row["features"])
            for row in rows
        ]
        yield measure.chart("round", "Mean for one feature", figures)


def _by_feature(jobs: QuerySet[Job], most: int | None) -> Iterator[Chart]:
    jobs = jobs.exclude(feature=None)
    totals = jobs.aggregate(**_SUMS, features=Count("feature", distinct=True))
    for measure in _MEASURES:
        sums = jobs.values_list("feature").annotate(amount=_SUMS[measure.name])
        ranked = dict(sums.order_by("-amount", "feature")[:most])
        features = Feature.objects.only("ident").in_bulk(ranked)
        figures = [Figure(features[key].ident, amount, 1) for key, amount in ranked.items()]
        if figures:
            figures.insert(0, Figure("(mean)", totals[measure.name], totals["features"]))
        yield measure.chart("feature", f"The mean, then the {measure.superlative}", figures)
