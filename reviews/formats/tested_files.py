"""Tells from their names which source file a test file is about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# Suffixes whose files can test each other. Any other suffix is a language of its own.
_LANGUAGES = {
    **dict.fromkeys(["jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"], "js"),
    "kt": "java",
}
_TEST_WORDS = re.compile(
    r"^test[_-]|^Test(?=[A-Z])|[._-](?:tests?|spec|cy)$|(?<=.)(?:(?:Unit|Integration)?Tests?|IT)$"
)
# A file with one of these names goes by the name of its folder.
_NAMED_BY_FOLDER = {"__init__", "index", "mod", "test", "tests"}
# Folders that only say whether they hold tests, such as tests/ and the end of Shop.Tests/.
_LAYOUT_FOLDER = re.compile(r"^(?:src|lib|main|tests?|specs?|__tests__)$|\.\w*tests?$")
_MOST_COMPARED = 20


class _Subject(NamedTuple):
    """What a file is about. A test and its source have the same language and name."""

    language: str
    name: str
    folders: tuple[str, ...]


def sources_of(tests: Iterable[str], sources: Iterable[str]) -> dict[str, str]:
    """Return the source of each test that has one. Folders decide between files of one name."""
    by_subject = {_subject(path, is_test=False): path for path in sources}
    namesakes = defaultdict(list)
    for subject in by_subject:
        namesakes[subject.language, subject.name].append(subject)
    found = {}
    for path in tests:
        wanted = _subject(path, is_test=True)
        if wanted in by_subject:
            found[path] = by_subject[wanted]
        elif 0 < len(alike := namesakes[wanted.language, wanted.name]) <= _MOST_COMPARED:
            shared = {each: len({*each.folders} & {*wanted.folders}) for each in alike}
            found[path] = by_subject[max(alike, key=shared.__getitem__)]
    return found


def _subject(path: str, is_test: bool) -> _Subject:
    *parents, file_name = path.split("/")
    stem, _, suffix = file_name.rpartition(".")
    name = _TEST_WORDS.sub("", stem, count=1) if is_test else stem
    folders = list(filter(None, (_LAYOUT_FOLDER.sub("", each.lower()) for each in parents)))
    if name in _NAMED_BY_FOLDER and folders:
        name = folders.pop()
    plain_name = re.sub(r"[_-]", "", name.lower()) or file_name
    return _Subject(_LANGUAGES.get(suffix, suffix), plain_name, tuple(folders))
