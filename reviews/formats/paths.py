"""What a path says about its file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from pathspec import GitIgnoreSpec

from reviews.errors import Problem

# Each pair of braces multiplies them.
_MOST_READINGS = 256
# Separators count only outside double quotes and braces.
_ITEM = re.compile(r'(?:"[^"\n]*"|\{[^{}\n]*\}|[^,\n])+')
_WORD = re.compile(r'(?:"[^"\n]*"|\{[^{}\n]*\}|[^\s,;`])+')
_ELSEWHERE = re.compile(r"(^|/)(site-packages|node_modules)/")


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Globs work as in .gitignore, and may be typed with a leading ./, backslashes or {a,b}."""
    return GitIgnoreSpec.from_lines(filter(_is_glob, expand_globs(globs))).match_file


def expand_globs(globs: Iterable[str]) -> Iterator[str]:
    """Yield each plain pattern that the typed ones may stand for.

    A space may separate two patterns or belong to a name, so `a b` stands for `a b`, `a` and `b`.
    In double quotes it stands for the name alone.
    """
    for glob in globs:
        whole = glob.strip()
        words = [] if whole.startswith("#") else _WORD.findall(whole)
        for typed in dict.fromkeys([whole, *words]):
            pattern = typed.replace('"', "").replace("\\", "/")
            anchored = pattern[1:] if pattern.startswith("./") else pattern
            yield from islice(_readings(anchored), _MOST_READINGS)


def _readings(glob: str) -> Iterator[str]:
    if choices := re.search(r"\{([^{}]*,[^{}]*)\}", glob):
        for choice in choices[1].split(","):
            yield from _readings(glob[: choices.start()] + choice.strip() + glob[choices.end() :])
        return
    if "[[" not in glob:
        yield glob
    if "[" in glob:  # Web frameworks put brackets in names: app/[id]/page.tsx.
        yield glob.replace("[", "\\[")


def _is_glob(text: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([text])
    except (ValueError, re.error):
        return False
    return True


class Finder:
    """Finds the file that a tool means, whatever folder it wrote the path from."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[posixpath.basename(path)].append(path)

    def find(self, written: str) -> str:
        """Nothing if there is none, or several."""
        name = posixpath.normpath(written.replace("\\", "/"))
        alike = self._by_name.get(posixpath.basename(name), [])
        if not _ELSEWHERE.search(name) and (ends := [p for p in alike if _ends(name, p)]):
            return max(ends, key=len)
        within = [path for path in alike if _ends(path, name)]
        return within[0] if len(within) == 1 else ""


def _ends(path: str, tail: str) -> bool:
    return path == tail or path.endswith(f"/{tail}")


@cache
def _known(globs: str) -> Callable[[str], bool]:
    return matcher(globs.split())


_TESTS = """
    test/ tests/ Tests/ __tests__/ spec/ specs/ e2e/ __snapshots__/ testdata/ *.Tests/ *.Test/
    test_*.py tests.py conftest.py *_test.* *_spec.* *.test.* *.spec.* *.cy.*
    test.js test.mjs test.ts tests.rs *.Specs/ *.UnitTests/ *.IntegrationTests/
    *Test.java *Tests.java *IT.java *Test.kt *Test.cs *Tests.cs *Test.php *Tests.swift
"""
_MANIFESTS = """
    pyproject.toml setup.py setup.cfg requirements*.txt **/requirements/*.txt Pipfile
    package.json pnpm-workspace.yaml go.mod Cargo.toml Gemfile composer.json
    pom.xml build.gradle build.gradle.kts *.csproj *.fsproj *.sln Directory.Packages.props
"""
_LOCKS = """
    *.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum
    packages.lock.json pylock.toml gradle.lockfile
"""
_GENERATED = """
    *.min.js *.min.css *.map *.pb.go *_pb2.py *_pb2.pyi *_pb2_grpc.py *.generated.* *.g.cs
    *.Designer.cs *.gen.go *.gen.ts __generated__/ generated/ node_modules/ vendor/ dist/
"""


def is_test(path: str) -> bool:
    return _known(_TESTS)(path)


def is_manifest(path: str) -> bool:
    return _known(_MANIFESTS)(path)


def is_lock(path: str) -> bool:
    return _known(_LOCKS)(path)


def is_generated(path: str) -> bool:
    """Written by a tool or by someone else, and so not read line by line. Lock files are."""
    return _known(_GENERATED)(path) or is_lock(path)


def split_globs(text: str) -> tuple[str, ...]:
    """One a line, or separated by commas. Those inside {a,b} or quotes belong to the glob."""
    parts = _ITEM.findall(text)
    return tuple(filter(None, (part.strip().strip("`") for part in parts)))


def folder_from(typed: str) -> str:
    """Return a folder within a repository as git names it, or "" for the top."""
    folder = posixpath.normpath(typed.strip().replace("\\", "/").strip("/") or ".")
    if folder.split("/")[0] == "..":
        raise Problem(f"“{typed}” is not a folder inside the repository.")
    return "" if folder == "." else folder


def is_within(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
