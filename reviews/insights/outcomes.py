"""Charts of how rounds came out. A round counts once, by its first verdict before any waiver."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, Exists, Func, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Concat, Left

from reviews.checks import coverage
from reviews.insights.charts import Chart, Figure, Period, Unit
from reviews.models import Approval, Decision, LineResult, Project, Round
from reviews.values import Kind, Status, Verdict

# What a person's decision says the verdict should have been.
RIGHT_VERDICT = {Decision.MERGED.value: Verdict.PASS, Decision.SENT_BACK.value: Verdict.FAIL}
# A lower cap is suggested once the last round has been tried this often, and passed this rarely.
_ENOUGH_ROUNDS, _LOW_PASS_RATE = 10, 0.15
# A label, whether the things under it count towards the share, and how many of them there are.
_Counted = tuple[str, bool, int]


class _RoundGroup(NamedTuple):
    day: str
    number: int
    verdict: str
    decision: str
    was_failed_by_person: bool
    how_many: int


class _ResultGroup(NamedTuple):
    day: str
    round_verdict: str
    rubric_id: int | None
    key: str
    checker: str
    status: str
    how_many: int

    @property
    def is_pass_or_fail(self) -> bool:
        # In a round that did not count as failed, a waived line had only waited for a person.
        if self.status == Status.WAIVED:
            return self.round_verdict == Verdict.FAIL
        return self.status in (Status.PASS, Status.FAIL)


class _Joined(Func):
    """A column's values in all rows, with commas between. As a `Func`, it adds no GROUP BY."""

    function = "STRING_AGG"
    template = "%(function)s(%(expressions)s, ',')"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT", **context)


def failed_by_person() -> Q:
    """Match the rounds whose first verdict is a fail that a person gave, on a line of their own.

    Such a verdict says nothing about the evaluator.
    """
    answers = LineResult.objects.filter(
        evaluation=OuterRef("first_evaluation"), checker=Kind.PERSON, status=Status.FAIL
    )
    return Q(first_verdict=Verdict.FAIL) & Q(Exists(answers))


def _shares(counted: Iterable[_Counted]) -> list[Figure]:
    """Return a figure for each label: how many things count towards the share, out of all."""
    hits, totals = Counter[str](), Counter[str]()
    for label, is_hit, count in counted:
        totals[label] += count
        if is_hit:
            hits[label] += count
    return [Figure(label, hits[label], total) for label, total in totals.items()]


