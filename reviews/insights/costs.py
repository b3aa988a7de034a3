"""Where the money and the workers' time went."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Count, FloatField, Sum

from reviews.insights.charts import Chart, Figure, Period, Unit
from reviews.models import Project, Step

_ROLES = {
    Step.PLAN: "Planner",
    Step.BUILD: "Generator",
    Step.FINAL_REVIEW: "Evaluator",
    Step.EVALUATE: "Evaluator",
    Step.CALIBRATE: "Calibration",
    Step.DRAFT_LINE: "Calibration",
}
# By label: dollars, seconds, and how many things they are spread over.
_Sums = dict[str, tuple[float, float, int]]


def costs(project: Project, period: Period, most_features: int | None) -> Iterator[Chart]:
    jobs = project.jobs.filter(step__in=_ROLES, **period.lookups("created_at")).order_by()
    spent = {"cost": Sum("dollars", output_field=FloatField()), "time": Sum("seconds")}

    roles: _Sums = defaultdict(lambda: (0, 0, 1))
    for step, dollars, seconds in jobs.values_list("step").annotate(**spent):
        so_far = roles[_ROLES[step]]
        roles[_ROLES[step]] = (so_far[0] + dollars, so_far[1] + seconds, 1)
    yield from _charts("role", "In all.", dict(sorted(roles.items())))

    numbered = jobs.exclude(round_number=None).values_list("round_number").order_by("round_number")
    rounds = numbered.annotate(**spent, among=Count("feature", distinct=True))
    yield from _charts(
        "round", "For the mean round.", {f"Round {row[0]}": row[1:] for row in rounds}
    )

    features = list(jobs.exclude(feature=None).values_list("feature").annotate(**spent))
    mean = (sum(row[1] for row in features), sum(row[2] for row in features), len(features))
    dearest = sorted(features, key=lambda row: row[1:], reverse=True)[:most_features]
    named = (
        project.features.filter(pk__in=[row[0] for row in dearest])
        if most_features
        else project.features
    )
    idents = dict(named.values_list("pk", "ident"))
    each = {idents[pk]: (dollars, seconds, 1) for pk, dollars, seconds in dearest}
    yield from _charts(
        "feature", "The mean, then the dearest.", {"(mean)": mean, **each} if each else {}
    )


def _charts(by: str, about: str, sums: _Sums) -> Iterator[Chart]:
    for index, (name, unit) in enumerate((("cost", Unit.DOLLARS), ("time", Unit.SECONDS))):
        figures = [Figure(label, round(row[index], 4), row[2]) for label, row in sums.items()]
        yield Chart(f"{name}_by_{by}", f"{name.capitalize()} by {by}", unit, figures, about)
