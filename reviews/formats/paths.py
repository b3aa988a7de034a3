"""What a path says about its file."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from pathspec import GitIgnoreSpec

# Each pair of braces multiplies them.
_MOST_READINGS = 256


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Globs work as in .gitignore, and may be typed with a leading ./, backslashes or {a,b}."""
    lines = (glob.strip().replace("\\", "/") for glob in globs)
    anchored = (line[1:] if line.startswith("./") else line for line in lines)
    readings = (reading for line in anchored for reading in islice(_readings(line), _MOST_READINGS))
    return GitIgnoreSpec.from_lines(filter(_is_glob, readings)).match_file


def _readings(glob: str) -> Iterator[str]:
    if choices := re.search(r"\{([^{}]*,[^{}]*)\}", glob):
        for choice in choices[1].split(","):
            yield from _readings(glob[: choices.start()] + choice + glob[choices.end() :])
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


@cache
def _known(globs: str) -> Callable[[str], bool]:
    return matcher(globs.split())


_TESTS = """
    test/ tests/ Tests/ __tests__/ spec/ specs/ e2e/ __snapshots__/ testdata/ *.Tests/ *.Test/
    test_*.py tests.py conftest.py *_test.* *_spec.* *.test.* *.spec.* *.cy.*
    test.js test.mjs test.ts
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


def is_test(path: str) -> bool:
    return _known(_TESTS)(path)


def is_manifest(path: str) -> bool:
    return _known(_MANIFESTS)(path)


def is_lock(path: str) -> bool:
    return _known(_LOCKS)(path)
