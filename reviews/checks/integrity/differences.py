"""Reduces a changed value to the words that changed, so that equal changes form one group."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from reviews.values import fingerprint

_WORD = re.compile(r"\d+\.\d+|\w+|\S")
# Aligning two texts takes quadratic time, so longer ones count as one replacement.
_MAX_ALIGNED_WORDS = 1_000

Replacement = tuple[str, str]


def replacements(old: str, new: str) -> set[Replacement]:
    """Return each run of words that was removed, with the run that took its place."""
    was, now = _WORD.findall(old), _WORD.findall(new)
    for _ in ("start", "end"):
        differing = (
            at for at, pair in enumerate(zip(was, now, strict=False)) if pair[0] != pair[1]
        )
        same = next(differing, min(len(was), len(now)))
        was, now = was[same:][::-1], now[same:][::-1]
    if max(len(was), len(now)) > _MAX_ALIGNED_WORDS:
        return {(" ".join(was), " ".join(now))}
    edits = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
    return {
        (" ".join(was[old_start:old_end]), " ".join(now[new_start:new_end]))
        for action, old_start, old_end, new_start, new_end in edits
        if action != "equal"
    }


def cause_of(replaced: Iterable[Replacement]) -> str:
    """Return the cause that all expectations with just these replacements share."""
    return fingerprint("expectation", *(text for pair in sorted(set(replaced)) for text in pair))
