"""The search that is shared by checks which look for something on added lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from reviews import limits
from reviews.git.change import Change, FileChange, is_binary
from reviews.text import plural
from reviews.values import Finding, Result, Status


@dataclass(frozen=True)
class LineMatch:
    """Something that a check objects to, found on one line."""

    # A match counts as moved, not added, if the change removes one with the same identity.
    identity: str
    message: str
    quote: str
    digest: str = ""


# A scanner takes a file's path and one of its lines, and returns the matches on that line.
Scanner = Callable[[str, str], Iterable[LineMatch]]
# Some patterns take quadratic time, so a long line is read in overlapping pieces.
_PIECE_CHARS, _OVERLAP_CHARS = 1_000, 250


def search_added(
    change: Change,
    files: Iterable[FileChange],
    scan: Scanner,
    noun: str,
) -> Result:
    """Scan the added lines of `files`, and report each match that has not merely moved.

    `noun` names a finding in the result's reason. If nothing is found but a text file is too large
    to read, the result is pending.
    """
    added: list[tuple[LineMatch, Finding]] = []
    removed: Counter[str] = Counter()
    unread, count = [], 0
    for file in files:
        if file.size > limits.SOURCE_FILE_BYTES:
            if file.new and not is_binary(file.path, change.clone.content(file.new)):
                unread.append(Finding("Not read: it is too large.", file.path, digest=file.digest))
            continue
        for text in change.removed(file).values():
            removed.update(match.identity for match in _matches(scan, file.old_path, text))
        for number, text in change.added(file).items():
            count += 1
            for match in _matches(scan, file.path, text):
                finding = Finding(
                    match.message, file.path, number, quote=match.quote, digest=match.digest
                )
                added.append((match, finding))
    findings = []
    for match, finding in added:
        removed[match.identity] -= 1
        if removed[match.identity] < 0:
            findings.append(finding)
    result = Result.of(findings, f"None in {plural(count, 'added line')}", noun)
    if unread and not findings:
        result = Result(Status.PENDING, f"{plural(len(unread), 'file')} could not be read")
    return replace(result, findings=(*result.findings, *unread))


def _matches(scan: Scanner, path: str, line: str) -> Iterable[LineMatch]:
    starts = range(0, max(len(line) - _OVERLAP_CHARS, 1), _PIECE_CHARS - _OVERLAP_CHARS)
    return dict.fromkeys(
        match for start in starts for match in scan(path, line[start : start + _PIECE_CHARS])
    )


def masked_quote(line: str) -> str:
    """Return the line shortened and with likely secrets masked, because findings end up in logs."""
    return re.sub(r"\b(?=[\w+/-]*\d)(\w{4})[\w+/=-]{16,}", r"\1…", line.strip()[:200])
