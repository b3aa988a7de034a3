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


def day_of(field: str) -> Left:
    """In UTC, as text. On SQLite, TruncDate calls Python for each row."""
    return Left(Cast(field, CharField()), 10)


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def lookups(self, field: str) -> dict[str, datetime]:
        start, end = (datetime.combine(day, time(), UTC) for day in (self.first, self.last))
        return {f"{field}__gte": start, f"{field}__lt": end + timedelta(days=1)}

    def series(self, days: Iterable[Figure]) -> list[Figure]:
        """Figures labelled by day, gathered by day, week or month. Empty ones are filled in."""
        length = (self.last - self.first).days + 1
        every_day = (self.first + timedelta(days=n) for n in range(length))
        labels = {day.isoformat(): _label(day, length) for day in every_day}
        gathered: dict[str, list[Figure]] = {label: [] for label in labels.values()}
        for figure in days:
            gathered[labels[figure.label]].append(figure)
        return [Figure.sum(label, figures) for label, figures in gathered.items()]


def _label(day: date, length: int) -> str:
    if length <= 31:
        return day.isoformat()
    if length <= 200:
        return f"Week of {day - timedelta(days=day.weekday())}"
    return f"{day:%Y-%m}"
