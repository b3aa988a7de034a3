"""Read-only tools over a change. They read git objects, so there is nothing they could alter."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic import Field

from reviews import limits
from reviews.agents.tools import Tool, page
from reviews.errors import Problem
from reviews.formats.paths import is_lock, matcher
from reviews.git.change import Change, FileChange
from reviews.git.process import decode
from reviews.values import listed, storable

_LINE_CHARS = 4_000


@dataclass
class Reading:
    """A change, and how much of its diff a model has been shown."""

    change: Change
    _shown_lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set), init=False)
    _fully_shown: set[str] = field(default_factory=set, init=False)

    def text(self, commit: str, path: str) -> str:
        entry = self.change.clone.files(commit).get(path)
        if entry is None:
            raise Problem(f"There is no file {path}.")
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Problem(f"{path} is larger than {limits.SOURCE_FILE_BYTES // limits.MB} MB.")
        return decode(self.change.clone.content(entry))

    def initial_diff(self) -> str:
        """Return as much of the diff as fits in the task. No file's diff is cut short."""
        files, whole = self.change.files, decode(self.change.patch())
        if len(whole) <= limits.JUDGE_DIFF_CHARS and "\nBinary files " not in whole:
            self._fully_shown = {file.path for file in files}
            return whole
        shown = ""
        for file in sorted(files, key=_may_go_unread)[: limits.JUDGE_OPENING_FILES]:
            if len(shown) + len(patch := self._patch(file)) <= limits.JUDGE_DIFF_CHARS:
                shown += patch
                self._fully_shown.add(file.path)
        return shown

    def file_listing(self) -> str:
        names = list(self.change.clone.files(self.change.head))
        return f"# The repository's files\n\n{listed(names, 200) or 'It has none yet.'}"

    def has_seen(self, file: FileChange) -> bool:
        return file.path in self._fully_shown

    def diff_page(self, file: FileChange, first_line: int) -> str:
        """Return one page of a file's diff, and record that the model has seen those lines."""
        patch = self._patch(file)
        text, numbers = page(patch, first_line)
        self._shown_lines[file.path].update(numbers)
        if len(self._shown_lines[file.path]) >= patch.count("\n"):
            self._fully_shown.add(file.path)
        return text

    def unread(self) -> list[FileChange]:
        """Return the files whose diffs the model should have read in full, but has not."""
        return [f for f in self.change.files if not (self.has_seen(f) or _may_go_unread(f))]

    def _patch(self, file: FileChange) -> str:
        # Split long lines, since one that is longer than an answer could never be read in full.
        return "\n".join(
            line[at : at + _LINE_CHARS]
            for line in decode(self.change.patch_of(file)).split("\n")
            for at in range(0, len(line) or 1, _LINE_CHARS)
        )


def _may_go_unread(file: FileChange) -> bool:
    """Whether the judge may skip a file's diff: it was deleted, only renamed, or a lock file."""
    return not file.new or is_lock(file.path) or bool(file.old and file.old.blob == file.new.blob)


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
        return page(context.text(commit, self.path), self.first_line)[0]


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
    """Search the repository's files for an extended regular expression."""

    name: ClassVar[str] = "search"
    pattern: str

    @property
    def subject(self) -> str:
        return self.pattern

    def use(self, context: Reading) -> str:
        head, pattern = context.change.head, storable(self.pattern)
        found = context.change.clone.git("grep", "-nIE", "-e", pattern, head, "--", check=False)
        if found.status > 1:
            raise Problem(found.error)
        return found.text.replace(f"{head}:", "") or "Nothing matches."


# The tools for reading a commit when there is no diff to look at.
FILE_TOOLS: list[type[Tool[Reading]]] = [Read, ListFiles, Search]
TOOLS: list[type[Tool[Reading]]] = [*FILE_TOOLS, Diff]
