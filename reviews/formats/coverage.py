"""Coverage reports: Cobertura XML and LCOV."""

import codecs
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from reviews.errors import Problem
from reviews.formats.paths import Finder
from reviews.formats.xml import parse_xml
from reviews.values import Covered

# One line in a report: the paths that its file may have, its number, and whether it ran.
_Hit = tuple[tuple[str, ...], int, bool]


def parse_coverage(documents: Iterable[bytes], paths: Collection[str]) -> dict[str, Covered]:
    """Return coverage by path. Files that are not in the repository are left out."""
    finder = Finder(paths)
    known: dict[tuple[str, ...], str] = {}
    files: dict[str, dict[int, bool]] = defaultdict(dict)
    try:
        for names, line, ran in (hit for document in documents for hit in _hits(document)):
            if names not in known:
                known[names] = next(filter(None, map(finder.find, names)), "")
            if path := known[names]:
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
