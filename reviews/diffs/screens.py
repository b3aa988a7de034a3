"""An app's pages before and after a change: which to open, and where their screenshots differ."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from io import BytesIO
from itertools import product, zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

# Changed pixels with a smaller gap than this between them belong to one area.
_GAP_PIXELS = 40
_MARGIN_PIXELS = 6
# With more areas than this, one around them all is easier to read.
_MAX_AREAS = 40
# Left, top, right and bottom.
_Box = tuple[int, int, int, int]


class PageChange(StrEnum):
    DIFFERENT = "different"
    ADDED = "added"
    REMOVED = "removed"
    SAME = "same"
    # The base's app did not start, or neither side has a screenshot of the page.
    NOT_COMPARED = "not_compared"


@dataclass(frozen=True)
class Screenshot:
    # The key of the blob that holds the PNG.
    key: str
    width: int
    height: int


@dataclass(frozen=True)
class Visit:
    """What one commit's app showed at one path."""

    status: int = 0
    # One for each width, with the widest first. There are none if the page could not be opened.
    screenshots: tuple[Screenshot, ...] = ()
    links: tuple[str, ...] = ()
    # Why the page could not be opened.
    fault: str = ""
    is_download: bool = False

    @property
    def is_missing(self) -> bool:
        return self.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


@dataclass(frozen=True)
class Area:
    """A rectangle in a screenshot, in pixels from its top left corner."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class ScreenshotPair:
    """A page at one width. A side on which it could not be opened is None."""

    width: int
    before: Screenshot | None
    after: Screenshot | None
    changed_areas: tuple[Area, ...] = ()

    @property
    def looks_the_same(self) -> bool:
        return bool(self.before and self.after) and not self.changed_areas


@dataclass(frozen=True)
class ComparedPage:
    path: str
    # None if the base's app did not start.
    before: Visit | None
    after: Visit
    pairs: tuple[ScreenshotPair, ...]

    @classmethod
    def of(
        cls, path: str, before: Visit | None, after: Visit, read: Callable[[str], bytes]
    ) -> "ComparedPage":
        """Compare two visits of a path. `read` returns the PNG that has a given key."""
        visits = [visit for visit in (before, after) if visit and not visit.is_missing]
        if visits and all(visit.is_download for visit in visits):
            return cls(path, before, after, pairs=())
        pairs = []
        for old, new in zip_longest(before.screenshots if before else (), after.screenshots):
            have_other_bytes = old and new and old.key != new.key
            areas = changed_areas(read(old.key), read(new.key)) if have_other_bytes else ()
            pairs.append(ScreenshotPair((old or new).width, old, new, areas))
        return cls(path, before, after, tuple(pairs))

    @property
    def change(self) -> PageChange:
        before, after = self.before, self.after
        if before is None or not self.pairs:
            return PageChange.NOT_COMPARED
        if before.is_missing != after.is_missing and not (before.fault or after.fault):
            return PageChange.ADDED if before.is_missing else PageChange.REMOVED
        if before.status == after.status and all(pair.looks_the_same for pair in self.pairs):
            return PageChange.SAME
        return PageChange.DIFFERENT

    @property
    def differs(self) -> bool:
        return self.change not in (PageChange.SAME, PageChange.NOT_COMPARED)


def paths_to_open(named: Sequence[str], before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Return the named paths, then the links that only one side has, and then those of both.

    Of links that are alike, such as /tasks/1 and /tasks/2, only the first is taken.
    """
    links = [*after, *before]
    on_both_sides = set(map(_pattern, before)) & set(map(_pattern, after))
    paths, patterns = list(named), set(map(_pattern, named))
    for link in sorted(links, key=lambda link: _pattern(link) in on_both_sides):
        if _pattern(link) not in patterns:
            patterns.add(_pattern(link))
            paths.append(link)
    return paths


def _pattern(path: str) -> str:
    """Return a path without its numbers, and without the values in its query."""
    return re.sub(r"(?<=/)\d+\b|(?<==)[^&#]*", "*", path)


def changed_areas(before: bytes, after: bytes) -> tuple[Area, ...]:
    """Return the areas in which two PNGs differ."""
    from PIL import Image, ImageChops

    old, new = (Image.open(BytesIO(png), formats=["PNG"]).convert("RGB") for png in (before, after))
    difference = Image.new("RGB", (max(old.width, new.width), max(old.height, new.height)), "white")
    # This covers only the part that both have, so the rest of a longer page counts as changed.
    difference.paste(ImageChops.difference(old, new))
    parts = _split(difference, (0, 0, *difference.size))
    # A second cut trims each part to its own changes.
    boxes = [box for part in parts for box in _split(difference, part)]
    if len(boxes) > _MAX_AREAS:
        boxes = [_around(boxes)]
    return tuple(_with_margin(box, *difference.size) for box in boxes)


def _split(difference: "Image", box: _Box) -> Iterator[_Box]:
    """Cut a box along the unchanged rows and columns in it, and yield the parts with a change."""
    left, top, _, _ = box
    columns, rows = difference.crop(box).getprojection()
    for (y, bottom), (x, right) in product(_runs(rows), _runs(columns)):
        part = (left + x, top + y, left + right, top + bottom)
        if difference.crop(part).getbbox():
            yield part


def _runs(is_changed: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the start and the stop of each run of changed places that lie close together."""
    places, start = [place for place, changed in enumerate(is_changed) if changed], 0
    for index, place in enumerate(places, 1):
        if index == len(places) or places[index] - place > _GAP_PIXELS:
            yield places[start], place + 1
            start = index


def _around(boxes: Sequence[_Box]) -> _Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _with_margin(box: _Box, width: int, height: int) -> Area:
    left, top = (max(edge - _MARGIN_PIXELS, 0) for edge in box[:2])
    right, bottom = min(box[2] + _MARGIN_PIXELS, width), min(box[3] + _MARGIN_PIXELS, height)
    return Area(left, top, right - left, bottom - top)
