"""The rows of one file's diff, and the form in which they are stored."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from reviews.git.change import Edit

CONTEXT = 3
SAME, ADD, DEL, GAP = "same", "add", "del", "gap"
# What has become of a line in a block that was moved. These are also the rows' CSS classes.
MOVED, EDITED = "moved", "edited"


class Row(NamedTuple):
    """One line of a diff, or a gap that hides unchanged lines. A missing side's number is 0."""

    kind: str
    old: int
    new: int
    hidden: int = 0
    # For a gap, the heading of the code that follows it.
    html: str = ""
    # MOVED or EDITED for a line in a moved block. A caption is HTML to stand above that line.
    in_move: str = ""
    caption: str = ""


class Hunk(NamedTuple):
    """Edits with the unchanged lines around them, and the gap above."""

    # The indexes of its rows, and the numbers of the new side's lines that they show.
    rows: range
    new: range


def hunks(rows: Sequence[Row]) -> list[Hunk]:
    """Divide all of a file's rows into hunks. A gap at the end belongs to the last one."""
    starts = [at for at, row in enumerate(rows[:-1]) if at and row.kind == GAP]
    found = []
    for start, stop in pairwise([0, *starts, len(rows)]):
        lines = [row.new for row in rows[start:stop] if row.new and row.kind != GAP]
        found.append(
            Hunk(range(start, stop), range(lines[0], lines[-1] + 1) if lines else range(0))
        )
    return found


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
    return "\n".join(map(_record, rows)).encode()


def _record(row: Row) -> str:
    """Return a row as one line. A NUL can separate its fields, since escaped code has none."""
    kind, old, new, hidden, html, in_move, caption = row
    record = f"{kind} {old} {new} {hidden} {html}"
    return f"{record}\0{in_move}\0{caption}" if in_move else record


def unpack(data: bytes) -> list[Row]:
    return parsed(records_in(data))


def records_in(data: bytes) -> list[bytes]:
    """Divide stored rows without parsing them, for a reader who wants only some."""
    return data.split(b"\n") if data else []


def parsed(records: Iterable[bytes]) -> list[Row]:
    fields = (record.decode().split(" ", 4) for record in records)
    return [
        Row(kind, int(old), int(new), int(hidden), *rest.split("\0"))
        for kind, old, new, hidden, rest in fields
    ]
