"""Reads package.json and the configuration of the JavaScript test runners."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from reviews.checks.integrity import syntax
from reviews.checks.integrity.runners import commands
from reviews.checks.integrity.runners.settings import (
    Document,
    Exclusion,
    Readers,
    Script,
    Selection,
    Setting,
    Switch,
)
from reviews.checks.integrity.syntax import Node, Spot, Unreadable, field_text, tokens_of
from reviews.checks.integrity.tokens import is_string

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_SELECTS = re.compile("test(Match|Regex|Dir)|roots|include|spec(Pattern|_files)?|files")
_EXCLUDES = re.compile("(test|module)PathIgnorePatterns|exclude(SpecPattern)?|ignore|testIgnore")
_FILTERS = re.compile(
    "testNamePattern|f?grep|grepInvert|invert|match|passWithNoTests|ignoreSnapshots"
    "|dangerouslyIgnoreUnhandledErrors"
)
# Sections that use the same option names for something else.
_UNRELATED = re.compile(
    r"coverage\w*|optimizeDeps|deps|build|plugins|typecheck|benchmark|webpack|rollup\w*|transform"
)
_CALLS_SCRIPT = re.compile(r"\b(?:npm|yarn|pnpm|bun)(?: run)? ([\w:-]+)( --(?= ))?")


def _package(document: Document) -> Iterator[Setting]:
    scripts = _scripts(document)
    spots = {name: document.spot(f'"{name}": {json.dumps(text)}') for name, text in scripts.items()}
    yield from (Script(name, spot) for name, spot in spots.items())
    for name in filter(re.compile(r"test|e2e").match, scripts):
        command, called = _inlined(scripts[name], scripts)
        callees = tuple(spots[callee] for callee in called)
        for run in commands.runs(document, command, name):
            yield replace(run, spot=spots[name], callees=callees)
    for pair in _pairs(document):
        if _sections(pair)[-1:] in (["jest"], ["ava"], ["mocha"]):
            yield from _option(document, pair)


def _scripts(package: Document) -> dict[str, str]:
    try:
        data = json.loads(package.text)
    except ValueError:
        raise Unreadable("this configuration does not parse") from None
    scripts = data.get("scripts") if isinstance(data, dict) else None
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}


def _inlined(command: str, scripts: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return the command with the scripts that it calls inlined, and the names of those scripts."""
    called = []
    for _ in range(3):
        command = command[:2_000]
        called += [call[1] for call in _CALLS_SCRIPT.finditer(command) if call[1] in scripts]
        command = _CALLS_SCRIPT.sub(lambda call: scripts.get(call[1], call[0]), command)
    return command, called


def _configuration(document: Document) -> Iterator[Setting]:
    is_shared = re.search(r"(^|/)vite\.config", document.path)
    for pair in _pairs(document):
        sections = _sections(pair)
        if not any(map(_UNRELATED.fullmatch, sections)) and (not is_shared or "test" in sections):
            yield from _option(document, pair)


def _pairs(document: Document) -> list[Node]:
    grammar = "json" if document.text.lstrip().startswith("{") else "typescript"
    return syntax.parse(document.text, grammar).find_all(kind="pair")


def _key(pair: Node) -> str:
    return field_text(pair, "key").strip("\"'")


def _sections(pair: Node) -> list[str]:
    """Return the keys that the pair is nested under, innermost first."""
    return [_key(outer) for outer in pair.ancestors() if outer.kind() == "pair"]


def _option(document: Document, pair: Node) -> Iterator[Setting]:
    key, value, spot = _key(pair), tokens_of(pair.field("value")), Spot.of(document.path, pair)
    strings = [token[1:] for token in value if is_string(token)]
    if _FILTERS.fullmatch(key) and value != ("false",):
        yield Switch(f"{key} {value}", spot)
    elif _EXCLUDES.fullmatch(key):
        yield from (Exclusion(pattern, spot) for pattern in strings)
    elif _SELECTS.fullmatch(key) and strings:
        yield from (Exclusion(pattern[1:], spot) for pattern in strings if pattern[:1] == "!")
        yield Selection("files", tuple(p for p in strings if p[:1] != "!"), _SUFFIXES, spot)


def _mocha_yaml(document: Document) -> Iterator[Switch]:
    return document.switches(r"(?m)^(--)?(f?grep|invert|ignore|exclude)\b.*(\n\s+- .*)*")


READERS: Readers = (
    ("package.json", _package),
    (
        "jest.config.* vitest.config.* vitest.workspace.* vite.config.* playwright.config.* "
        "ava.config.* cypress.config.* karma.conf.* jasmine.json .mocharc.*js .mocharc.json*",
        _configuration,
    ),
    (".mocharc.y*ml mocha.opts", _mocha_yaml),
)
