"""Putting values into words, and making untrusted text safe to store and to show."""

import re
from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int = 8, last: str = "") -> str:
    """Join names with commas, and the last with the word `last` if one is given.

    Past `most`, say only how many more there are.
    """
    if len(names) > most:
        return f"{', '.join(names[:most])} {last or 'and'} {len(names) - most:,} more"
    if last and len(names) > 1:
        return f"{', '.join(names[:-1])} {last} {names[-1]}"
    return ", ".join(names)


def storable(text: str) -> str:
    """Replace the characters that a database refuses: NUL and lone surrogates."""
    return text.encode(errors="replace").decode().replace("\0", "\N{SYMBOL FOR NULL}")


def printable(text: str) -> str:
    """Replace control characters, with which untrusted text could redraw a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", storable(text))


def fenced(text: str, language: str = "") -> str:
    """Return text as a block of code in Markdown, with a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def clipped(text: str, most: int) -> str:
    """Cut the middle out of a long text. More of the end is kept, since errors come last."""
    if len(text) <= most:
        return text
    head, tail = most // 4, most - most // 4
    return f"{text[:head]}\n[… {len(text) - most:,} characters left out …]\n{text[-tail:]}"


def items(text: str) -> tuple[str, ...]:
    """Return the lines of a text area, without the blank ones."""
    return tuple(filter(None, map(str.strip, text.splitlines())))
