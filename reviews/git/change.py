"""What differs between two commits."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from reviews.git.clone import Clone, Entry
from reviews.git.process import decode


class Action(StrEnum):
    ADDED = "added"
    DELETED = "deleted"
    MODIFIED = "modified"
    RENAMED = "renamed"


_ACTIONS = {"A": Action.ADDED, "D": Action.DELETED, "R": Action.RENAMED}


@dataclass(frozen=True)
class FileChange:
    """One changed file. The two paths differ only for a rename; a missing side is None."""

    action: Action
    old_path: str
    path: str
    old: Entry | None
    new: Entry | None

    @property
    def size(self) -> int:
        return max(side.size for side in (self.old, self.new) if side)


@dataclass(frozen=True)
class Change:
    """base..head in a clone. Both are full commit ids."""

    clone: Clone
    base: str
    head: str

    @cached_property
    def files(self) -> tuple[FileChange, ...]:
        before, after = self.clone.files(self.base), self.clone.files(self.head)
        listing = self.clone.git(
            "diff-tree", "-r", "-M", "-z", "--name-status", self.base, self.head
        )
        records = map(decode, listing.records)
        found = []
        for letter in records:
            action = _ACTIONS.get(letter[0], Action.MODIFIED)
            old_path = next(records)
            path = next(records) if action is Action.RENAMED else old_path
            found.append(FileChange(action, old_path, path, before.get(old_path), after.get(path)))
        return tuple(found)

    def patch(self, *paths: str, context: int = 3) -> bytes:
        return self.clone.git(
            "diff-tree", "-r", "-M", "-p", "--full-index", f"-U{context}",
            self.base, self.head, "--", *paths,
            env={"GIT_LITERAL_PATHSPECS": "1"},
        ).data  # fmt: skip
