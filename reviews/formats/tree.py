"""The files of a repository, as the code that proposes commands sees them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatch


@dataclass(frozen=True)
class Tree:
    paths: Collection[str]
    # Returns the text of a file, or "" if it is missing.
    text: Callable[[str], str]

    def named(self, *globs: str) -> list[str]:
        return [
            path
            for glob in globs
            for path in self.paths
            if path.count("/") == glob.count("/") and fnmatch(path, glob)
        ]
