"""Finds blocks of lines that a change moves or re-indents, within a file or between files.

Two lines count as the same only if they are equal character for character, once the one change of
indentation that the whole block shares has been applied. Every other line in a block is an edit.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product, takewhile
from typing import NamedTuple

from reviews.diffs.words import are_similar
from reviews.git.change import Edit, is_source

# A block is a move if it keeps this many lines that have words, and this many letters and digits.
_MIN_LINES, _MIN_LETTERS = 3, 40
# A block starts from, and goes on past an edit to, only a run that has this many letters.
_MIN_RUN_LETTERS = 12
# The most lines that one edit inside a block can have on either side, and one at its start or end.
_EDIT_LINES, _END_EDIT_LINES = 8, 2
# A line that was removed more often than this is too common to say where a block came from.
_MOST_ORIGINS = 20
# The numbers of old and new lines that an edit may have, smallest first.
_EDIT_SIZES = sorted(product(range(_EDIT_LINES + 1), repeat=2), key=sum)[1:]
_NOT_LETTERS = re.compile(r"\W+")
_UP, _DOWN = -1, 1

# The index of an old line, and that of the new line which is the same.
_Pair = tuple[int, int]


class Indent(NamedTuple):
    """The white space that is taken from the start of every line, and what is put there."""

    removed: str
    added: str

    @classmethod
    def between(cls, old: str, new: str) -> "Indent":
        """Return what turns one line into another that differs only in its indentation."""
        old, new = (line.removesuffix(line.lstrip(" \t")) for line in (old, new))
        from_the_end = map(str.__eq__, reversed(old), reversed(new))
        shared = sum(takewhile(bool, from_the_end))
        return cls(old[: len(old) - shared], new[: len(new) - shared])

    def undone(self) -> "Indent":
        return Indent(self.added, self.removed)

    def apply(self, line: str) -> str:
        return self.added + line[len(self.removed) :] if line.startswith(self.removed) else line

    def explains(self, old: str, new: str) -> bool:
        """Return whether this is all that differs. A blank line need not be indented."""
        if old == new and not old.strip():
            return True
        return old.startswith(self.removed) and self.apply(old) == new


@dataclass(eq=False)
class Text:
    """The old or the new side of a changed file. Lines count from 0."""

    path: str
    lines: Sequence[str]
    # The lines that the change removes from an old side, or adds to a new one.
    changed: set[int]
    # The lines that already belong to a move.
    taken: set[int] = field(default_factory=set)
    # The lines in a run that is long enough to be a move on its own.
    promising: set[int] = field(default_factory=set)

    def letters(self, at: int) -> int:
        return len(_NOT_LETTERS.sub("", self.lines[at]))

    def is_free(self, at: int) -> bool:
        """Return whether a line can join a move.

        An unchanged line with no words can, since git often pairs a brace with an unrelated one.
        """
        if at in self.taken or not 0 <= at < len(self.lines):
            return False
        return at in self.changed or not self.letters(at)

    def room_for_edit(self, at: int, step: int) -> int:
        """Return how many of the lines next to this one could be an edit inside its block."""
        for count in range(_EDIT_LINES):
            line = at + step * (count + 1)
            if not self.is_free(line) or (line in self.promising and self.letters(line)):
                return count
        return _EDIT_LINES


@dataclass(frozen=True)
class Move:
    source: Text
    target: Text
    old: range
    new: range
    indent: Indent
    # The lines within `old` and `new` that are not the same on both sides.
    edits: list[Edit]


def find_moves(sources: Sequence[Text], targets: Sequence[Text], deadline: float) -> list[Move]:
    """Return the moves, of which no two share a line. At the deadline, return those found."""
    runs = sorted(_runs(sources, targets, deadline), key=lambda run: run[0], reverse=True)
    moves = []
    for _, matcher, start in runs:
        if time.monotonic() > deadline:
            break
        if move := matcher.move_around(start):
            move.source.taken.update(move.old)
            move.target.taken.update(move.new)
            moves.append(move)
    return moves


def _runs(
    sources: Sequence[Text], targets: Sequence[Text], deadline: float
) -> Iterator[tuple[int, "_Matcher", _Pair]]:
    """Yield each unbroken run of lines that was both removed and added: its size, and a pair in it.

    This stops halfway to the deadline, to leave time for making moves of the runs.
    """
    deadline = (time.monotonic() + deadline) / 2
    origins = defaultdict(list)
    for source in sources:
        for old, key in _searchable_lines(source):
            origins[key].append((source, old))
    for target in targets:
        seen: set[tuple[Text, int, int]] = set()
        for new, key in _searchable_lines(target):
            found = origins.get(key, [])
            for source, old in found if len(found) <= _MOST_ORIGINS else []:
                if time.monotonic() > deadline:
                    return
                if (source, old, new) in seen:
                    continue
                indent = Indent.between(source.lines[old], target.lines[new])
                matcher = _Matcher(source, target, indent)
                run = [*matcher.run((old - 1, new - 1), _UP), *matcher.run((old, new), _DOWN)]
                seen.update((source, *pair) for pair in run)
                if matcher.is_enough(run):
                    source.promising.update(at for at, _ in run)
                    target.promising.update(at for _, at in run)
                if (letters := matcher.letters(run)) >= _MIN_RUN_LETTERS:
                    yield letters, matcher, (old, new)


def _searchable_lines(text: Text) -> Iterator[tuple[int, tuple[bool, str]]]:
    """Yield each changed line that has words, with a key that its other end would share.

    Text that leaves a document for a program is new code, so the key tells the two apart.
    """
    is_program = is_source(text.path)
    for at in sorted(text.changed):
        if not _NOT_LETTERS.fullmatch(text.lines[at] or " "):
            yield at, (is_program, text.lines[at].lstrip(" \t"))


@dataclass(frozen=True)
class _Matcher:
    """Compares the lines of one old side and one new side, under one change of indentation."""

    source: Text
    target: Text
    indent: Indent

    def move_around(self, start: _Pair) -> Move | None:
        """Return the largest block around a pair of lines, if it is large enough to be a move."""
        if not self._is_same(*start):
            return None
        pairs = [*reversed(self._follow(start, _UP)), start, *self._follow(start, _DOWN)]
        changed = [at for at, pair in enumerate(pairs) if self._is_changed(*pair)]
        pairs = pairs[changed[0] : changed[-1] + 1]
        if not self.is_enough(pairs):
            return None
        # The nearest lines outside the block, on each side.
        above, below = self._past_edited_end(pairs[0], _UP), self._past_edited_end(pairs[-1], _DOWN)
        gaps = (_between(*neighbours) for neighbours in pairwise([above, *pairs, below]))
        block = _between(above, below)
        edits = [gap for gap in gaps if gap.old or gap.new]
        return Move(self.source, self.target, block.old, block.new, self.indent, edits)

    def run(self, start: _Pair, step: int) -> list[_Pair]:
        """Return the pairs from this one on, as far as their lines are the same."""
        (old, new), pairs = start, []
        while self._is_same(old, new):
            pairs.append((old, new))
            old, new = old + step, new + step
        return pairs

    def letters(self, pairs: list[_Pair]) -> int:
        return sum(self.source.letters(old) for old, _ in pairs)

    def is_enough(self, pairs: list[_Pair]) -> bool:
        with_words = list(filter(None, (self.source.letters(old) for old, _ in pairs)))
        return len(with_words) >= _MIN_LINES and sum(with_words) >= _MIN_LETTERS

    def _is_same(self, old: int, new: int) -> bool:
        if not (self.source.is_free(old) and self.target.is_free(new)):
            return False
        return self.indent.explains(self.source.lines[old], self.target.lines[new])

    def _is_changed(self, old: int, new: int) -> bool:
        return old in self.source.changed and new in self.target.changed

    def _follow(self, start: _Pair, step: int) -> list[_Pair]:
        """Return the pairs beyond this one, going on past small edits."""
        pairs = [start, *self.run((start[0] + step, start[1] + step), step)]
        while run := self._run_after_edit(pairs[-1], step):
            pairs += run
        return pairs[1:]

    def _run_after_edit(self, last: _Pair, step: int) -> list[_Pair]:
        old, new = last
        old_room, new_room = self._room(last, step)
        for removed, added in _EDIT_SIZES:
            if removed <= old_room and added <= new_room:
                run = self.run((old + step * (removed + 1), new + step * (added + 1)), step)
                if self.letters(run) >= _MIN_RUN_LETTERS:
                    return run
        return []

    def _past_edited_end(self, last: _Pair, step: int) -> _Pair:
        """Return the first pair beyond a block and its edited ends, such as a new signature."""
        old, new = last[0] + step, last[1] + step
        for _ in range(min(_END_EDIT_LINES, *self._room(last, step))):
            if not are_similar(self.source.lines[old], self.target.lines[new]):
                break
            if not self._is_changed(old, new) or self._is_same(old, new):
                break
            old, new = old + step, new + step
        return old, new

    def _room(self, last: _Pair, step: int) -> tuple[int, int]:
        return self.source.room_for_edit(last[0], step), self.target.room_for_edit(last[1], step)


def _between(above: _Pair, below: _Pair) -> Edit:
    return Edit(range(above[0] + 1, below[0]), range(above[1] + 1, below[1]))
