"""Following lines through a change, and taking part of a change back."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from reviews.errors import Problem
from reviews.git.change import Change, Edit, FileChange
from reviews.git.clone import SUBMODULE, SYMLINK, Entry
from reviews.values import listed


@dataclass(frozen=True)
class Followed:
    path: str
    # None for a whole file.
    lines: range | None
    # The lines, or for a whole file the file, are no longer what they were.
    has_changed: bool


def follow(change: Change, path: str, lines: range | None) -> Followed:
    """Where some lines of the change's base stand in its head. They are numbered from 1."""
    file = next((file for file in change.files if file.old and file.old_path == path), None)
    if file is None:
        return Followed(path, lines, any(file.path == path for file in change.files))
    if file.new is None or lines is None:
        return Followed(
            file.path, None, not (file.new and file.old and file.new.blob == file.old.blob)
        )
    edits, first, last = change.edits(file), lines.start - 1, lines.stop - 2
    # An insertion counts if it falls between two of the lines.
    has_changed = any(edit.old.start <= last and first < edit.old.stop for edit in edits)
    start, stop = _moved(edits, first, to_end=False), _moved(edits, last, to_end=True)
    length = len(change.lines(file.path, file.new))
    start = min(start, length - 1)
    moved = range(start + 1, max(stop, start) + 2) if length else None
    return Followed(file.path, moved, has_changed)


def _moved(edits: Sequence[Edit], at: int, to_end: bool) -> int:
    """A line that was replaced goes to what replaced it."""
    shift = 0
    for edit in edits:
        if at < edit.old.start:
            break
        if at in edit.old:
            if len(edit.old) == len(edit.new):
                return edit.new[at - edit.old.start]
            return edit.new.stop - 1 if to_end else edit.new.start
        shift = edit.new.stop - edit.old.stop
    return at + shift


def without_files(change: Change, files: Sequence[FileChange]) -> str:
    """The head's tree, with these files as the base has them."""
    gone = dict.fromkeys(file.name for file in files)
    tree = change.clone.with_entries(change.head, gone | {f.old_name: f.old for f in files})
    # A file that is put back pushes out a folder of the same name, or the other way round.
    meant = {path for file in files for path in file.paths}
    touched = {
        path for file in Change(change.clone, change.head, tree).files for path in file.paths
    }
    if others := sorted(touched - meant):
        raise Problem(f"That would also remove {listed(others)}. Drop those first.")
    return tree


def without_edits(change: Change, file: FileChange, old: range, new: range) -> str:
    """The head's tree, less the edits that touch these lines of either side."""

    def touches(side: range, lines: range) -> bool:
        return bool(side and lines) and side.start + 1 < lines.stop and lines.start <= side.stop

    edits = [e for e in change.edits(file) if touches(e.old, old) or touches(e.new, new)]
    if not edits:
        raise Problem(f"Those lines of {file.path} are not changed.")
    if not (file.old and file.new) or {file.old.mode, file.new.mode} & {SUBMODULE, SYMLINK}:
        return without_files(change, [file])
    before, after = (_with_ends(change.clone.content(side)) for side in (file.old, file.new))
    for edit in reversed(edits):
        after[edit.new.start : edit.new.stop] = before[edit.old.start : edit.old.stop]
    stored = change.clone.store(b"".join(after))
    entry = Entry(file.new.mode, stored.blob, stored.size)
    return change.clone.with_entries(change.head, {file.name: entry})


def _with_ends(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()
