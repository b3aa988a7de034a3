"""Checks the judge's quotes against the commit, and finds the lines that they stand on."""

import re
from dataclasses import replace

from pydantic import BaseModel, Field

from reviews.agents.judge.context import JudgeContext
from reviews.errors import Problem
from reviews.evidence import Citation
from reviews.formats.paths import is_test
from reviews.values import Finding, Side, storable

_QUOTE_CHARS = 500
# Some tests stand in the file that they test: Rust's, doctests and Vitest's in-source ones.
_INLINE_TEST = re.compile(r"#\[(cfg\(test\)|[\w:]*test)|^\s*(///? ```|>>> )|meta\.vitest", re.M)


class Quote(BaseModel):
    path: str
    quote: str = Field(description="A short span of that file, copied exactly")


def line_of(quote: str, text: str) -> int | None:
    """Return the number of the line on which a quote begins. White space may differ."""
    found = quote.strip() and re.search(r"\s+".join(map(re.escape, quote.split())), text)
    return text.count("\n", 0, found.start()) + 1 if found else None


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
        if line := line_of(finding.quote, text):
            return replace(finding, line=line, side=side)
    raise _not_found(path, finding.quote)


def cited(context: JudgeContext, given: Quote, as_test: bool) -> Citation:
    """Return a quote from the candidate as a citation, or raise a Problem if it does not hold."""
    text, quote = context.text(context.change.head, given.path), storable(given.quote).strip()
    if not (line := line_of(quote, text)):
        raise _not_found(given.path, quote)
    if as_test and not (is_test(given.path) or _INLINE_TEST.search(text)):
        raise Problem(f"{given.path} holds no tests.")
    is_in_diff = any(file.path == given.path for file in context.change.files)
    return Citation(given.path, line, quote[:_QUOTE_CHARS], is_in_diff)


def _not_found(path: str, quote: str) -> Problem:
    return Problem(storable(f"{path} does not contain “{quote[:200]}”."))
