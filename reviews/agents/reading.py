"""Read-only tools over a change. They read git objects, so there is nothing they could alter."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic import Field

from reviews import limits
from reviews.agents.tools import Tool, page
from reviews.errors import Problem
from reviews.formats import lock_summary
from reviews.formats.paths import is_generated, is_lock, is_test, matcher
from reviews.git.change import Change, FileChange, is_source
from reviews.git.process import decode
from reviews.text import listed, storable

_LINE_CHARS = 4_000
# A generated file's diff is shown like any other if it is no longer than this.
_SHORT_PATCH_CHARS = 2_000
# The opening diff is complete once this many files have not fitted into it.
_MISSES = 50
_HIT_CHARS = 300
# The line of a patch that names the two blobs, which tells a model nothing.
_INDEX_LINE = re.compile(r"(?<=\n)index \w+\.\.\w+.*\n")


@dataclass
class Reading:
    """A change, and how much of its diff a model has been shown."""

    change: Change
    # The longest that a tool's answer may be.
    answer_chars: int
    _shown_lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set), init=False)
    _fully_shown: set[str] = field(default_factory=set, init=False)

    def text(self, commit: str, path: str) -> str:
        entry = self.change.clone.files(commit).get(path)
        if entry is None:
            raise Problem(f"There is no file {path}.")
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Problem(f"{path} is larger than {limits.SOURCE_FILE_BYTES // limits.MB} MB.")
        return decode(self.change.clone.content(entry))

    def initial_diff(self, context_chars: int) -> str:
        """Return as much of the diff as suits a context of this size, with the source first.

        No file's diff is cut short. That of a lock file or a generated one is summarised.
        """
        parts, misses = [], 0
        room = min(limits.JUDGE_DIFF_CHARS, context_chars // 3)
        for file in sorted(self.change.files, key=_reading_order):
            patch = self._patch(file)
            is_short = len(patch) <= _SHORT_PATCH_CHARS and not is_lock(file.path)
            is_whole = is_short or not is_generated(file.path)
            text = patch if is_whole else self._summary(file)
            if len(text) <= room:
                parts.append(text)
                room -= len(text)
                self._fully_shown.update([file.path] if is_whole else [])
            elif (misses := misses + 1) == _MISSES:
                break
        return "".join(parts)

    def file_listing(self) -> str:
        names = sorted(self.change.clone.files(self.change.head), key=is_generated)
        return f"# The repository's files\n\n{listed(names, 200) or 'It has none yet.'}"

    def diff_page(self, file: FileChange, first_line: int) -> str:
        """Return one page of a file's diff, and record that the model has seen those lines."""
        patch = self._patch(file)
        text, numbers = page(patch, first_line, self.answer_chars)
        self._shown_lines[file.path].update(numbers)
        if len(self._shown_lines[file.path]) >= patch.count("\n"):
            self._fully_shown.add(file.path)
        return text

    def unseen(self) -> list[FileChange]:
        """Return the files whose diffs the model has not been shown in full."""
        return [file for file in self.change.files if file.path not in self._fully_shown]

    def unread(self) -> list[FileChange]:
        """Return the files whose diffs the model should have read in full, but has not."""
        return [file for file in self.unseen() if not _may_go_unread(file)]

    def _patch(self, file: FileChange) -> str:
        # Split long lines, since one that is longer than an answer could never be read in full.
        width = min(_LINE_CHARS, self.answer_chars // 2)
        patch = _INDEX_LINE.sub("", decode(self.change.patch_of(file)), count=1)
        return "\n".join(
            line[at : at + width]
            for line in patch.split("\n")
            for at in range(0, len(line) or 1, width)
        )

    def _summary(self, file: FileChange) -> str:
        change, kind = self.change, "lock file" if is_lock(file.path) else "generated file"
        counts = f"{len(change.added(file)):,} lines added, {len(change.removed(file)):,} removed"
        lines = [f"Summary of the {kind} {file.path} ({file.action}): {counts}."]
        if is_lock(file.path) and file.size <= limits.DIFF_FILE_BYTES:
            before, after = (decode(change.clone.content(side)) for side in (file.old, file.new))
            lines.append(lock_summary.summarise(file.path, before, after))
        return "\n".join(filter(None, lines)) + "\n"


def _reading_order(file: FileChange) -> tuple[bool, bool, bool]:
    """Sort source first, then tests, then other files, and last those that may go unread."""
    is_a_test = is_test(file.path)
    return _may_go_unread(file), not (is_source(file.path) or is_a_test), is_a_test


def _may_go_unread(file: FileChange) -> bool:
    """Whether the judge may skip a file's diff: it was deleted, only renamed, or generated."""
    is_same = bool(file.old and file.new and file.old.blob == file.new.blob)
    return not file.new or is_generated(file.path) or is_same


class _AtPath(Tool[Reading]):
    path: str

    @property
    def subject(self) -> str:
        return self.path


class Read(_AtPath):
    """Read a file, with line numbers."""

    name: ClassVar[str] = "read"
    first_line: int = 1
    side: Literal["candidate", "base"] = Field("candidate", description="base: before the change")

    def use(self, context: Reading) -> str:
        commit = context.change.base if self.side == "base" else context.change.head
        return page(context.text(commit, self.path), self.first_line, context.answer_chars)[0]


class Diff(_AtPath):
    """Read the diff of one changed file."""

    name: ClassVar[str] = "diff"
    first_line: int = Field(1, description="A line of the diff, to go on with a long one")

    def use(self, context: Reading) -> str:
        file = next((file for file in context.change.files if file.path == self.path), None)
        if file is None:
            raise Problem(f"{self.path} is not among the changed files.")
        return context.diff_page(file, self.first_line)


class ListFiles(Tool[Reading]):
    """List the repository's files that match a glob, as in .gitignore."""

    name: ClassVar[str] = "list"
    glob: str = "*"

    @property
    def subject(self) -> str:
        return self.glob

    def use(self, context: Reading) -> str:
        paths = context.change.clone.files(context.change.head)
        return "\n".join(filter(matcher([self.glob]), paths)) or "No file matches."


class Search(Tool[Reading]):
    """Search the repository's files for an extended regular expression. Lock files and
    generated ones are searched only if a glob is given."""

    name: ClassVar[str] = "search"
    pattern: str
    glob: str = Field("*", description="Of the files to search, as in .gitignore")

    @property
    def subject(self) -> str:
        return self.pattern

    def use(self, context: Reading) -> str:
        head, pattern = context.change.head, storable(self.pattern)
        found = context.change.clone.git("grep", "-znIE", "-e", pattern, head, "--", check=False)
        if found.status > 1:
            raise Problem(found.error)
        hits = [line.split("\0", 2) for line in found.text.split("\n") if line.count("\0") > 1]
        is_wanted, lines = matcher([self.glob]), []
        for name, number, text in hits:
            path = name.removeprefix(f"{head}:")
            if is_wanted(path) and not (self.glob == "*" and is_generated(path)):
                lines.append(f"{path}:{number}:{text[:_HIT_CHARS]}")
        return "\n".join(lines) or "Nothing matches."


# The tools for reading a commit when there is no diff to look at.
FILE_TOOLS: list[type[Tool[Reading]]] = [Read, ListFiles, Search]
TOOLS: list[type[Tool[Reading]]] = [*FILE_TOOLS, Diff]
