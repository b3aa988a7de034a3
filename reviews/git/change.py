"""What differs between two commits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from reviews import limits
from reviews.git.clone import Clone, Entry
from reviews.git.process import decode, decode_path


class Action(StrEnum):
    ADDED = "added"
    DELETED = "deleted"
    MODIFIED = "modified"
    RENAMED = "renamed"


_ACTIONS = {"A": Action.ADDED, "D": Action.DELETED, "R": Action.RENAMED}
_SOURCE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|fs|rb|php|swift|dart|[ch](pp)?|cc"
    r"|lua|pl|exs?|sh|bash|ps1|sql|html|s?css)$",
    re.IGNORECASE,
)
# Matches a patch's "index" lines and hunk headers. In a patch with no context, every line of
# content starts with + or -, so none can be mistaken for these.
_HEADERS = re.compile(
    rb"^index (\w+)\.\.(\w+)|^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE
)


@dataclass(frozen=True)
class Edit:
    """A range of old lines and the range of new lines that replaced it, counted from 0."""

    old: range
    new: range


@dataclass(frozen=True)
class FileChange:
    """One changed file. The two paths differ only for a rename; a missing side is None."""

    action: Action
    old_path: str
    path: str
    old: Entry | None
    new: Entry | None
    # The paths as git holds them, which need not be UTF-8.
    old_name: bytes = b""
    name: bytes = b""

    @property
    def size(self) -> int:
        return max(side.size for side in (self.old, self.new) if side)

    @property
    def paths(self) -> set[str]:
        return {self.old_path, self.path}

    @property
    def digest(self) -> str:
        """A string that identifies the file's new mode and content. Empty if it was deleted."""
        return f"{self.new.mode} {self.new.blob}" if self.new else ""


@dataclass(frozen=True)
class Change:
    """The difference from `base` to `head`, which are full ids of commits or trees in a clone."""

    clone: Clone
    base: str
    head: str

    @cached_property
    def files(self) -> tuple[FileChange, ...]:
        listing = self.clone.listing(("diff-tree", "-r", "-M", "--raw"), self.base, self.head)
        records, found = iter(listing), []
        for record in records:
            old_mode, mode, old_blob, blob, letter = record.decode().removeprefix(":").split()
            action = _ACTIONS.get(letter[0], Action.MODIFIED)
            old_name = next(records)
            name = next(records) if action is Action.RENAMED else old_name
            sides = self.clone.entry(old_mode, old_blob), self.clone.entry(mode, blob)
            paths = decode_path(old_name), decode_path(name)
            found.append(FileChange(action, *paths, *sides, old_name, name))
        return tuple(found)

    def patch(self, *paths: str, context: int = 3, flags: Sequence[str] = ()) -> bytes:
        return self.clone.git(
            "diff-tree", "-r", "-M", "-p", "--full-index", f"-U{context}", *flags,
            self.base, self.head, "--", *paths,
            env={"GIT_LITERAL_PATHSPECS": "1"},
        ).data  # fmt: skip

    def patch_of(self, file: FileChange) -> bytes:
        as_text = ["--text"] if is_source(file.path) else []
        return self.patch(*file.paths, flags=as_text)

    def edits(self, file: FileChange, ignore_space: bool = False) -> list[Edit]:
        """Return the ranges of lines that differ in a text file, according to git."""
        old, new = (side.blob if side else "" for side in (file.old, file.new))
        if old == new:
            return []
        if old and new and self._edits.get((old, new)):
            return (self._edits_ignoring_space if ignore_space else self._edits).get((old, new), [])
        if old and new and self._should_diff_as_text(file):
            flags = ["--ignore-all-space"] if ignore_space else []
            patch = self.clone.git("diff", "--text", "--full-index", "-U0", *flags, old, new)
            return _parse_edits(patch.data).get((old, new), [])
        before, after = (len(self.lines(file.path, side)) for side in (file.old, file.new))
        return [Edit(range(before), range(after))]

    def _should_diff_as_text(self, file: FileChange) -> bool:
        """Whether this is source code, which is compared even if git takes it for binary."""
        is_regular = all(side and side.mode.startswith("100") for side in (file.old, file.new))
        return is_regular and is_source(file.path) and file.size <= limits.DIFF_FILE_BYTES

    def lines(self, path: str, entry: Entry | None) -> list[str]:
        """Return the lines of one side of a file. A binary file has none."""
        content = self.clone.content(entry)
        return [] if is_binary(path, content) else split_lines(content)

    def added(self, file: FileChange) -> dict[int, str]:
        """Return the added lines, by their line numbers in the new file."""
        lines = self.lines(file.path, file.new)
        return {at + 1: lines[at] for edit in self.edits(file) for at in edit.new}

    def removed(self, file: FileChange) -> dict[int, str]:
        """Return the removed lines, by their line numbers in the old file."""
        lines = self.lines(file.path, file.old)
        return {at + 1: lines[at] for edit in self.edits(file) for at in edit.old}

    @cached_property
    def _edits(self) -> dict[tuple[str, str], list[Edit]]:
        return _parse_edits(self.patch(context=0))

    @cached_property
    def _edits_ignoring_space(self) -> dict[tuple[str, str], list[Edit]]:
        return _parse_edits(self.patch(context=0, flags=["--ignore-all-space"]))


def _parse_edits(patch: bytes) -> dict[tuple[str, str], list[Edit]]:
    """Return each file's edits, keyed by its old and new blob ids so that no name is parsed."""
    found: dict[tuple[str, str], list[Edit]] = {}
    edits: list[Edit] = []
    for header in _HEADERS.finditer(patch):
        if header[1]:
            edits = found[header[1].decode(), header[2].decode()] = []
        else:
            edits.append(Edit(_hunk_range(header[3], header[4]), _hunk_range(header[5], header[6])))
    return found


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def is_binary(path: str, content: bytes) -> bool:
    """Apply git's test for a binary file, except that source code never counts as binary.

    Otherwise a NUL in a comment would hide a program from review.
    """
    return b"\0" in content[:8000] and not is_source(path)


def split_lines(content: bytes) -> list[str]:
    """Split content into lines as git does, at line feeds only."""
    return decode(content).removesuffix("\n").split("\n") if content else []


def _hunk_range(start: bytes, length: bytes | None) -> range:
    count = 1 if length is None else int(length)
    # A hunk header counts from 1, but for an empty range it gives the line before.
    first = int(start) - 1 if count else int(start)
    return range(first, first + count)
