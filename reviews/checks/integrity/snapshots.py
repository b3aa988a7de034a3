"""Compares snapshots, which are expected values that are recorded in files of their own."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviews.checks.integrity import differences
from reviews.checks.integrity.syntax import contrasting_quotes, quoted
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.values import Finding, Level, Side

is_snapshot = paths.matcher(
    ["*.snap", "*.ambr", "*.golden", "*.approved.*", "*.verified.*", "__snapshots__/"]
)
_ENTRY = re.compile(r"(?m)^(?:exports\[`(.*)`\] = |# name: (.*))")


def findings(file: FileChange, old: str, new: str) -> Iterator[tuple[Finding, list[str]]]:
    """Yield a finding if existing entries of this file expect something else, with their names."""
    was, now = _entries(old), _entries(new)
    # Whitespace is left out, because formatters may change it.
    before, after = (
        {name: "".join(value.split()) for name, value in side.items()} for side in (was, now)
    )
    recorded = set(after.values())
    changed = [name for name, value in before.items() if name in after and value != after[name]]
    # A removed entry is ignored. It went with its test, whose removal is reported separately.
    if not file.new or all(before[name] in recorded for name in changed):
        return
    replaced = (pair for name in changed for pair in differences.replacements(was[name], now[name]))
    shown = contrasting_quotes(*(" ".join(side[changed[0]].split()) for side in (was, now)))
    finding = Finding(
        "This snapshot now expects something else.",
        file.path,
        side=Side.NEW,
        quote=quoted(", ".join(changed)),
        digest=file.new.blob,
        level=Level.CONFIRM,
        cause=differences.cause_of(replaced),
        before=shown[0],
        after=shown[1],
    )
    yield finding, changed


def owners(snapshot: str, change: Change) -> list[str]:
    """Return the files on the base that a snapshot file is named after."""
    file = PurePosixPath(snapshot)
    owner = str(file.parent.parent / file.stem)
    return [path for path in (owner, f"{owner}.py") if path in change.clone.files(change.base)]


def has_entry_for(entries: list[str], test: str) -> bool:
    """Whether one of these entries is named after the test."""
    own = re.compile(rf"(^|[ .]){re.escape(test)}(: .*|\[.*\])?([ .]\d+)?$")
    return any(map(own.search, entries))


def _entries(text: str) -> dict[str, str]:
    """Return the recorded values by name."""
    heads = list(_ENTRY.finditer(text))
    if not heads:
        return {"": text} if text else {}
    ends = [head.start() for head in heads[1:]] + [len(text)]
    return {
        head[1] or head[2]: text[head.end() : end] for head, end in zip(heads, ends, strict=True)
    }
