"""The one shape that every insight has, for the page and the exports alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from django.db.models import CharField
from django.db.models.functions import Cast, Left


class Unit(StrEnum):
    PERCENT = "percent"
    POINTS = "points"
    DOLLARS = "dollars"
    SECONDS = "seconds"


@dataclass(frozen=True)
class Figure:
    """An amount over a number of things: passes over rounds, say, or dollars over features."""

    label: str
    amount: float
    among: int

    @classmethod
    def sum(cls, label: str, figures: Iterable["Figure"]) -> "Figure":
        figures = list(figures)
        return cls(label, sum(f.amount for f in figures), sum(f.among for f in figures))


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    unit: Unit
    figures: list[Figure]
    about: str = ""
    advice: str = ""

    def value(self, figure: Figure) -> float | None:
        if not figure.among:
            return None
        mean = figure.amount / figure.among
        return round(100 * mean, 1) if self.unit is Unit.PERCENT else round(mean, 4)

    @property
    def overall(self) -> Figure:
        return Figure.sum("All", self.figures)


_DAYS_BY_DAY, _DAYS_BY_WEEK = 31, 200


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def lookups(self, field: str) -> dict[str, datetime]:
        start, end = (datetime.combine(day, time(), UTC) for day in (self.first, self.last))
        return {f"{field}__gte": start, f"{field}__lt": end + timedelta(days=1)}

    @property
    def _length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def _precision(self) -> int:
        return len("2000-01") if self._length > _DAYS_BY_WEEK else len("2000-01-01")

    def date_of(self, field: str) -> Left:
        """Its day or its month in UTC, as text. On SQLite, TruncDate calls Python for each row."""
        return Left(Cast(field, CharField()), self._precision)

    def series(self, dated: Iterable[Figure]) -> list[Figure]:
        """Figures labelled by that, gathered by day, week or month. Empty ones are filled in."""
        days = (self.first + timedelta(days=n) for n in range(self._length))
        labels = {day.isoformat()[: self._precision]: self._label(day) for day in days}
        gathered: dict[str, list[Figure]] = {label: [] for label in labels.values()}
        for figure in dated:
            gathered[labels[figure.label]].append(figure)
        return [Figure.sum(label, figures) for label, figures in gathered.items()]

    def _label(self, day: date) -> str:
        if _DAYS_BY_DAY < self._length <= _DAYS_BY_WEEK:
            return f"Week of {day - timedelta(days=day.weekday())}"
        return day.isoformat()[: self._precision]
