"""The tables on a calibration's page, with a row for each sample and a column for each line."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from reviews.evaluator.agreement import Agreement, Match, Share
from reviews.models import Calibration
from reviews.values import Kind, Line, Status, Verdict


@dataclass(frozen=True)
class Comparison:
    """Verdicts on the same samples to compare with: another calibration's, or the builder's."""

    name: str
    verdicts: dict[int, str]
    calibration: Calibration | None = None

    @classmethod
    def of(cls, calibration: Calibration) -> "Comparison":
        verdicts = calibration.outcomes.filter(draw=1).values_list("sample", "verdict")
        return cls(str(calibration), dict(verdicts), calibration)

    @classmethod
    def builder(cls, calibration: Calibration) -> "Comparison":
        claims = calibration.project.samples.values_list("pk", "claim")
        return cls("The builder's own claim", dict(claims))


@dataclass(frozen=True)
class Row:
    sample: int
    name: str
    expect: str
    problem: str
    held_out: bool
    verdict: str
    statuses: dict[str, str]
    reasons: list[str]
    # The sample's verdict each time that the judge was asked.
    draws: list[str]
    # The verdict that it got in the comparison, or an empty string.
    rival: str
    # The reasons given in the first draw whose verdict differs from `verdict`.
    other_reasons: list[str]

    @property
    def rival_match(self) -> Match:
        return Match.of(self.expect, self.rival)

    @cached_property
    def match(self) -> Match:
        return Match.of(self.expect, self.verdict)

    @property
    def is_stable(self) -> bool:
        return len(set(self.draws)) == 1

    @property
    def shows_details(self) -> bool:
        return self.match is not Match.AGREED or not self.is_stable


@dataclass(frozen=True)
class Column:
    line: Line
    # The number of samples for each pair of a right verdict and this line's status.
    answers: Counter[tuple[str, str]]

    @property
    def heading(self) -> str:
        """The line's key, or its text if that has no Latin letters to make a key from."""
        is_numbered = re.fullmatch(r"(line|\d+)(-\d+)*", self.line.key)
        return self.line.text if is_numbered else self.line.key

    @property
    def catches(self) -> int:
        """The number of bad samples that the line fails, or puts before a person to confirm."""
        return self.answers[Verdict.FAIL, Status.FAIL] + self.answers[Verdict.FAIL, Status.PENDING]

    @property
    def blocks(self) -> int:
        return self.answers[Verdict.PASS, Status.FAIL]

    @property
    def was_tried(self) -> bool:
        """Whether the line passed or failed on at least one bad sample."""
        return bool(self.catches or self.answers[Verdict.FAIL, Status.PASS])


@dataclass(frozen=True)
class Table:
    """The results for one group of samples: those used for tuning, or those held out."""

    rows: list[Row]
    columns: list[Column]

    @property
    def rows_with_statuses(self) -> list[tuple[Row, list[str]]]:
        """Each row, paired with its statuses in the order of the columns."""
        keys = [column.line.key for column in self.columns]
        return [(row, [row.statuses.get(key, "") for key in keys]) for row in self.rows]

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement.of((row.expect, row.verdict) for row in self.rows)

    @cached_property
    def rival(self) -> Agreement:
        return Agreement.of((row.expect, row.rival) for row in self.rows if row.rival)

    @property
    def stability(self) -> Share:
        return Share(sum(1 for row in self.rows if row.is_stable), len(self.rows))

    @property
    def catching_nothing(self) -> list[Line]:
        return [each.line for each in self.columns if each.was_tried and not each.catches]

    @property
    def untried(self) -> list[Line]:
        return [each.line for each in self.columns if not each.was_tried]


@dataclass
class Grid:
    calibration: Calibration
    rival: Comparison | None

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each sample that has been evaluated, with the disagreements first."""
        outcomes = self.calibration.outcomes.order_by("sample", "draw")
        draws: dict[int, list[str]] = defaultdict(list)
        other_reasons: dict[int, list[str]] = {}
        for sample, verdict, reasons in outcomes.values_list("sample", "verdict", "reasons"):
            draws[sample].append(verdict)
            if verdict != draws[sample][0]:
                other_reasons.setdefault(sample, reasons)
        of_sample = (f"sample__{name}" for name in ("name", "expect", "problem", "held_out"))
        stored = outcomes.filter(draw=1).values_list(
            "sample", *of_sample, "verdict", "statuses", "reasons"
        )
        others = self.rival.verdicts if self.rival else {}
        rows = [
            Row(pk, *row, draws[pk], others.get(pk, ""), other_reasons.get(pk, []))  # type: ignore[call-arg]
            for pk, *row in stored
        ]
        order = list(Match)
        return sorted(rows, key=lambda row: (order.index(row.match), row.is_stable))

    @cached_property
    def tuned(self) -> Table:
        return self._table([row for row in self.rows if not row.held_out])

    @cached_property
    def held_out(self) -> Table:
        return self._table([row for row in self.rows if row.held_out])

    @property
    def progress(self) -> Share:
        calibration = self.calibration
        done = sum(len(row.draws) for row in self.rows)
        return Share(done, len(calibration.sample_ids) * calibration.draws)

    @property
    def target_sample(self) -> Row | None:
        return next(
            (row for row in self.rows if row.sample == self.calibration.target_sample_id), None
        )

    @property
    def good_count(self) -> int:
        return sum(1 for row in self.rows if row.expect == Verdict.PASS)

    @property
    def newly_blocked(self) -> list[Row]:
        """The good samples that passed in the comparison and do not pass here."""
        good = (row for row in self.rows if row.expect == Verdict.PASS)
        return [row for row in good if row.rival == Verdict.PASS and row.verdict != Verdict.PASS]

    def _table(self, rows: list[Row]) -> Table:
        lines = (
            ln for ln in self.calibration.rubric.lines if ln.enabled and ln.kind != Kind.PERSON
        )
        columns = [
            Column(line, Counter((row.expect, row.statuses.get(line.key, "")) for row in rows))
            for line in lines
        ]
        return Table(rows, columns)
