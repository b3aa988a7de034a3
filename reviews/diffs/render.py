"""One changed file as rows of HTML. Flags and findings are laid over these later."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews import limits
from reviews.diffs.highlight import highlight
from reviews.diffs.hunks import Row, rows
from reviews.git.change import Change, FileChange, is_binary, split_lines
from reviews.git.clone import SUBMODULE, SYMLINK
from reviews.values import Side

_GAP = '<div class="row gap"><i></i><i></i><code>⋯</code></div>'
_NO_NEWLINE = '<span class="unseen" data-char="no newline at end"></span>'
_MODES = {SYMLINK: "symbolic link", SUBMODULE: "submodule", "100755": "executable"}


@dataclass(frozen=True)
class Rendered:
    file: FileChange
    # What the rows cannot show: a change of mode, or why there are none.
    remark: str
    added: int = 0
    removed: int = 0
    rows: Sequence[str] = ()


def render(change: Change) -> Iterator[Rendered]:
    return (_render(change, file) for file in change.files[: limits.DIFF_FILES])


def _render(change: Change, file: FileChange) -> Rendered:
    mode = _mode_remark(file)
    if file.old and file.new and file.old.blob == file.new.blob:
        return Rendered(file, f"{mode} The content is unchanged.".strip())
    if file.size > limits.DIFF_FILE_BYTES:
        return Rendered(
            file, f"Larger than {limits.DIFF_FILE_BYTES // limits.MB} MB, so not shown."
        )
    before, after = change.clone.content(file.old), change.clone.content(file.new)
    if is_binary(before) or is_binary(after):
        return Rendered(file, f"{mode} Binary: {len(before):,} → {len(after):,} bytes.".strip())

    old, new = split_lines(before), split_lines(after)
    edits = change.edits(file)
    shown = list(rows(edits, len(old)))
    # Unchanged rows take their colours from the new side, so the old is lexed only for removals.
    old_needed = max((edit.old.stop for edit in edits if edit.old), default=0)
    new_needed = max((row.new + 1 for row in shown if row.new is not None), default=0)
    old_html = _side(file.old_path, before, old, old_needed)
    new_html = _side(file.path, after, new, new_needed)
    return Rendered(
        file,
        mode if shown else f"{mode} The file is empty.".strip(),
        added=sum(len(edit.new) for edit in edits),
        removed=sum(len(edit.old) for edit in edits),
        rows=[_row(row, old_html, new_html) for row in shown],
    )


def _side(path: str, content: bytes, lines: list[str], needed: int) -> list[str]:
    coloured = highlight(path, lines[:needed])
    if coloured and needed == len(lines) and not content.endswith(b"\n"):
        coloured[-1] += _NO_NEWLINE
    return coloured


def _row(row: Row, old_html: list[str], new_html: list[str]) -> str:
    if row.new is not None:
        kind, code = "add" if row.old is None else "same", new_html[row.new]
    elif row.old is not None:
        kind, code = "del", old_html[row.old]
    else:
        return _GAP
    old, new = ("" if index is None else index + 1 for index in (row.old, row.new))
    return (
        f'<div class="row {kind}" data-old="{old}" data-new="{new}">'
        f"<i>{old}</i><i>{new}</i><code>{code}</code></div>"
    )


def _mode_remark(file: FileChange) -> str:
    old, new = (_MODES.get(side.mode, "file") if side else "" for side in (file.old, file.new))
    if old and new and old != new:
        return f"Mode changed: {old} → {new}."
    return "" if (new or old) == "file" else f"{(new or old).capitalize()}."


def line_in(rendered: str, side: Side, number: int) -> str | None:
    """The code on one line of rendered rows, if it is among them."""
    found = re.search(rf'^<div [^>]*data-{side}="{number}".*?<code>(.*)</code>', rendered, re.M)
    return html.unescape(re.sub(r"<[^>]*>", "", found[1])) if found else None
