"""Recorded output. A snapshot is an expected value that happens to live in a file of its own."""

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
    before, after = _entries(old), _entries(new)
    recorded = set(after.values())
    changed = [name for name, value in before.items() if name in after and value != after[name]]
    # An entry that is gone without a trace went with its test, which is reported by itself.
    if file.new and any(before[name] not in recorded for name in changed):
        yield Finding(
            "This snapshot now expects something else.",
            file.path,
            side=Side.NEW,
            quote=quoted(", ".join(changed)),
            digest=file.new.blob,
        )


def _entries(text: str) -> dict[str, str]:
    """The recorded values by name, without the whitespace that formatters disagree about."""
    heads = list(_ENTRY.finditer(text))
    if not heads:
        return {"": "".join(text.split())} if text else {}
    ends = [head.start() for head in heads[1:]] + [len(text)]
    return {
        head[1] or head[2]: "".join(text[head.end() : end].split())
        for head, end in zip(heads, ends, strict=True)
    }
