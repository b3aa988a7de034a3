"""Renders one changed file as rows of coloured code. Flags and findings are added later."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reviews import limits
from reviews.diffs import lexing
from reviews.diffs.files import ShownFile, image_type, key_of
from reviews.diffs.highlight import highlight
from reviews.diffs.rows import DEL, GAP, Row, outline, pack
from reviews.diffs.words import marked_pairs
from reviews.formats import paths
from reviews.git.change import Change, Edit, FileChange, is_binary
from reviews.git.clone import SUBMODULE, SYMLINK
from reviews.values import fingerprint, stable_key

# Raise this when rendering changes. Each stored diff is then rendered again when next opened.
VERSION = 1
_NO_NEWLINE = '<span class="unseen" data-char="no newline at end"></span>'
_MODES = {SYMLINK: "symbolic link", SUBMODULE: "submodule", "100755": "executable"}
_HEADING = re.compile(
    r"[A-Za-z_$].*[{:(]\s*$"
    r"|\s*(?:(?:export|pub|async|public|private|protected) )*(?:def|class|fn|func|function) "
)
_HEADING_SEARCH_LINES = 300
# U+202A to U+202E and U+2066 to U+2069, in UTF-8.
_BIDI = re.compile(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])")

# Stores bytes, and returns the key under which they can be read back.
Store = Callable[[bytes], str]


def describe(file: FileChange) -> ShownFile:
    """Return what can be said about a changed file without reading its content."""
    return ShownFile(
        key=key_of(file.path),
        action=file.action.value,
        old_path=file.old_path,
        path=file.path,
        inputs=stable_key(VERSION, file)[:16],
        digest=fingerprint(file.digest),
        is_test=paths.is_test(file.path),
        is_generated=paths.is_generated(file.path),
        remark=_mode_remark(file),
    )


def render(change: Change, file: FileChange, store: Store) -> ShownFile:
    shown = describe(file)
    if file.old and file.new and file.old.blob == file.new.blob:
        return _with_remark(shown, "The content is unchanged.")
    if file.size > limits.DIFF_FILE_BYTES:
        too_large = f"Larger than {limits.DIFF_FILE_BYTES // limits.MB} MB, so not shown."
        return _with_remark(replace(shown, is_too_large=True), too_large)
    before, after = change.clone.content(file.old), change.clone.content(file.new)
    if image_type(file.path) and all(side.mode != SYMLINK for side in (file.old, file.new) if side):
        kept = [store(content) if content else "" for content in (before, after)]
        shown = replace(shown, old_content=kept[0], new_content=kept[1])
    if is_binary(file.path, before) or is_binary(file.path, after):
        return _with_remark(shown, f"Binary: {len(before):,} → {len(after):,} bytes.")
    if not (before or after):
        return _with_remark(shown, "The file is empty.")

    edits = change.edits(file)
    if sum(len(edit.old) + len(edit.new) for edit in edits) > limits.DIFF_FILE_LINES:
        too_long = f"More than {limits.DIFF_FILE_LINES:,} lines have changed, so it is not shown."
        return _with_remark(replace(shown, is_too_large=True), too_long)

    old, new = _Side(file.old_path, before), _Side(file.path, after)
    edits_ignoring_space = change.edits(file, ignore_space=True)
    outlines = [
        list(outline(each, len(old.lines))) for each in _distinct(edits, edits_ignoring_space)
    ]
    # Unchanged rows take their colours from the new side, so the old is lexed only for removals.
    old_needed = max(
        (edit.old.stop for edit in (*edits, *edits_ignoring_space) if edit.old), default=0
    )
    new_needed = max((r.new for rows in outlines for r in rows if r.kind != GAP), default=0)
    old.colour(old_needed, old_needed / (old_needed + new_needed))
    new.colour(new_needed, new_needed / (old_needed + new_needed))
    deadline = time.monotonic() + limits.WORD_SECONDS
    packed = [
        pack(_rows_with_html(rows, each, old, new, deadline))
        for rows, each in zip(outlines, _distinct(edits, edits_ignoring_space), strict=True)
    ]
    keys = list(map(store, packed))
    has_gaps = any(row.kind == GAP for rows in outlines for row in rows)
    return replace(
        shown,
        turns_text=len(_BIDI.findall(after)) > len(_BIDI.findall(before)),
        added=sum(len(edit.new) for edit in edits),
        removed=sum(len(edit.old) for edit in edits),
        weight=max(len(outlines[0]), len(packed[0]) // 400),
        rows=keys[0],
        loose_rows=keys[-1],
        new_content=store(after) if has_gaps else shown.new_content,
    )


def in_context(path: str, content: bytes, rows: Sequence[Row]) -> list[Row]:
    """Fill in the HTML of unchanged rows that a reader has expanded, from the new content."""
    side = _Side(path, content)
    rows = [row for row in rows if row.new <= len(side.lines)]
    side.colour(max((row.new for row in rows if row.kind != GAP), default=0), 1)
    return [row._replace(html=side.shown(row)) for row in rows]


def text_lines(content: bytes) -> list[str]:
    """Split content into lines. A byte that is not UTF-8 becomes a surrogate, to be marked."""
    text = content.decode(errors="surrogateescape")
    return text.removesuffix("\n").split("\n") if text else []


class _Side:
    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._ends_with_newline = path, content.endswith(b"\n")
        self.lines = text_lines(content)
        self.html: list[str] = []

    def colour(self, needed: int, share: float) -> None:
        self.html = highlight(self._path, self.lines[:needed], share)
        if self.html and needed == len(self.lines) and not self._ends_with_newline:
            self.html[-1] += _NO_NEWLINE

    def shown(self, row: Row) -> str:
        if row.kind != GAP:
            return self.html[row.new - 1]
        end = row.new - 1 + row.hidden
        above = self.lines[max(row.new - 1, end - _HEADING_SEARCH_LINES) : end]
        headings = (line[:120] for line in reversed(above) if _HEADING.match(line[:300]))
        return lexing.escape(next(headings, "").strip()) if end < len(self.lines) else ""


def _rows_with_html(
    rows: list[Row], edits: list[Edit], old: _Side, new: _Side, deadline: float
) -> Iterable[Row]:
    marked_old: dict[int, str] = {}
    marked_new: dict[int, str] = {}
    for edit in (edit for edit in edits if edit.old and edit.new):
        sides = old.html[edit.old.start : edit.old.stop], new.html[edit.new.start : edit.new.stop]
        for at, partner, old_html, new_html in marked_pairs(*sides, deadline):
            marked_old[edit.old[at] + 1], marked_new[edit.new[partner] + 1] = old_html, new_html
    for row in rows:
        if row.kind == DEL:
            html = marked_old.get(row.old) or old.html[row.old - 1]
        else:
            html = marked_new.get(row.new) or new.shown(row)
        yield Row(row.kind, row.old, row.new, row.hidden, html)


def _distinct(edits: list[Edit], edits_ignoring_space: list[Edit]) -> list[list[Edit]]:
    return [edits] if edits == edits_ignoring_space else [edits, edits_ignoring_space]


def _with_remark(shown: ShownFile, remark: str) -> ShownFile:
    return replace(shown, remark=f"{shown.remark} {remark}".strip())


def _mode_remark(file: FileChange) -> str:
    old, new = (_MODES.get(side.mode, "file") if side else "" for side in (file.old, file.new))
    if old and new and old != new:
        return f"Mode changed: {old} → {new}."
    return "" if (new or old) == "file" else f"{(new or old).capitalize()}."
