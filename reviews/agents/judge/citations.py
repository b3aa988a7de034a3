"""Checks the judge's quotes against the commit, and finds the lines that they stand on."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from pydantic import BaseModel, Field

from reviews.agents.judge.context import JudgeContext
from reviews.agents.reading import Reading
from reviews.errors import Problem
from reviews.evidence import Citation
from reviews.formats.paths import is_test
from reviews.git.change import Change
from reviews.text import storable
from reviews.values import Finding, Side

_QUOTE_CHARS = 500
_PLACES_TRIED = 200
# Some tests stand in the file that they test: Rust's, doctests and Vitest's in-source ones.
_INLINE_TEST = re.compile(r"#\[(cfg\(test\)|[\w:]*test)|^\s*(///? ```|>>> )|meta\.vitest", re.M)


class Quote(BaseModel):
    path: str
    quote: str = Field(description="A short span of that file, copied exactly")


def line_of(quote: str, text: str, changed: Collection[int] = ()) -> int | None:
    """Return the number of the line on which a quote begins. White space may differ.

    If the quote is there more than once, one on a changed line is taken before the first.
    """
    pattern = r"\s+".join(map(re.escape, quote.split()))
    places = islice(re.finditer(pattern, text), _PLACES_TRIED) if pattern else ()
    lines = [text.count("\n", 0, place.start()) + 1 for place in places]
    return min(lines, key=lambda line: line not in changed, default=None)


def placed(context: JudgeContext, finding: Finding) -> Finding:
    """Return a finding with the line of its quote, or raise a Problem if that is not there.

    The quote is looked for in the candidate and then, in case it was removed, in the base.
    """
    change, path = context.change, finding.path
    if line_of(finding.quote, context.statement(path)):
        return replace(finding, path="", digest=change.head)
    old_path = next((file.old_path for file in change.files if file.path == path), path)
    for side, commit, name in ((Side.NEW, change.head, path), (Side.OLD, change.base, old_path)):
        text = context.text(commit, name) if name in change.clone.files(commit) else ""
        if line := line_of(finding.quote, text, _changed_lines(change, path, side)):
            return replace(finding, line=line, side=side)
    raise _not_found(path, finding.quote)


def cited(context: Reading, given: Quote, as_test: bool) -> Citation:
    """Return a quote from the candidate as a citation, or raise a Problem if it does not hold."""
    text, quote = context.text(context.change.head, given.path), storable(given.quote).strip()
    if not (line := line_of(quote, text, _changed_lines(context.change, given.path, Side.NEW))):
        raise _not_found(given.path, quote)
    if as_test and not (is_test(given.path) or _INLINE_TEST.search(text)):
        raise Problem(f"{given.path} holds no tests.")
    is_in_diff = any(file.path == given.path for file in context.change.files)
    return Citation(given.path, line, quote[:_QUOTE_CHARS], is_in_diff)


def _changed_lines(change: Change, path: str, side: Side) -> Collection[int]:
    lines_of = change.added if side is Side.NEW else change.removed
    return next((lines_of(file) for file in change.files if file.path == path), ())


def _not_found(path: str, quote: str) -> Problem:
    return Problem(storable(f"{path} does not contain “{quote[:200]}”."))
