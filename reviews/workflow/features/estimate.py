"""What building a feature is likely to cost."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from reviews.agents.spending import Tokens, price
from reviews.models import Project, State
from reviews.values import plural

# A guess at two rounds of some thirty turns, and at the judge's part in them.
_GENERATOR = Tokens(cache_write=120_000, cache_read=2_000_000, output=40_000)
_JUDGE = Tokens(cache_write=60_000, cache_read=300_000, output=8_000)
_ENOUGH, _RECALLED = 3, 30


@dataclass(frozen=True)
class Estimate:
    dollars: Decimal
    basis: str


def of_a_feature(project: Project) -> Estimate:
    built = project.features.filter(state__in=[State.IN_REVIEW, State.MERGED], jobs__dollars__gt=0)
    latest = built.filter(current__branch="").annotate(cost=Sum("jobs__dollars")).order_by("-pk")
    costs = list(latest.values_list("cost", flat=True)[:_RECALLED])
    if len(costs) >= _ENOUGH:
        mean = sum(costs, Decimal(0)) / len(costs)
        return Estimate(mean, f"the mean of this project's last {plural(len(costs), 'feature')}")
    prices = price(project.generator_model, _GENERATOR), price(project.rubric.model, _JUDGE)
    guess = min(sum((each.dollars for each in prices), Decimal(0)), project.budget)
    return Estimate(guess, "a guess at two rounds, until the project has built some")
