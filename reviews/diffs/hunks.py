"""Which lines are shown around those that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews.git.change import Edit

CONTEXT = 3


@dataclass(frozen=True)
class Row:
    """A line's place on each side, counted from 0. With neither, it marks lines left out."""

    old: int | None
    new: int | None


def rows(edits: Sequence[Edit], old_length: int) -> Iterator[Row]:
    old = new = 0
    for index, edit in enumerate(edits):
        yield from _between(old, new, edit.old.start - old, CONTEXT if index else 0, CONTEXT)
        yield from (Row(line, None) for line in edit.old)
        yield from (Row(None, line) for line in edit.new)
        old, new = edit.old.stop, edit.new.stop
    yield from _between(old, new, old_length - old, CONTEXT, 0)


def _between(old: int, new: int, count: int, leading: int, trailing: int) -> Iterator[Row]:
    """Unchanged lines: the first and last few, or all if hiding the rest would save no room."""
    if count <= leading + trailing + 1:
        leading, trailing = count, 0
    yield from (Row(old + step, new + step) for step in range(leading))
    if leading < count:
        yield Row(None, None)
    yield from (Row(old + step, new + step) for step in range(count - trailing, count))
