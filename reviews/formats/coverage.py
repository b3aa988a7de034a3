"""Coverage reports: Cobertura XML and LCOV."""

import codecs
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from reviews.errors import Problem
from reviews.formats.packages import Documents, Packages, with_places
from reviews.formats.paths import Finder
from reviews.formats.xml import parse_xml
from reviews.values import Covered

# One line in a report: the paths that its file may have, its number, and whether it ran.
_Hit = tuple[tuple[str, ...], int, bool]


def parse_coverage(documents: Documents, paths: Collection[str]) -> dict[str, Covered]:
    """Return coverage by path. Files that are not in the repository are left out.

    A relative path is looked for first in the package that the report's own path names.
    """
    packages = Packages(paths)
    find = cache(_PackageFinder(paths).find)
    files: dict[str, dict[int, bool]] = defaultdict(dict)
    try:
        for place, document in with_places(documents):
            package = packages.of(place)
            for names, line, ran in _hits(document):
                if path := next(filter(None, (find(package, name) for name in names)), ""):
                    files[path][line] = ran or files[path].get(line, False)
    except (ValueError, KeyError):
        raise Problem("It has a line without a number or a count.") from None
    if not files:
        raise Problem("It names no file of the repository. Cobertura XML and LCOV can be read.")
    return {
        path: Covered(
            tuple(line for line, ran in sorted(lines.items()) if ran),
            tuple(line for line, ran in sorted(lines.items()) if not ran),
        )
        for path, lines in files.items()
    }


class _PackageFinder:
    """Finds the file that a report means, given the folder of the package that wrote it."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths, self._anywhere = paths, Finder(paths)
        self._within: dict[str, Finder] = {}

    def find(self, package: str, written: str) -> str:
        name = posixpath.normpath(written.replace("\\", "/"))
        if not package or posixpath.isabs(name):
            return self._anywhere.find(name)
        for path in (posixpath.normpath(f"{package}/{name}"), name):
            if path in self._paths:
                return path
        prefix = f"{package}/"
        if package not in self._within:
            own = (path.removeprefix(prefix) for path in self._paths if path.startswith(prefix))
            self._within[package] = Finder(own)
        found = self._within[package].find(name)
        return prefix + found if found else self._anywhere.find(name)


def _hits(document: bytes) -> Iterator[_Hit]:
    is_xml = document.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    return _cobertura(document) if is_xml else _lcov(document)


def _cobertura(document: bytes) -> Iterator[_Hit]:
    root = parse_xml(document)
    sources = [(source.text or "").strip() for source in root.iterfind("sources/source")]
    for file in root.iterfind(".//class[@filename]"):
        name = file.attrib["filename"]
        names = (*(posixpath.join(source, name) for source in sources), name)
        for line in file.iterfind("lines/line"):
            yield names, int(line.attrib["number"]), float(line.attrib["hits"]) > 0


def _lcov(document: bytes) -> Iterator[_Hit]:
    name = ""
    for record in document.decode("utf-8-sig", errors="replace").splitlines():
        key, _, value = record.strip().partition(":")
        if key.upper() == "SF":
            name = value.strip()
        elif key.upper() == "DA":
            line, count, *_checksum = value.split(",")
            yield (name,), int(line), float(count) > 0
