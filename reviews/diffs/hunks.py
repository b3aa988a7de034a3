"""Which lines differ, according to git, and which are shown around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews.git.change import Change

CONTEXT = 3
# With no context, each line of content starts with + or -, and so cannot pass for one of these.
_HEADERS = re.compile(
    rb"^index (\w+)\.\.(\w+)|^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE
)


@dataclass(frozen=True)
class Edit:
    """Old lines that became new lines, counted from 0."""

    old: range
    new: range


@dataclass(frozen=True)
class Row:
    """A line's place on each side, counted from 0. With neither, it marks lines left out."""

    old: int | None
    new: int | None


def edits_by_blobs(change: Change) -> dict[tuple[str, str], list[Edit]]:
    """Keyed by blob ids, so that no file name has to be read out of a patch."""
    found: dict[tuple[str, str], list[Edit]] = {}
    edits: list[Edit] = []
    for header in _HEADERS.finditer(change.patch(context=0)):
        if header[1]:
            edits = found[header[1].decode(), header[2].decode()] = []
        else:
            edits.append(Edit(_span(header[3], header[4]), _span(header[5], header[6])))
    return found


def _span(start: bytes, length: bytes | None) -> range:
    count = 1 if length is None else int(length)
    # An empty side is given by the line before it.
    first = int(start) - (count > 0)
    return range(first, first + count)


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
