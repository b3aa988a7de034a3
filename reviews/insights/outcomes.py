"""Charts of how rounds came out. A round counts once, by its first verdict before any waiver."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, FloatField, OuterRef, Q, QuerySet, Sum
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Left

from reviews.checks import coverage
from reviews.insights.charts import Chart, Figure, Period, Unit
from reviews.models import Approval, Decision, Project, ResultSummary, Round, Rubric
from reviews.values import Kind, Status, Verdict

# What a person's decision says the verdict should have been.
RIGHT_VERDICT = {Decision.MERGED.value: Verdict.PASS, Decision.SENT_BACK.value: Verdict.FAIL}
# A lower cap is suggested once the last round has been tried this often, and passed this rarely.
_ENOUGH_ROUNDS, _LOW_PASS_RATE = 10, 0.15
# A label, whether the things under it count towards the share, and how many of them there are.
_Counted = tuple[str, bool, int]


class _RoundGroup(NamedTuple):
    """The rounds of one day that came out alike."""

    day: str
    number: int
    # It is empty while they have neither a pass nor a fail.
    verdict: str
    decision: str
    results: ResultSummary
    how_many: int

    @property
    def was_failed_by_person(self) -> bool:
        """Whether a person failed a line of their own, which says nothing about the evaluator."""
        answers = (status for _, checker, status in self.results.lines if checker == Kind.PERSON)
        return self.verdict == Verdict.FAIL and Status.FAIL in answers


class _LineOutcome(NamedTuple):
    """A line that passed or failed, on some day."""

    day: str
    rubric_id: int
    key: str
    checker: str
    passed: bool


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
        ordered = sorted(self._judged_groups, key=lambda group: group.number)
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
        texts = {(each.pk, line.key): line.text for each in self._rubrics for line in each.lines}

        def label(rubric_id: int, key: str) -> str:
            # Each feature has a contract of its own, so one criterion alone has no useful rate.
            if key.startswith("contract."):
                return "The criteria of features' contracts"
            return texts.get((rubric_id, key), key)

        shares = _shares(
            (label(line.rubric_id, line.key), not line.passed, count)
            for line, count in self._lines.items()
        )
        failing = [figure for figure in shares if figure.amount]
        failing.sort(key=lambda figure: (-figure.amount, figure.among, figure.label))
        return Chart("failing_lines", "Lines that fail most", Unit.PERCENT, failing)

    def _share_chart(self, key: str, title: str, about: str, counted: Iterable[_Counted]) -> Chart:
        return Chart(key, title, Unit.PERCENT, self.period.series(_shares(counted)), about)

    def _first_rounds(self) -> Iterable[_Counted]:
        return (
            (group.day, group.verdict == Verdict.PASS, group.how_many)
            for group in self._judged_groups
            if group.number == 1
        )

    def _decided_rounds(self) -> Iterable[_Counted]:
        return (
            (group.day, group.verdict == RIGHT_VERDICT[group.decision], group.how_many)
            for group in self._judged_groups
            if group.decision and not group.was_failed_by_person
        )

    def _results_of(self, *kinds: Kind) -> Iterable[_Counted]:
        return (
            (line.day, line.passed, count)
            for line, count in self._lines.items()
            if line.checker in kinds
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
        return last_merged.values_list(self._date, ~Exists(rejected)).annotate(count=Count("*"))

    def _coverage(self) -> Chart:
        figures: list[Figure] = []
        # The query looks at every round's results, so it is skipped where it can find nothing.
        checker = coverage.CHECK.key
        if any(line.checker == checker for rubric in self._rubrics for line in rubric.lines):
            measured = self._rounds.filter(first_evaluation__results__checker=checker)
            as_text = KeyTextTransform("change", "first_evaluation__results__figures")
            change = Cast(as_text, FloatField())
            rows = measured.values_list(self._date).annotate(sum=Sum(change), count=Count(change))
            figures = [Figure(day, total, count) for day, total, count in rows if count]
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
    def _groups(self) -> list[_RoundGroup]:
        """The rounds that have been evaluated, counted in groups."""
        alike = self._rounds.exclude(first_summary=None).values_list(
            self._date, "number", "first_verdict", "decision", "first_summary"
        )
        # With "pk" in place of "*", PostgreSQL would read the table and not only its index.
        rows = list(alike.annotate(count=Count("*")))
        results = ResultSummary.objects.in_bulk({key for *_, key, _ in rows})
        return [_RoundGroup._make((*fields, results[key], count)) for *fields, key, count in rows]

    @cached_property
    def _lines(self) -> Counter[_LineOutcome]:
        """How often each line passed, and how often it failed, on each day."""
        counts = Counter[tuple[str, int, bool, str, str, str]]()
        for day, _, verdict, _, results, how_many in self._groups:
            about_round = (day, results.rubric_id or 0, verdict == Verdict.FAIL)
            for key, checker, status in results.lines:
                counts[*about_round, key, checker, status] += how_many
        lines = Counter[_LineOutcome]()
        for (day, rubric_id, round_failed, key, checker, status), count in counts.items():
            # In a round that did not count as failed, a waived line had only waited for a person.
            if status in (Status.PASS, Status.FAIL) or (status == Status.WAIVED and round_failed):
                lines[_LineOutcome(day, rubric_id, key, checker, status == Status.PASS)] += count
        return lines

    @property
    def _judged_groups(self) -> list[_RoundGroup]:
        return [group for group in self._groups if group.verdict]

    @cached_property
    def _rubrics(self) -> list[Rubric]:
        used = {group.results.rubric_id or 0 for group in self._groups}
        return list(self.project.rubrics.filter(pk__in=used))
