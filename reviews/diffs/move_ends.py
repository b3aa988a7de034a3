"""Says what each file of a change has to show of the moves that start or end in it."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reviews import limits
from reviews.diffs.files import key_of, text_lines
from reviews.diffs.lexing import escape
from reviews.diffs.moves import Indent, Move, Text, find_moves
from reviews.formats import paths
from reviews.git.change import Change, Edit, FileChange, is_binary
from reviews.text import plural
from reviews.values import Side


@dataclass(frozen=True)
class MoveEnd:
    """The removed or the added lines of a move. Lines count from 0."""

    side: Side
    lines: range
    # HTML to stand above some lines. The first line's links to the other end.
    captions: dict[int, str]
    # Each edit's lines here, and its lines at the other end, indented as they would be here.
    edits: list[tuple[range, list[str]]]


@dataclass(frozen=True)
class FileMoves:
    """The ends of moves in one file, in its exact diff and in the one that ignores white space."""

    exact: list[MoveEnd] = field(default_factory=list)
    loose: list[MoveEnd] = field(default_factory=list)


def moves_by_path(change: Change, files: Sequence[FileChange]) -> dict[str, FileMoves]:
    """Return the moves among these files. What a limit leaves out is shown as removed and added."""
    texts = dict(_searched(change, files))
    exact, loose = ([change.edits(file, flag) for file in texts] for flag in (False, True))
    ends = _ends(texts, exact)
    loose_ends = ends if loose == exact else _ends(texts, loose)
    return {file.path: FileMoves(ends[file.path], loose_ends[file.path]) for file in files}


# The old and the new lines of a file.
_Sides = tuple[list[str], list[str]]


def _searched(change: Change, files: Sequence[FileChange]) -> Iterator[tuple[FileChange, _Sides]]:
    """Yield the files to search. Nobody reads a generated file, so code from one counts as new."""
    bytes_left, lines_left = limits.MOVE_SEARCH_BYTES, limits.MOVE_SEARCH_LINES
    for file in files:
        is_too_large = file.size > min(bytes_left, limits.SOURCE_FILE_BYTES)
        if is_too_large or any(map(paths.is_generated, file.paths)):
            continue
        before, after = change.clone.content(file.old), change.clone.content(file.new)
        if is_binary(file.path, before) or is_binary(file.path, after):
            continue
        changed = sum(len(edit.old) + len(edit.new) for edit in change.edits(file))
        if 0 < changed <= lines_left:
            bytes_left, lines_left = bytes_left - file.size, lines_left - changed
            yield file, (text_lines(before), text_lines(after))


def _ends(texts: dict[FileChange, _Sides], edits: list[list[Edit]]) -> dict[str, list[MoveEnd]]:
    sources, targets = [], []
    for (file, (old, new)), own in zip(texts.items(), edits, strict=True):
        sources.append(Text(file.path, old, {at for edit in own for at in edit.old}))
        targets.append(Text(file.path, new, {at for edit in own for at in edit.new}))
    edits_by_path = {file.path: own for file, own in zip(texts, edits, strict=True)}
    ends = defaultdict(list)
    for move in find_moves(sources, targets, time.monotonic() + limits.MOVE_SEARCH_SECONDS):
        is_in_place = _is_in_place(move, edits_by_path[move.source.path])
        ends[move.source.path].append(_old_end(move, is_in_place))
        ends[move.target.path].append(_new_end(move, is_in_place))
    return ends


def _is_in_place(move: Move, edits: list[Edit]) -> bool:
    """Return whether a block has only been re-indented, and stands where it stood."""
    if move.source.path != move.target.path or not any(move.indent):
        return False
    return any(_overlap(edit.old, move.old) and _overlap(edit.new, move.new) for edit in edits)


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _old_end(move: Move, is_in_place: bool) -> MoveEnd:
    verb = "Re-indented as" if is_in_place else "Moved to"
    back = move.indent.undone()
    edits = [(e.old, [back.apply(move.target.lines[at]) for at in e.new]) for e in move.edits]
    return MoveEnd(Side.OLD, move.old, {move.old.start: _caption(move, verb, Side.NEW)}, edits)


def _new_end(move: Move, is_in_place: bool) -> MoveEnd:
    verb = "Re-indented from" if is_in_place else "Moved from"
    shift = move.indent
    edits = [(e.new, [shift.apply(move.source.lines[at]) for at in e.old]) for e in move.edits]
    captions = dict(_omissions(move)) | {move.new.start: _caption(move, verb, Side.OLD)}
    return MoveEnd(Side.NEW, move.new, captions, edits)


def _omissions(move: Move) -> Iterator[tuple[int, str]]:
    """Yield a caption for each place where the block has lost lines, since no row shows that."""
    for edit in move.edits:
        removed = sum(bool(move.source.lines[at].strip()) for at in edit.old)
        added = sum(bool(move.target.lines[at].strip()) for at in edit.new)
        if removed > added:
            below = next(
                at for at in range(edit.new.start, move.new.stop) if at in move.target.changed
            )
            words = f"{plural(removed - added, 'line')} left out here"
            yield below, f"<b>{_link(move.source, Side.OLD, edit.old, words)}</b>"


def _link(text: Text, side: Side, lines: range, words: str) -> str:
    return f'<a href="#f-{key_of(text.path)}-{side}{lines.start + 1}-{lines.stop}">{words}</a>'


def _caption(move: Move, verb: str, other_side: Side) -> str:
    other, lines = (move.source, move.old) if other_side is Side.OLD else (move.target, move.new)
    span = f"{lines.start + 1}-{lines.stop}"
    name = escape(other.path).replace("\n", "\N{SYMBOL FOR LINE FEED}")
    place = f"lines {span}" if move.source.path == move.target.path else f"{name}:{span}"
    link = _link(other, other_side, lines, f"{verb} {place}")
    differences = filter(None, [_indentation(move.indent), _edit_count(move.edits)])
    return link + ("".join(f" <b>{words}</b>" for words in differences) or " unchanged")


def _indentation(indent: Indent) -> str:
    removed, added = map(_white_space, indent)
    if removed and added:
        return f"indented with {added} in place of {removed}"
    if removed:
        return f"indented {removed} less"
    return f"indented {added} more" if added else ""


def _white_space(text: str) -> str:
    counts = {"tab": text.count("\t"), "space": text.count(" ")}
    return " and ".join(plural(count, name) for name, count in counts.items() if count)


def _edit_count(edits: list[Edit]) -> str:
    """Count both sides at both ends, since a line that was left out shows only at the old one."""
    removed, added = sum(len(edit.old) for edit in edits), sum(len(edit.new) for edit in edits)
    return f"edited: +{added} \N{MINUS SIGN}{removed}" if edits else ""