@dataclass
class Outcomes:
    project: Project
    period: Period

    def over_time(self) -> list[Chart]:
        return [
            self._share_chart(
                "first_try",
                "Passed at the first try",
                "Share of features whose first round passed",
                self._first_rounds(),
            ),
            self._share_chart(
                "approved_unchanged",
                "Approved without changes",
                "Share of merged features that were never sent back or reverted",
                self._merged_features(),
            ),
            self._share_chart(
                "agreement",
                "Agreement with people",
                "Share of decisions that merged a pass or sent back a fail",
                self._decided_rounds(),
            ),
            self._share_chart(
                "tests",
                "Tests passed",
                "Share of test and end-to-end runs that passed",
                self._results_of(Kind.TEST, Kind.E2E),
            ),
            self._share_chart(
                "lint_and_types",
                "Lint and types passed",
                "Share of passes on lines that run their own command",
                self._results_of(Kind.COMMAND),
            ),
            self._coverage(),
        ]

    def by_round(self) -> Chart:
        ordered = sorted(self._round_groups, key=lambda group: group.number)
        figures = _shares(
            (f"Round {group.number}", group.verdict == Verdict.PASS, group.how_many)
            for group in ordered
        )
        cap, advice = self.project.max_rounds, ""
        last = Figure.sum("", (figure for figure in figures if figure.label == f"Round {cap}"))
        if cap > 1 and last.among >= _ENOUGH_ROUNDS and last.amount < _LOW_PASS_RATE * last.among:
            advice = (
                f"Round {cap} rarely helps: it passed {last.amount:,} of {last.among:,} times. "
                f"A cap of {cap - 1} would bring such work to a person sooner, and cost less."
            )
        return Chart("by_round", "Pass rate by round", Unit.PERCENT, figures, advice=advice)

    def failing_lines(self) -> Chart:
        """Count each result under the words that its line had when it was checked."""
        used = self.project.rubrics.filter(pk__in={g.rubric_id for g in self._result_groups})
        texts = {(rubric.pk, line.key): line.text for rubric in used for line in rubric.lines}

        def label(group: _ResultGroup) -> str:
            # Each feature has a contract of its own, so one criterion alone has no useful rate.
            if group.key.startswith("contract."):
                return "The criteria of features' contracts"
            return texts.get((group.rubric_id or 0, group.key), group.key)

        shares = _shares(
            (label(group), group.status != Status.PASS, group.how_many)
            for group in self._result_groups
        )
        failing = sorted((f for f in shares if f.amount), key=lambda f: (-f.amount, f.label))
        return Chart("failing_lines", "Lines that fail most", Unit.PERCENT, failing)

    def _share_chart(self, key: str, title: str, about: str, counted: Iterable[_Counted]) -> Chart:
        return Chart(key, title, Unit.PERCENT, self.period.series(_shares(counted)), about)

    def _first_rounds(self) -> Iterable[_Counted]:
        return (
            (group.day, group.verdict == Verdict.PASS, group.how_many)
            for group in self._round_groups
            if group.number == 1
        )

    def _decided_rounds(self) -> Iterable[_Counted]:
        return (
            (group.day, group.verdict == RIGHT_VERDICT[group.decision], group.how_many)
            for group in self._round_groups
            if group.decision and not group.was_failed_by_person
        )

    def _results_of(self, *kinds: Kind) -> Iterable[_Counted]:
        return (
            (group.day, group.status == Status.PASS, group.how_many)
            for group in self._result_groups
            if group.checker in kinds
        )

    def _merged_features(self) -> Iterable[_Counted]:
        """Count each feature that was ever merged once, by the last of its merged rounds."""
        # A revert changes the round's decision, so its approval is the only record of the merge.
        undone = list(Approval.objects.exclude(undone_at=None).values_list("round", flat=True))
        was_merged = Q(decision=Decision.MERGED) | Q(pk__in=undone)
        of_feature = Round.objects.filter(feature=OuterRef("feature"))
        merged_later = of_feature.filter(was_merged, number__gt=OuterRef("number"))
        rejected = of_feature.filter(Q(decision=Decision.SENT_BACK) | Q(pk__in=undone))
        last_merged = self._rounds.filter(was_merged, ~Exists(merged_later))
        return last_merged.values_list(self._date, ~Exists(rejected)).annotate(Count("pk"))

    def _coverage(self) -> Chart:
        figures: list[Figure] = []
        # The query searches every result, so it is skipped where it can find nothing.
        if any(group.checker == coverage.CHECK.key for group in self._result_groups):
            measured = self._rounds.filter(first_evaluation__results__checker=coverage.CHECK.key)
            rows = measured.values_list(self._date, "first_evaluation__results__figures")
            figures = [Figure(day, found["change"], 1) for day, found in rows if "change" in found]
        about = "Mean change in a round's coverage, compared with its base"
        return Chart(
            "coverage_change", "Coverage change", Unit.POINTS, self.period.series(figures), about
        )

    @property
    def _date(self) -> Left:
        return self.period.date_of("created_at")

    @cached_property
    def _rounds(self) -> QuerySet[Round]:
        # Replays are left out: they are experiments, and their runs' pages have their figures.
        rounds = Round.objects.filter(feature__project=self.project, feature__replays=None)
        return rounds.filter(**self.period.lookups("created_at")).order_by()

    @cached_property
    def _round_groups(self) -> list[_RoundGroup]:
        """The rounds that got a pass or a fail, counted in groups."""
        judged = self._rounds.exclude(first_verdict="").annotate(by_person=failed_by_person())
        grouped = judged.values_list(self._date, "number", "first_verdict", "decision", "by_person")
        return [_RoundGroup(*row) for row in grouped.annotate(Count("pk"))]

    @cached_property
    def _result_groups(self) -> list[_ResultGroup]:
        """The results that passed or failed, counted in groups.

        The database groups whole rounds that came out alike. That is three times as fast as
        grouping their results, of which there are ten times as many.
        """
        results = LineResult.objects.filter(evaluation=OuterRef("first_evaluation"))
        keys, checkers, statuses = _Joined("key"), _Joined("checker"), _Joined("status")
        as_text = results.values(text=Concat(keys, Value("\n"), checkers, Value("\n"), statuses))
        alike = self._rounds.values_list(
            self._date, "first_verdict", "first_evaluation__rubric", Subquery(as_text)
        )
        counts = Counter[tuple[Any, ...]]()
        for day, verdict, rubric_id, text, how_many in alike.annotate(Count("pk")):
            for result in zip(*(line.split(",") for line in text.split("\n")), strict=True):
                counts[day, verdict, rubric_id, *result] += how_many
        groups = (_ResultGroup._make((*fields, count)) for fields, count in counts.items())
        return [group for group in groups if group.is_pass_or_fail]
