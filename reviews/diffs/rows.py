"""The rows of one file's diff, and the form in which they are stored."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reviews.git.change import Edit

CONTEXT = 3
SAME, ADD, DEL, GAP = "same", "add", "del", "gap"


class Row(NamedTuple):
    """One line of a diff, or a gap that hides unchanged lines. A missing side's number is 0."""

    kind: str
    old: int
    new: int
    hidden: int = 0
    # For a gap, the heading of the code that follows it.
    html: str = ""


def outline(edits: Sequence[Edit], old_length: int) -> Iterator[Row]:
    """Yield the rows of a diff, with their kinds and line numbers but no text."""
    old = new = 1
    for index, edit in enumerate(edits):
        yield from _unchanged_rows(
            old, new, edit.old.start + 1 - old, CONTEXT if index else 0, CONTEXT
        )
        yield from (Row(DEL, at + 1, 0) for at in edit.old)
        yield from (Row(ADD, 0, at + 1) for at in edit.new)
        old, new = edit.old.stop + 1, edit.new.stop + 1
    yield from _unchanged_rows(old, new, old_length + 1 - old, CONTEXT if edits else 0, 0)


def opened(gap: Row, first: int, count: int) -> Iterator[Row]:
    """Yield the rows of a gap with `count` lines expanded, from the new side's line `first`."""
    start = min(max(first - gap.new, 0), gap.hidden)
    stop = min(max(first + count - gap.new, start), gap.hidden)
    if start:
        yield Row(GAP, gap.old, gap.new, start)
    yield from (Row(SAME, gap.old + step, gap.new + step) for step in range(start, stop))
    if stop < gap.hidden:
        yield Row(GAP, gap.old + stop, gap.new + stop, gap.hidden - stop)


def _unchanged_rows(old: int, new: int, count: int, leading: int, trailing: int) -> Iterator[Row]:
    """Yield the first and last few unchanged lines around a gap, or all if there are few."""
    if count <= leading + trailing + 1:
        leading, trailing = count, 0
    yield from (Row(SAME, old + step, new + step) for step in range(leading))
    if leading < count:
        yield Row(GAP, old + leading, new + leading, count - leading - trailing)
    yield from (Row(SAME, old + step, new + step) for step in range(count - trailing, count))


def pack(rows: Iterable[Row]) -> bytes:
    return "\n".join([f"{k} {old} {new} {n} {html}" for k, old, new, n, html in rows]).encode()


def unpack(data: bytes, start: int = 0, stop: int | None = None) -> list[Row]:
    records = (line.decode().split(" ", 4) for line in data.split(b"\n")[start:stop] if line)
    return [Row(kind, int(old), int(new), int(n), html) for kind, old, new, n, html in records]
