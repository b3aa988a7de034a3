"""Tells which package of a repository a report is about, from where the report was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from reviews.formats.paths import is_test

# The reports of one run. A mapping also gives each one's path, which starts with the placeholder.
Documents = Mapping[Path, bytes] | Iterable[bytes]

# The words in a report's path that say what kind of file it is.
_COMMON_WORDS = re.compile(r"reports?|coverage|results?|junit|lcov|cobertura|tests?")
_MOST_FOLDERS = 12


def with_places(documents: Documents) -> list[tuple[Path, bytes]]:
    if isinstance(documents, Mapping):
        return list(documents.items())
    return [(Path(), document) for document in documents]


class Packages:
    """The folders of a repository, by the names under which their reports may be written."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[tuple[str, ...], list[PurePosixPath]] = defaultdict(list)
        for folder in {folder for path in paths for folder in PurePosixPath(path).parents}:
            for start in range(len(folder.parts)):
                self._by_name[_words("/".join(folder.parts[start:]))].append(folder)

    def of(self, place: Path) -> str:
        """Return the folder that a report's path names, or "" if it names none.

        `coverage/packages/a/lcov.info`, `coverage/a/lcov.info` and `coverage-a.info` all name
        `packages/a`. A folder of tests is not a package.
        """
        for name in _names(place):
            folders = self._by_name.get(name, [])
            depth = min((len(folder.parts) for folder in folders), default=0)
            outermost = [str(folder) for folder in folders if len(folder.parts) == depth]
            if len(outermost) == 1 and not is_test(f"{outermost[0]}/file"):
                return outermost[0]
        return ""


def _names(place: Path) -> Iterator[tuple[str, ...]]:
    """Yield the words of each run of the path's parts, the longest run first."""
    parts = [*place.parent.parts[:_MOST_FOLDERS], place.stem]
    for length in range(len(parts), 0, -1):
        for start in range(len(parts) - length + 1):
            words = _words("/".join(parts[start : start + length]))
            if own := tuple(word for word in words if not _COMMON_WORDS.fullmatch(word)):
                yield from (words, own) if length == 1 else (words,)


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name.lower()))
