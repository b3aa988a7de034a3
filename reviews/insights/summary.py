"""Summarises a run from its stored rounds and jobs, so that a run has a summary however it ends."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from django.db.models import Count, Q, Sum
from django.utils import timezone

from reviews.evaluator.agreement import Share
from reviews.models import Feature, Job, Round, Run, State, Step
from reviews.values import Verdict


@dataclass(frozen=True)
class Effort:
    """What it took to build one feature, and how that came out."""

    rounds: int = 0
    dollars: Decimal = Decimal(0)
    seconds: float = 0
    # The verdict and the score are those of the feature's current round.
    verdict: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Row:
    pk: int
    ident: str
    headline: str
    state: State
    reason: str
    number: int | None
    effort: Effort
    # In a replay, this is the effort of the feature that is replayed.
    original: Effort | None


@dataclass(frozen=True)
class Total:
    passed: Share
    rounds: int
    dollars: Decimal
    seconds: float
    score: float | None

    @classmethod
    def of(cls, efforts: list[Effort]) -> "Total":
        scores = [effort.score for effort in efforts if effort.score]
        passed = sum(1 for effort in efforts if effort.verdict == Verdict.PASS)
        return cls(
            Share(passed, len(efforts)),
            sum(effort.rounds for effort in efforts),
            sum((effort.dollars for effort in efforts), Decimal(0)),
            sum(effort.seconds for effort in efforts),
            round(sum(scores) / len(scores), 2) if scores else None,
        )


@dataclass
class Summary:
    run: Run

    @property
    def seconds(self) -> float:
        return ((self.run.finished_at or timezone.now()) - self.run.created_at).total_seconds()

    @cached_property
    def rows(self) -> list[Row]:
        columns = "pk ident title description state reason current__number replays__feature"
        stored = list(self.run.features.values_list(*columns.split()))
        replayed_ids = [original for *_, original in stored if original]
        efforts = self._efforts([pk for pk, *_ in stored] + replayed_ids)
        return [
            Row(
                pk, ident, (title or description).partition("\n")[0][:100], State(state), reason,
                number, efforts[pk], efforts[original] if original else None,
            )
            for pk, ident, title, description, state, reason, number, original in stored
        ]  # fmt: skip

    @cached_property
    def total(self) -> Total:
        # Closed features were given up or split, so they are left out. A replay is the exception,
        # because it closes all of its features when it ends.
        kept = (row for row in self.rows if row.original or row.state != State.CLOSED)
        return Total.of([row.effort for row in kept])

    @cached_property
    def original(self) -> Total:
        return Total.of([row.original for row in self.rows if row.original])

    @property
    def mergeable(self) -> list[Row]:
        rows = (row for row in self.rows if row.state == State.IN_REVIEW)
        return [row for row in rows if row.effort.verdict == Verdict.PASS]

    def _efforts(self, feature_ids: list[int]) -> dict[int, Effort]:
        jobs = Job.objects.filter(
            feature__in=feature_ids, step__in=[Step.BUILD, Step.EVALUATE]
        ).order_by()
        sums = jobs.values_list("feature").annotate(Sum("dollars"), Sum("seconds"))
        spent = defaultdict(lambda: (Decimal(0), 0.0), {pk: (d, s) for pk, d, s in sums})
        is_built = ~Q(rounds__maker__in=Round.NOT_BUILT)
        judged = (
            Feature.objects.filter(pk__in=feature_ids)
            .order_by()
            .values_list("pk", "current__evaluation__verdict", "current__evaluation__score")
        )
        return {
            pk: Effort(rounds, spent[pk][0], spent[pk][1], verdict or "", score)
            for pk, verdict, score, rounds in judged.annotate(n=Count("rounds", filter=is_built))
        }
