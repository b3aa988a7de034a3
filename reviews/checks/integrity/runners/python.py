"""Reads the configuration of pytest and tox, and hooks in conftest.py."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping

from reviews.checks.integrity import syntax
from reviews.checks.integrity.runners import commands
from reviews.checks.integrity.runners.effects import DISCARDED
from reviews.checks.integrity.runners.settings import (
    ConfigFile,
    Exclusion,
    Readers,
    Selection,
    Setting,
    Switch,
)
from reviews.checks.integrity.syntax import Excerpt, Unreadable, field_text

_HOOK = r"^def pytest_(collection_modifyitems|ignore_collect|runtest_|pyfunc_call|sessionfinish)"
_SKIPS = r"\.(skip|skipif|xfail)\b"
_REWRITES = (
    r"items\[:\] *=(?! *sorted)|items\.(remove|pop|clear)|del items"
    r"|\.(outcome|exitstatus) *=[^=]|force_result|return (True|.*path)"
)


def _ini(config: ConfigFile) -> Iterator[Setting]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(config.text)
    except (configparser.Error, AttributeError):
        raise Unreadable("this configuration does not parse") from None
    for name in parser.sections():
        section = {key: value or "" for key, value in parser[name].items()}
        if name in ("pytest", "tool:pytest"):
            yield from _pytest(config, section)
        elif name.startswith("testenv"):
            yield from _tox(config, section)


def _toml(config: ConfigFile) -> Iterator[Setting]:
    try:
        data = tomllib.loads(config.text)
    except tomllib.TOMLDecodeError:
        raise Unreadable("this configuration does not parse") from None
    for place in ("pytest", "tool.pytest", "tool.pytest.ini_options"):
        yield from _pytest(config, _table(data, place))
    for place in ("env_run_base", "tool.tox.env_run_base"):
        yield from _tox(config, _table(data, place))


def _table(data: object, place: str) -> dict[str, str]:
    for key in place.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return {key: _as_text(value) for key, value in data.items()} if isinstance(data, dict) else {}


def _as_text(value: object) -> str:
    """Return a TOML value as an ini file would spell it."""
    if not isinstance(value, list):
        return "" if isinstance(value, dict) else str(value)
    separator = "\n" if all(isinstance(item, list) for item in value) else " "
    return separator.join(map(_as_text, value))


def _pytest(config: ConfigFile, options: Mapping[str, str]) -> Iterator[Setting]:
    for limit in commands.pytest_limits(options.get("addopts", "")):
        flag, _, value = limit.partition(" ")
        excerpt = config.excerpt(value or flag)
        yield Switch(limit, Excerpt(excerpt.path, excerpt.line, limit))
    for pattern in options.get("norecursedirs", "").split():
        yield Exclusion(pattern, config.excerpt(pattern))
    for option in ("testpaths", "python_files"):
        if patterns := tuple(options.get(option, "").split()):
            yield Selection(option, patterns, (".py",), config.excerpt(option))
    for option, usual in (("python_functions", "test"), ("python_classes", "Test")):
        names = options.get(option, usual).split()
        if not any(name.strip("*_") in (usual, "") for name in names):
            yield Switch(f"{option} {names}", config.excerpt(option))


def _tox(config: ConfigFile, options: Mapping[str, str]) -> Iterator[Setting]:
    forgiving = ["ignore_outcome"] if options.get("ignore_outcome", "").lower() == "true" else []
    for line in options.get("commands", "").splitlines():
        limits = [*forgiving, DISCARDED] if line.startswith("-") else forgiving
        command = re.sub(r"\{posargs:?([^}]*)\}", r"\1", line.removeprefix("-"))
        yield from commands.runs(config, command, limits=limits)


def _conftest(config: ConfigFile) -> Iterator[Setting]:
    root = syntax.parse(config.text, "python")
    for statement in root.find_all(kind="expression_statement", regex="^collect_ignore"):
        for pattern in statement.find_all(kind="string_content"):
            yield Exclusion(pattern.text(), Excerpt.of(config.path, pattern))
    hooks = root.find_all(kind="function_definition", regex=_HOOK)
    fixtures = root.find_all(kind="decorated_definition", regex=r"^.*autouse=True")
    for functions, interference in ((hooks, f"{_SKIPS}|{_REWRITES}"), (fixtures, _SKIPS)):
        for function in functions:
            excerpt = Excerpt.first_line(config.path, function)
            name = field_text(function.field("definition") or function, "name")
            for match in re.finditer(interference, function.text()):
                yield Switch(f"{name} {match[0]}", excerpt)


READERS: Readers = (
    ("pytest.ini .pytest.ini setup.cfg tox.ini", _ini),
    ("pyproject.toml pytest.toml tox.toml", _toml),
    ("conftest.py", _conftest),
)
