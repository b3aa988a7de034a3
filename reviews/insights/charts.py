"""The charts and figures that the Insights page shows and its exports contain."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from functools import cached_property

from django.db.models import CharField
from django.db.models.functions import Cast, Left


class Unit(StrEnum):
    PERCENT = "percent"
    POINTS = "points"
    DOLLARS = "dollars"
    SECONDS = "seconds"


@dataclass(frozen=True)
class Figure:
    """A ratio of `amount` to `among`, such as passes among rounds or dollars among features."""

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

    @cached_property
    def overall(self) -> Figure:
        return Figure.sum("All", self.figures)

    @cached_property
    def full_size(self) -> float:
        """The value that fills a bar or a column."""
        if self.unit is Unit.PERCENT:
            return 100
        return max(abs(self.value(figure) or 0) for figure in self.figures) or 1


# A period that is longer than both of these is shown by month.
_MOST_DAYS_BY_DAY, _MOST_DAYS_BY_WEEK = 31, 200


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def lookups(self, field: str) -> dict[str, datetime]:
        """Return the arguments for `filter()` that keep the rows whose field is in the period."""
        start, end = (datetime.combine(day, time(), UTC) for day in (self.first, self.last))
        return {f"{field}__gte": start, f"{field}__lt": end + timedelta(days=1)}

    @property
    def _day_count(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def _date_length(self) -> int:
        return len("2000-01") if self._day_count > _MOST_DAYS_BY_WEEK else len("2000-01-01")

    def date_of(self, field: str) -> Left:
        """Return an expression for the field's day in UTC as text, or its month in a long period.

        TruncDate would be slower, because on SQLite it calls Python for each row.
        """
        return Left(Cast(field, CharField()), self._date_length)

    def series(self, dated: Iterable[Figure]) -> list[Figure]:
        """Sum figures that are labelled by `date_of` into one for every day, week or month."""
        gathered: dict[str, list[Figure]] = {label: [] for label in self._labels.values()}
        for figure in dated:
            gathered[self._labels[figure.label]].append(figure)
        return [Figure.sum(label, figures) for label, figures in gathered.items()]

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The label of the column for each text that `date_of` can give."""
        days = (self.first + timedelta(days=n) for n in range(self._day_count))
        return {day.isoformat()[: self._date_length]: self._label(day) for day in days}

    def _label(self, day: date) -> str:
        if _MOST_DAYS_BY_DAY < self._day_count <= _MOST_DAYS_BY_WEEK:
            return f"Week of {day - timedelta(days=day.weekday())}"
        return day.isoformat()[: self._date_length]
