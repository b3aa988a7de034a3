"""Finds coverage floors that are lowered or removed, and code that coverage stops counting."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from reviews import limits
from reviews.checks.integrity.runners import coverage
from reviews.checks.integrity.runners.coverage import Floor, Omission
from reviews.checks.integrity.runners.settings import ConfigFile
from reviews.formats import paths
from reviews.git.change import Change
from reviews.git.clone import Entry
from reviews.values import Finding, Level, Side, fingerprint

# A flag overrides the floor in these files, which the change itself need not touch.
_OVERRIDDEN = ("pyproject.toml", "setup.cfg", ".coveragerc", "tox.ini")
# Leaving tests and other people's code out of coverage hides nothing of the product.
_NOT_PRODUCT = re.compile(
    r"(?i)(?<![a-z])(tests?|specs?|node_modules|\.?venv|site-packages)(?![a-z])|\.d\.ts$"
)


def findings(change: Change) -> Iterator[Finding]:
    old = _read(change, ((file.old_path, file.old) for file in change.files))
    new = _read(change, ((file.path, file.new) for file in change.files))
    was, now = ([each for each in side if isinstance(each, Floor)] for side in (old, new))
    yield from _lowered(change, was, now)
    known = {each.pattern for each in old if isinstance(each, Omission)}
    added = [
        each
        for each in new
        if isinstance(each, Omission)
        and each.pattern not in known
        and not _NOT_PRODUCT.search(each.pattern)
    ]
    cause = fingerprint("not covered", *sorted({each.pattern for each in added}))
    for each in added:
        yield Finding(
            f"Coverage no longer counts {each.pattern}.",
            each.excerpt.path,
            each.excerpt.line,
            quote=each.excerpt.quote,
            level=Level.CONFIRM,
            cause=cause,
            after=each.excerpt.quote,
        )


def _read(change: Change, files: Iterable[tuple[str, Entry | None]]) -> list[Floor | Omission]:
    found: list[Floor | Omission] = []
    for path, entry in files:
        is_read = coverage.is_configuration(path) and not paths.is_generated(path)
        if entry and is_read and entry.size <= limits.SOURCE_FILE_BYTES:
            text = change.clone.content(entry).decode("utf-8-sig", errors="replace")
            with suppress(RecursionError):
                found += coverage.settings(ConfigFile(path, text))
    return found


def _lowered(change: Change, was: list[Floor], now: list[Floor]) -> Iterator[Finding]:
    gone, fresh = _unmatched(was, now), _unmatched(now, was)
    for old in gone:
        # A floor may have moved to another file, or to another tool that names it differently.
        candidates = (
            [new for new in fresh if (new.key, new.excerpt.path) == (old.key, old.excerpt.path)]
            or [new for new in fresh if new.key[-1] == old.key[-1]]
            or [new for new in fresh if all(new.key[-1] != other.key[-1] for other in gone)]
        )
        new = min(candidates, key=lambda floor: floor.value, default=None)
        if (new and new.value < old.value) or not (new or old.value <= 0):
            yield _finding(old, new)
    if fresh and not gone:
        files = change.clone.files(change.base)
        standing = _read(change, ((path, files.get(path)) for path in _OVERRIDDEN))
        for old in (each for each in standing if isinstance(each, Floor)):
            overriding = (new for new in fresh if new.key == old.key and new.value < old.value)
            yield from (_finding(old, new) for new in overriding)


def _value(floor: Floor) -> tuple[tuple[str, ...], float]:
    return floor.key, floor.value


def _unmatched(floors: list[Floor], others: list[Floor]) -> list[Floor]:
    """Return the floors that the same file does not have on the other side."""
    available = [(other.excerpt.path, _value(other)) for other in others]
    left = []
    for floor in floors:
        if (key := (floor.excerpt.path, _value(floor))) in available:
            available.remove(key)
        else:
            left.append(floor)
    return left


def _finding(old: Floor, new: Floor | None) -> Finding:
    at = (new or old).excerpt
    what = f"was lowered from {old.value:g} to {new.value:g}" if new else "was removed"
    return Finding(
        f"This coverage floor {what}.",
        at.path,
        at.line,
        Side.NEW if new else Side.OLD,
        at.quote,
        level=Level.CONFIRM,
        cause=fingerprint("coverage floor", str(old.value), what),
        before=old.excerpt.quote,
        after=new.excerpt.quote if new else "",
    )
