"""Following lines through a change, taking part of a change back, and replacing lines."""

import codecs
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from reviews.errors import Problem
from reviews.git.change import Change, Edit, FileChange
from reviews.git.clone import SUBMODULE, SYMLINK, Entry
from reviews.text import listed


@dataclass(frozen=True)
class Followed:
    path: str
    # None for a whole file.
    lines: range | None
    # The lines, or for a whole file the file, are no longer what they were.
    has_changed: bool


def follow(change: Change, path: str, lines: range | None) -> Followed:
    """Return where some lines of the change's base stand in its head. Lines count from 1."""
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
    """Return the new index of an old line. A line that was replaced goes to its replacement."""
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
    """Return the head's tree, with these files as the base has them."""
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
    """Return the head's tree, with the chosen removed lines put back and added lines taken out.

    Lines count from 1. Choosing all of one side of an edit, and none of the other, takes back the
    whole edit: a side-by-side diff can select in only one column.
    """
    chosen = [(edit, _chosen(edit, old, new)) for edit in change.edits(file)]
    if not any(part.old or part.new for _, part in chosen):
        raise Problem(f"Those lines of {file.path} are not changed.")
    sides = [side for side in (file.old, file.new) if side]
    is_whole_file = len(sides) == 1 and all(edit == part for edit, part in chosen)
    if is_whole_file or {side.mode for side in sides} & {SUBMODULE, SYMLINK}:
        return without_files(change, [file])
    before, after = (_with_ends(change.clone.content(side)) for side in (file.old, file.new))
    for edit, part in reversed(chosen):
        start = part.new.start if part.new else edit.new.start
        after[start : start + len(part.new)] = before[part.old.start : part.old.stop]
    # What was the last line of either side may have no line end, and may no longer be last.
    end = b"\r\n" if any(line.endswith(b"\r\n") for line in after) else b"\n"
    after[:-1] = [line if line.endswith(b"\n") else line + end for line in after[:-1]]
    stored = change.clone.store(b"".join(after))
    entry = Entry(sides[-1].mode, stored.blob, stored.size)
    return change.clone.with_entries(change.head, {file.name: entry})


def _chosen(edit: Edit, old: range, new: range) -> Edit:
    """Return the part of an edit that the chosen lines cover."""

    def overlap(side: range, lines: range) -> range:
        start = max(side.start, lines.start - 1)
        return range(start, max(start, min(side.stop, lines.stop - 1)))

    part = Edit(overlap(edit.old, old), overlap(edit.new, new))
    is_all_of_old = edit.old and part.old == edit.old and not part.new
    is_all_of_new = edit.new and part.new == edit.new and not part.old
    return edit if is_all_of_old or is_all_of_new else part


@dataclass(frozen=True)
class Replacement:
    # They count from 1.
    lines: range
    # The lines to put there, without line ends.
    texts: Sequence[str]


def with_replacements(path: str, content: bytes, replacements: Sequence[Replacement]) -> bytes:
    """Return a file with some lines replaced. Its line ends and any byte-order mark are kept."""
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    lines = _with_ends(content.removeprefix(mark))
    in_order = sorted(replacements, key=lambda each: each.lines.start)
    for first, second in pairwise(in_order):
        if first.lines.stop > second.lines.start:
            raise Problem(f"Two of them replace {path}:{second.lines.start}. Choose one of those.")
    is_utf8 = content.decode(errors="replace").encode() == content
    for each in reversed(in_order):
        if each.lines[-1] > len(lines):
            raise Problem(f"{path} has no line {each.lines[-1]}.")
        texts = [text.removeprefix("\ufeff") for text in each.texts]
        if not (is_utf8 or "".join(texts).isascii()):
            raise Problem(f"{path} is not in UTF-8, so only plain ASCII can be put into it.")
        start, stop = each.lines.start - 1, each.lines.stop - 1
        # A last line may have no end, and the first line then shows which kind the file has.
        model = lines[start] if lines[start].endswith(b"\n") else lines[0]
        new = [text.encode() + (b"\r\n" if model.endswith(b"\r\n") else b"\n") for text in texts]
        if new and not lines[stop - 1].endswith(b"\n"):
            new[-1] = texts[-1].encode()
        lines[start:stop] = new
    return mark + b"".join(lines)


def _with_ends(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()
