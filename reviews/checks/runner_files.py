"""Finds the changed files that decide what the tests do, as opposed to the code under test."""

import json
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from reviews import limits
from reviews.checks.expectations import golden_files
from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import Entry
from reviews.workspace.checkout import Overlay

_RUNNER_SETTINGS = """
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py
    {jest,vitest,playwright,cypress,ava}.{config,setup,workspace}.* setupTests.* karma.conf.*
    .mocharc* .taprc *.runsettings xunit.runner.json junit-platform.properties nextest.toml
    phpunit.xml* .rspec
"""
# Python would import these files instead of the test runner, or before it.
_SHADOWING_FILES = "/pytest.py /pytest/ /unittest.py /unittest/ {site,user}customize.py"
_is_runner_setting = paths.matcher(f"{_RUNNER_SETTINGS} {_SHADOWING_FILES}".split())
_is_script = re.compile(
    r"(?i)\.(ba)?sh$|(^|[\W_])((run)?tests?|spec|check|e2e|verify)($|[\W_])"
).search
_PACKAGE_KEYS = ("jest", "mocha", "ava", "vitest", "tap")
# At the top level of a test file, these statements can patch other modules for the whole run.
_PATCHES = re.compile(
    r"\w+(\.\w+)+ *=[^=]|setattr\(|sys\.modules|[\w.]*patch.*\.start\(\)|.*scope=.session"
)


def runner_files(change: Change, command: str) -> set[str]:
    """Return the changed paths that configure the test runner, or are scripts of the command."""
    words = _words(change, command)
    found = set()
    for file in change.files:
        old, new = (_test_section(change, file.path, side, words) for side in (file.old, file.new))
        found |= {
            path
            for path in file.paths
            if _is_runner_setting(path)
            or old != new
            or (paths.is_test(path) and _patches_on_loading(change, file))
            or (path in words and _is_script(path))
            or (path == "Makefile" and "make" in words)
        }
    return found


def is_runner_setting(path: str) -> bool:
    return _is_runner_setting(path)


def changed_tests(change: Change, plan_path: str) -> set[str]:
    """Return the changed paths that are tests, snapshots or existing test data."""
    from reviews.checks.integrity.snapshots import is_snapshot  # Late: it loads a parser.

    changed = (path for file in change.files for path in file.paths)
    tests = {path for path in changed if paths.is_test(path) or is_snapshot(path)}
    return (tests - {plan_path}) | golden_files(change, plan_path)


def overlay_from(change: Change, commit: str, names: Iterable[str]) -> Overlay:
    """Return an overlay that sets the named files to what the commit has, or removes them."""
    files = change.clone.files(commit)
    return {name: files.get(name) for name in names}


def _patches_on_loading(change: Change, file: FileChange) -> bool:
    is_new = file.old is None and file.size < limits.SOURCE_FILE_BYTES
    return is_new and any(_PATCHES.match(line[:200]) for line in change.lines(file.path, file.new))


def _words(change: Change, command: str) -> set[str]:
    """Return the words of the command, and of the base's package scripts that it calls."""
    words: set[str] = set()
    entry = change.clone.files(change.base).get("package.json")
    while more := {word.removeprefix("./") for word in re.findall(r"[\w./:-]+", command)} - words:
        words |= more
        if words & {"npm", "pnpm", "yarn", "bun"}:
            command = " ".join(
                map(str, _test_section(change, "package.json", entry, words).values())
            )
    return words


def _test_section(
    change: Change, path: str, entry: Entry | None, words: set[str]
) -> dict[str, Any]:
    """Return a manifest's test settings, without its dependencies, which count as code."""
    name = PurePosixPath(path).name
    if entry is None or name not in ("package.json", "pyproject.toml", "setup.cfg"):
        return {}
    text = change.clone.content(entry).decode("utf-8-sig", errors="replace")
    with suppress(ValueError, AttributeError):  # The runner itself will report a broken manifest.
        if name == "pyproject.toml":
            return dict(tomllib.loads(text).get("tool", {}).get("pytest", {}))
        if name == "setup.cfg":
            return dict(re.findall(r"(?ms)^\[(tool:pytest)\](.*?)(?=^\[|\Z)", text))
        package = json.loads(text)
        scripts = {
            key: script
            for key, script in package.get("scripts", {}).items()
            if {key, re.sub("^(pre|post)", "", key)} & words
        }
        return scripts | {key: package[key] for key in _PACKAGE_KEYS if key in package}
    return {}
