"""Where JSON values stand in their text, so that one can be replaced and the rest left alone."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\ufeff\s,:]*")


@dataclass(frozen=True)
class Span:
    value: Any
    start: int
    end: int
    line: int


def root(source: str) -> Span:
    # Checks the syntax once, so that the walk below need not.
    json.loads(source.removeprefix("\ufeff"))
    return _next(source, 0, Span(None, 0, 0, 1))


def members(source: str, container: Span) -> Iterator[tuple[str, Span]]:
    """An object's keys and values, or an array's values under empty keys."""
    position, last = container.start + 1, container
    while source[_skip(source, position)] not in "]}":
        key = ""
        if isinstance(container.value, dict):
            key, position = _DECODER.raw_decode(source, _skip(source, position))
        last = _next(source, position, last)
        position = last.end
        yield key, last


def _skip(source: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(source, position)
    assert gap
    return gap.end()


def _next(source: str, position: int, earlier: Span) -> Span:
    start = _skip(source, position)
    value, end = _DECODER.raw_decode(source, start)
    return Span(value, start, end, earlier.line + source.count("\n", earlier.start, start))
