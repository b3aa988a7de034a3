"""Marks the words that differ between a removed line and the added line that replaces it."""

import re
import time
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

_TAG = re.compile(r"(<[^>]*>)")
_WORD = re.compile(r"&#?\w+;|\w+|\s+|.")
_MAX_WORDS = 400
# How far ahead a line's partner is looked for, and how much of their words the two must share.
_LOOKAHEAD_LINES, _MIN_SIMILARITY = 8, 0.4
# Lines that do not stand in each other's place must share more.
_MIN_SIMILARITY_ALONE = 0.6


def marked_pairs(
    old: Sequence[str], new: Sequence[str], deadline: float
) -> Iterator[tuple[int, int, str, str]]:
    """Pair old lines of HTML with similar new ones, and mark the words that differ.

    Yields the old line's index, the new line's index, and the marked HTML of each.
    """
    start = 0
    new_words: dict[int, tuple[list[str], set[str]]] = {}
    for at, line in enumerate(old):
        if time.monotonic() > deadline:
            return
        words, word_set = _words(line)
        ahead = range(start, min(start + _LOOKAHEAD_LINES, len(new)))
        new_words = {n: new_words.get(n) or _words(new[n]) for n in ahead}
        scores = {n: _similarity(word_set, new_words[n][1]) for n in ahead}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < _MIN_SIMILARITY:
            # If lines were replaced one for one, keep the two sides in step.
            if len(old) == len(new) and start <= at:
                start += 1
            continue
        start, others = best + 1, new_words[best][0]
        if max(len(words), len(others)) <= _MAX_WORDS:
            old_spans, new_spans = _differences(words, others)
            yield at, best, _mark(line, old_spans), _mark(new[best], new_spans)


def are_similar(one: str, other: str) -> bool:
    """Return whether two lines of plain text share most of their words."""
    words = [set(re.findall(r"\w+", line[: _MAX_WORDS * 100])) for line in (one, other)]
    return all(words) and _similarity(*words) >= _MIN_SIMILARITY_ALONE


def _words(html: str) -> tuple[list[str], set[str]]:
    words = _WORD.findall(_TAG.sub("", html[: _MAX_WORDS * 100]))
    return words, {word for word in words if not word.isspace()}


def _similarity(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1


def _differences(old: list[str], new: list[str]) -> tuple[list[range], list[range]]:
    """Return the ranges of characters that differ, in the old line and in the new."""
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old, new))
    # Treat spaces as junk, so that one between two changed words does not count as a match.
    steps = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    changed = [step[1:] for step in steps if step[0] != "equal"]
    return (
        [range(old_at[a], old_at[b]) for a, b, _, _ in changed if a < b],
        [range(new_at[c], new_at[d]) for _, _, c, d in changed if c < d],
    )


def _mark(html: str, spans: list[range]) -> str:
    """Wrap the spans in <mark> tags, inside the colour tags so that the two never overlap."""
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
