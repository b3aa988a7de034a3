"""Locates JSON values in their source text, so that one can be replaced without reformatting."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\ufeff\s,:]*")

# The keys and indexes that lead from the top of a document to one value.
Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Span:
    value: Any
    start: int
    end: int
    line: int


def root(source: str) -> Span:
    # Check the syntax once here, so that `members` can assume it is valid.
    json.loads(source.removeprefix("\ufeff"))
    return _read_value(source, 0, Span(None, 0, 0, 1))


def members(source: str, container: Span) -> Iterator[tuple[str, Span]]:
    """Yield an object's keys and values, or an array's values with empty keys."""
    position, last = container.start + 1, container
    while source[_skip_separators(source, position)] not in "]}":
        key = ""
        if isinstance(container.value, dict):
            key, position = _DECODER.raw_decode(source, _skip_separators(source, position))
        last = _read_value(source, position, last)
        position = last.end
        yield key, last


def at_paths(source: str, top: Span, paths: Iterable[Path]) -> dict[Path, Span]:
    """Return the value at each path. A container on the way is read only once."""
    found: dict[Path, Span] = {(): top}

    def at(path: Path) -> Span:
        if path not in found:
            parent = at(path[:-1])
            for index, (key, span) in enumerate(members(source, parent)):
                found[(*path[:-1], key if isinstance(parent.value, dict) else index)] = span
        return found[path]

    return {path: at(path) for path in paths}


def _skip_separators(source: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(source, position)
    assert gap
    return gap.end()


def _read_value(source: str, position: int, earlier: Span) -> Span:
    start = _skip_separators(source, position)
    value, end = _DECODER.raw_decode(source, start)
    return Span(value, start, end, earlier.line + source.count("\n", earlier.start, start))
