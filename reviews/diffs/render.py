"""Renders one changed file as rows of coloured code. Flags and findings are added later."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reviews import limits
from reviews.diffs import lexing
from reviews.diffs.files import ShownFile, image_type, is_markdown, key_of, text_lines
from reviews.diffs.highlight import highlight
from reviews.diffs.move_ends import FileMoves, MoveEnd
from reviews.diffs.rows import ADD, DEL, EDITED, GAP, MOVED, Row, outline, pack
from reviews.diffs.words import marked_pairs
from reviews.formats import paths
from reviews.git import lfs
from reviews.git.change import Change, Edit, FileChange, is_binary
from reviews.git.clone import SUBMODULE, SYMLINK
from reviews.values import Side, fingerprint, stable_key

# Raise this when rendering changes. Each stored diff is then rendered again when next opened.
VERSION = 2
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


def describe(file: FileChange, moves: FileMoves) -> ShownFile:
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
        moves=fingerprint(repr(moves)) if moves.exact or moves.loose else "",
    )


def render(change: Change, file: FileChange, moves: FileMoves, store: Store) -> ShownFile:
    shown = describe(file, moves)
    if file.old and file.new and file.old.blob == file.new.blob:
        return _with_remark(shown, "The content is unchanged.")
    if file.size > limits.DIFF_FILE_BYTES:
        too_large = f"Larger than {limits.DIFF_FILE_BYTES // limits.MB} MB, so not shown."
        return _with_remark(replace(shown, is_too_large=True), too_large)
    before, after = change.clone.content(file.old), change.clone.content(file.new)
    if lfs.id_in(before) or lfs.id_in(after):
        shown = _with_remark(shown, _lfs_remark(before, after))
        if all(lfs.id_in(content) for content in (before, after) if content):
            return shown
    elif image_type(file.path) and all(
        side.mode != SYMLINK for side in (file.old, file.new) if side
    ):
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

    return _with_rows(shown, change, file, moves, (before, after), store)


def _with_rows(
    shown: ShownFile,
    change: Change,
    file: FileChange,
    moves: FileMoves,
    contents: tuple[bytes, bytes],
    store: Store,
) -> ShownFile:
    before, after = contents
    old, new = _Side(file.old_path, before), _Side(file.path, after)
    edits, edits_ignoring_space = change.edits(file), change.edits(file, ignore_space=True)
    exact, loose = (edits, moves.exact), (edits_ignoring_space, moves.loose)
    variants = [exact] if exact == loose else [exact, loose]
    outlines = [list(outline(each, len(old.lines))) for each, _ in variants]
    # Unchanged rows take their colours from the new side, so the old is lexed only for removals.
    old_needed = max(
        (edit.old.stop for edit in (*edits, *edits_ignoring_space) if edit.old), default=0
    )
    new_needed = max((r.new for rows in outlines for r in rows if r.kind != GAP), default=0)
    old.colour(old_needed, old_needed / (old_needed + new_needed))
    new.colour(new_needed, new_needed / (old_needed + new_needed))
    deadline = time.monotonic() + limits.WORD_SECONDS
    packed = [
        pack(_rows_with_html(rows, *variant, old, new, deadline))
        for rows, variant in zip(outlines, variants, strict=True)
    ]
    keys = list(map(store, packed))
    has_gaps = any(row.kind == GAP for rows in outlines for row in rows)
    can_be_rendered = is_markdown(file.path) and 0 < len(after) <= limits.RENDERED_MARKDOWN_BYTES
    return replace(
        shown,
        has_gaps=has_gaps,
        can_be_rendered=can_be_rendered,
        turns_text=len(_BIDI.findall(after)) > len(_BIDI.findall(before)),
        added=sum(len(edit.new) for edit in edits),
        removed=sum(len(edit.old) for edit in edits),
        weight=max(len(outlines[0]), len(packed[0]) // 400),
        rows=keys[0],
        loose_rows=keys[-1],
        new_content=store(after) if has_gaps or can_be_rendered else shown.new_content,
    )


def in_context(path: str, content: bytes, gaps: Sequence[Sequence[Row]]) -> list[list[Row]]:
    """Fill in the HTML of the rows of each gap that a reader has opened, from the new content."""
    side = _Side(path, content)
    kept = [[row for row in rows if row.new <= len(side.lines)] for rows in gaps]
    side.colour(max((row.new for rows in kept for row in rows if row.kind != GAP), default=0), 1)
    return [[row._replace(html=side.shown(row)) for row in rows] for rows in kept]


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


class _Marks:
    """What one side's changed lines show beyond their colours, by their indexes."""

    def __init__(self, side: _Side, ends: Iterable[MoveEnd], deadline: float) -> None:
        # The HTML of the lines in which words are marked.
        self.html: dict[int, str] = {}
        self.in_move: dict[int, str] = {}
        self.captions: dict[int, str] = {}
        for end in ends:
            self.captions |= end.captions
            self.in_move |= dict.fromkeys(end.lines, MOVED)
            for lines, at_other_end in end.edits:
                self.in_move |= dict.fromkeys(lines, EDITED)
                own, other = side.html[lines.start : lines.stop], map(lexing.escape, at_other_end)
                for at, _, html, _ in marked_pairs(own, list(other), deadline):
                    self.html[lines[at]] = html

    def not_moved(self, lines: range) -> list[int]:
        return [at for at in lines if at not in self.in_move]

    def on(self, row: Row, at: int, html: str) -> Row:
        move = self.in_move.get(at, ""), self.captions.get(at, "")
        return Row(row.kind, row.old, row.new, 0, self.html.get(at, html), *move)


def _rows_with_html(
    rows: list[Row], edits: list[Edit], ends: list[MoveEnd], old: _Side, new: _Side, deadline: float
) -> Iterable[Row]:
    old_marks = _Marks(old, (end for end in ends if end.side is Side.OLD), deadline)
    new_marks = _Marks(new, (end for end in ends if end.side is Side.NEW), deadline)
    for edit in (edit for edit in edits if edit.old and edit.new):
        removed, added = old_marks.not_moved(edit.old), new_marks.not_moved(edit.new)
        sides = [old.html[at] for at in removed], [new.html[at] for at in added]
        for at, partner, old_html, new_html in marked_pairs(*sides, deadline):
            old_marks.html[removed[at]], new_marks.html[added[partner]] = old_html, new_html
    for row in rows:
        if row.kind == DEL:
            yield old_marks.on(row, row.old - 1, old.html[row.old - 1])
        elif row.kind == ADD:
            yield new_marks.on(row, row.new - 1, new.html[row.new - 1])
        else:
            yield Row(row.kind, row.old, row.new, row.hidden, new.shown(row))


def _with_remark(shown: ShownFile, remark: str) -> ShownFile:
    return replace(shown, remark=f"{shown.remark} {remark}".strip())


def _lfs_remark(before: bytes, after: bytes) -> str:
    def size(content: bytes) -> str:
        if lfs.id_in(content):
            # A pointer ends with the size of the file that it stands for.
            return f"{int(content.split()[-1][:20]):,} bytes"
        return f"{len(content):,} bytes in git itself"

    sizes = " → ".join(size(content) for content in (before, after) if content)
    return f"This file is stored with Git LFS: {sizes}."


def _mode_remark(file: FileChange) -> str:
    old, new = (_MODES.get(side.mode, "file") if side else "" for side in (file.old, file.new))
    if old and new and old != new:
        return f"Mode changed: {old} → {new}."
    return "" if (new or old) == "file" else f"{(new or old).capitalize()}."
