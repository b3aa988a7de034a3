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
    _shown: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set), init=False)
    _whole: set[str] = field(default_factory=set, init=False)

    def text(self, commit: str, path: str) -> str:
        entry = self.change.clone.files(commit).get(path)
        if entry is None:
            raise Problem(f"There is no file {path}.")
        if entry.size > limits.SOURCE_FILE_BYTES:
            raise Problem(f"{path} is larger than {limits.SOURCE_FILE_BYTES // limits.MB} MB.")
        return decode(self.change.clone.content(entry))

    def opening(self) -> str:
        """The diffs that fit in the task. Each file's is there whole, or not at all."""
        files, whole = self.change.files, decode(self.change.patch())
        if len(whole) <= limits.JUDGE_DIFF_CHARS and "\nBinary files " not in whole:
            self._whole = {file.path for file in files}
            return whole
        shown = ""
        for file in sorted(files, key=_may_go_unread)[: limits.JUDGE_OPENING_FILES]:
            if len(shown) + len(patch := self._patch(file)) <= limits.JUDGE_DIFF_CHARS:
                shown += patch
                self._whole.add(file.path)
        return shown

    def overview(self) -> str:
        names = list(self.change.clone.files(self.change.head))
        return f"# The repository's files\n\n{listed(names, 200) or 'It has none yet.'}"

    def has_seen(self, file: FileChange) -> bool:
        return file.path in self._whole

    def page_of(self, file: FileChange, first_line: int) -> str:
        patch = self._patch(file)
        text, numbers = page(patch, first_line)
        self._shown[file.path].update(numbers)
        if len(self._shown[file.path]) >= patch.count("\n"):
            self._whole.add(file.path)
        return text

    def unread(self) -> list[FileChange]:
        return [f for f in self.change.files if not (self.has_seen(f) or _may_go_unread(f))]

    def _patch(self, file: FileChange) -> str:
        # Broken up, since a line that is longer than one answer could never be read whole.
        return "\n".join(
            line[at : at + _LINE_CHARS]
            for line in decode(self.change.patch_of(file)).split("\n")
            for at in range(0, len(line) or 1, _LINE_CHARS)
        )


def _may_go_unread(file: FileChange) -> bool:
    """The list of files says enough of one that is gone or only renamed, and of a lock file."""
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
        return context.page_of(file, self.first_line)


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


# For a commit with no change to speak of.
FILE_TOOLS: list[type[Tool[Reading]]] = [Read, ListFiles, Search]
TOOLS: list[type[Tool[Reading]]] = [*FILE_TOOLS, Diff]
