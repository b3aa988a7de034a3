"""What building a feature is likely to cost."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from reviews.agents.spending import Tokens, price
from reviews.models import Project, State, states
from reviews.text import plural

# A guess at two rounds of some thirty turns, and at the judge's part in them.
_GENERATOR = Tokens(cache_write=120_000, cache_read=2_000_000, output=40_000)
_JUDGE = Tokens(cache_write=60_000, cache_read=300_000, output=8_000)
# The mean is taken of the latest features, once there are enough of them.
_ENOUGH_FEATURES, _LATEST_FEATURES = 3, 30


@dataclass(frozen=True)
class Estimate:
    dollars: Decimal
    # What the figure rests on, as words that follow "That is".
    basis: str


def of_a_feature(project: Project) -> Estimate:
    built = project.features.filter(
        state__in=[State.IN_REVIEW, *states.ON_TARGET], jobs__dollars__gt=0
    )
    latest = built.filter(current__branch="").annotate(cost=Sum("jobs__dollars")).order_by("-pk")
    costs = list(latest.values_list("cost", flat=True)[:_LATEST_FEATURES])
    if len(costs) >= _ENOUGH_FEATURES:
        mean = sum(costs, Decimal(0)) / len(costs)
        return Estimate(mean, f"the mean of this project's last {plural(len(costs), 'feature')}")
    prices = price(project.generator_model, _GENERATOR), price(project.rubric.model, _JUDGE)
    guess = min(sum((each.dollars for each in prices), Decimal(0)), project.budget)
    return Estimate(guess, "a guess at two rounds, until the project has built some")
