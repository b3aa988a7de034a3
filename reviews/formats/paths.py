"""What a path says about its file."""

from collections.abc import Callable, Iterable
from functools import cache

from pathspec import GitIgnoreSpec


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Globs work as in .gitignore, and may be typed with a leading ./ or with backslashes."""
    lines = (glob.strip().replace("\\", "/") for glob in globs)
    spec = GitIgnoreSpec.from_lines(line[1:] if line.startswith("./") else line for line in lines)
    return spec.match_file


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
