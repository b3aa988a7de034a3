"""Compares snapshots, which are expected values that are recorded in files of their own."""

import re
from collections.abc import Iterator

from reviews.checks.integrity.syntax import quoted
from reviews.formats import paths
from reviews.git.change import FileChange
from reviews.values import Finding, Side

is_snapshot = paths.matcher(
    ["*.snap", "*.ambr", "*.golden", "*.approved.*", "*.verified.*", "__snapshots__/"]
)
_ENTRY = re.compile(r"(?m)^(?:exports\[`(.*)`\] = |# name: (.*))")


def findings(file: FileChange, old: str, new: str) -> Iterator[Finding]:
    """Yield a finding if an existing entry of this snapshot file now expects something else."""
    before, after = _entries(old), _entries(new)
    recorded = set(after.values())
    changed = [name for name, value in before.items() if name in after and value != after[name]]
    # A removed entry is ignored. It went with its test, whose removal is reported separately.
    if file.new and any(before[name] not in recorded for name in changed):
        yield Finding(
            "This snapshot now expects something else.",
            file.path,
            side=Side.NEW,
            quote=quoted(", ".join(changed)),
            digest=file.new.blob,
        )


def _entries(text: str) -> dict[str, str]:
    """Return the recorded values by name, without whitespace, which formatters may change."""
    heads = list(_ENTRY.finditer(text))
    if not heads:
        return {"": "".join(text.split())} if text else {}
    ends = [head.start() for head in heads[1:]] + [len(text)]
    return {
        head[1] or head[2]: "".join(text[head.end() : end].split())
        for head, end in zip(heads, ends, strict=True)
    }
