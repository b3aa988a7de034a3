"""Marks the words that differ between a removed line and the added line that replaces it."""

import re
import time
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

_TAG = re.compile(r"(<[^>]*>)")
_WORD = re.compile(r"&#?\w+;|\w+|\s+|.")
_MOST_WORDS = 400
# How far ahead a line's partner is looked for, and how much of their words the two must share.
_REACH, _LEAST_ALIKE = 8, 0.4


def marked_pairs(
    old: Sequence[str], new: Sequence[str], deadline: float
) -> Iterator[tuple[int, int, str, str]]:
    """For lines of HTML: the places of two that belong together, and each with its marks."""
    start = 0
    known: dict[int, tuple[list[str], set[str]]] = {}
    for at, line in enumerate(old):
        if time.monotonic() > deadline:
            return
        words, telling = _words(line)
        ahead = range(start, min(start + _REACH, len(new)))
        known = {n: known.get(n) or _words(new[n]) for n in ahead}
        scores = {n: _likeness(telling, known[n][1]) for n in ahead}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < _LEAST_ALIKE:
            start += len(old) == len(new) and start <= at  # Lines replaced one for one keep step.
            continue
        start, others = best + 1, known[best][0]
        if max(len(words), len(others)) <= _MOST_WORDS:
            gone, come = _differences(words, others)
            yield at, best, _mark(line, gone), _mark(new[best], come)


def _words(html: str) -> tuple[list[str], set[str]]:
    words = _WORD.findall(_TAG.sub("", html[: _MOST_WORDS * 100]))
    return words, {word for word in words if not word.isspace()}


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1


def _differences(old: list[str], new: list[str]) -> tuple[list[range], list[range]]:
    """As spans of characters."""
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old, new))
    # A lone space between two changed words is no landmark.
    steps = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    changed = [step[1:] for step in steps if step[0] != "equal"]
    return (
        [range(old_at[a], old_at[b]) for a, b, _, _ in changed if a < b],
        [range(new_at[c], new_at[d]) for _, _, c, d in changed if c < d],
    )


def _mark(html: str, spans: list[range]) -> str:
    """Marks go inside the colours' tags, so that the two never cross."""
    parts, offset = _TAG.split(html), 0
    for index in range(0, len(parts), 2):
        text, pieces, done = parts[index], [], 0
        for span in spans:
            start, stop = max(span.start - offset, 0), min(span.stop - offset, len(text))
            if start < stop:
                pieces.append(f"{text[done:start]}<mark>{text[start:stop]}</mark>")
                done = stop
        parts[index] = "".join(pieces) + text[done:]
        offset += len(text)
    return "".join(parts)
