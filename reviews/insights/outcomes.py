"""How rounds came out. A round counts once, by its first verdict, which no waiver has touched."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Left

from reviews.checks import coverage
from reviews.insights.charts import Chart, Figure, Period, Unit
from reviews.models import Decision, Project, Round
from reviews.values import Kind, Status, Verdict

# What a person's decision says the verdict should have been.
RIGHT_VERDICT = {Decision.MERGED.value: Verdict.PASS, Decision.SENT_BACK.value: Verdict.FAIL}
# The last round is worth a word once this many have been tried, and under this share passed.
_ENOUGH_ROUNDS, _RARELY = 10, 0.15


class _Rounds(NamedTuple):
    day: str
    number: int
    verdict: str
    decision: str
    how_many: int


class _Results(NamedTuple):
    day: str
    key: str
    checker: str
    status: str
    how_many: int


def counted_rounds(project: Project) -> QuerySet[Round]:
    """A replay is an experiment, and has figures of its own."""
    return Round.objects.filter(feature__project=project, feature__replays=None)


def _shares(counted: Iterable[tuple[object, bool, int]]) -> list[Figure]:
    """From a label, whether it is a hit, and how often that was so."""
    hits, totals = Counter[object](), Counter[object]()
    for label, is_hit, count in counted:
        hits[label] += count * is_hit
        totals[label] += count
    return [Figure(str(label), hits[label], total) for label, total in totals.items()]


@dataclass
class Outcomes:
    project: Project
    period: Period

    def over_time(self) -> list[Chart]:
        first = (
            (r.day, r.verdict == Verdict.PASS, r.how_many) for r in self._judged if r.number == 1
        )
        agreed = (
            (r.day, r.verdict == RIGHT_VERDICT[r.decision], r.how_many)
            for r in self._judged
            if r.decision
        )
        shares = {
            "first_try": ("Passed at the first try", "Of first rounds.", first),
            "approved_unchanged": (
                "Approved without changes",
                "Of merged features, those never sent back.",
                self._unchanged(),
            ),
            "agreement": (
                "Agreement with people",
                "Passes merged, and fails sent back.",
                agreed,
            ),
            "tests": (
                "Tests passed",
                "The test and end-to-end commands.",
                self._passes(Kind.TEST, Kind.E2E),
            ),
            "lint_and_types": (
                "Lint and types passed",
                "Lines with a command of their own.",
                self._passes(Kind.COMMAND),
            ),
        }
        charts = [
            Chart(key, title, Unit.PERCENT, self.period.series(_shares(counted)), about)
            for key, (title, about, counted) in shares.items()
        ]
        return [*charts, self._coverage()]

    def by_round(self) -> Chart:
        ordered = sorted(self._judged, key=lambda rounds: rounds.number)
        figures = _shares(
            (f"Round {r.number}", r.verdict == Verdict.PASS, r.how_many) for r in ordered
        )
        cap, advice = self.project.max_rounds, ""
        last = Figure.sum("", (figure for figure in figures if figure.label == f"Round {cap}"))
        if cap > 1 and last.among >= _ENOUGH_ROUNDS and last.amount < _RARELY * last.among:
            advice = (
                f"Round {cap} rarely helps: it passed {last.amount:,} of {last.among:,} times. "
                f"A cap of {cap - 1} would bring such work to a person sooner, and for less."
            )
        return Chart("by_round", "Pass rate by round", Unit.PERCENT, figures, advice=advice)

    def failing_lines(self) -> Chart:
        texts = {line.key: line.text for line in self.project.rubric.lines}
        shares = _shares(
            (texts.get(r.key, r.key), r.status != Status.PASS, r.how_many) for r in self._results
        )
        failing = sorted((f for f in shares if f.amount), key=lambda f: (-f.amount, f.label))
        return Chart("failing_lines", "Lines that fail most", Unit.PERCENT, failing)

    def _passes(self, *kinds: Kind) -> Iterable[tuple[str, bool, int]]:
        return (
            (r.day, r.status == Status.PASS, r.how_many)
            for r in self._results
            if r.checker in kinds
        )

    def _unchanged(self) -> Iterable[tuple[str, bool, int]]:
        sent_back = Round.objects.filter(feature=OuterRef("feature"), decision=Decision.SENT_BACK)
        merged = self._rounds.filter(decision=Decision.MERGED)
        return merged.values_list(self._date, ~Exists(sent_back)).annotate(Count("pk"))

    def _coverage(self) -> Chart:
        measured = self._rounds.filter(first_evaluation__results__checker=coverage.CHECK.key)
        if all(results.checker != coverage.CHECK.key for results in self._results):
            measured = measured.none()  # Spares a search through every result.
        changes = measured.values_list(self._date, "first_evaluation__results__figures")
        days = (Figure(day, found["change"], 1) for day, found in changes if "change" in found)
        about = "For the mean round, against its base."
        return Chart(
            "coverage_change", "Coverage change", Unit.POINTS, self.period.series(days), about
        )

    @property
    def _date(self) -> Left:
        return self.period.date_of("created_at")

    @cached_property
    def _rounds(self) -> QuerySet[Round]:
        rounds = counted_rounds(self.project).order_by()
        return rounds.filter(**self.period.lookups("created_at"))

    @cached_property
    def _judged(self) -> list[_Rounds]:
        judged = self._rounds.exclude(first_verdict="")
        grouped = judged.values_list(self._date, "number", "first_verdict", "decision")
        return [_Rounds(*row) for row in grouped.annotate(Count("pk"))]

    @cached_property
    def _results(self) -> list[_Results]:
        """Those that are an answer. A waived one failed."""
        of_result = [f"first_evaluation__results__{name}" for name in ("key", "checker", "status")]
        grouped = self._rounds.values_list(self._date, *of_result).annotate(Count("pk"))
        results = (_Results(*row) for row in grouped)
        return [r for r in results if r.status in (Status.PASS, Status.FAIL, Status.WAIVED)]
