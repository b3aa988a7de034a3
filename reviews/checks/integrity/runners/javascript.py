"""Reads package.json and the configuration of the JavaScript test runners."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from reviews.checks.integrity import syntax
from reviews.checks.integrity.runners import commands
from reviews.checks.integrity.runners.settings import (
    ConfigFile,
    Exclusion,
    Readers,
    Script,
    Selection,
    Setting,
    Switch,
    Task,
)
from reviews.checks.integrity.syntax import Excerpt, Node, Unreadable, field_text, tokens_of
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


def _package(config: ConfigFile) -> Iterator[Setting]:
    scripts = _scripts(config)
    excerpts = {
        name: config.excerpt(f'"{name}": {json.dumps(text)}') for name, text in scripts.items()
    }
    yield from (Script(name, excerpt) for name, excerpt in excerpts.items())
    for name, text in scripts.items():
        # The scripts that are named as tests are compared by their commands, below.
        needs = () if re.match("test|e2e", name) else _needs(text)
        yield Task(name, needs, excerpts[name], any(commands.runs(config, text)))
    for name in filter(re.compile(r"test|e2e").match, scripts):
        command, called = _inlined(scripts[name], scripts)
        callees = tuple(excerpts[callee] for callee in called)
        for run in commands.runs(config, command, name):
            yield replace(run, excerpt=excerpts[name], callees=callees)
    for pair in _pairs(config):
        if _sections(pair)[-1:] in (["jest"], ["ava"], ["mocha"]):
            yield from _option(config, pair)


def _needs(command: str) -> tuple[str, ...]:
    listed = re.findall(r"\b(?:npm-run-all|run-[sp]) ([^&|;]*)", command)
    return (*(call[1] for call in _CALLS_SCRIPT.finditer(command)), *" ".join(listed).split())


def _scripts(package: ConfigFile) -> dict[str, str]:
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


def _configuration(config: ConfigFile) -> Iterator[Setting]:
    is_shared = re.search(r"(^|/)vite\.config", config.path)
    for pair in _pairs(config):
        sections = _sections(pair)
        if not any(map(_UNRELATED.fullmatch, sections)) and (not is_shared or "test" in sections):
            yield from _option(config, pair)


def _pairs(config: ConfigFile) -> list[Node]:
    grammar = "json" if config.text.lstrip().startswith("{") else "typescript"
    return syntax.parse(config.text, grammar).find_all(kind="pair")


def _key(pair: Node) -> str:
    return field_text(pair, "key").strip("\"'")


def _sections(pair: Node) -> list[str]:
    """Return the keys that the pair is nested under, innermost first."""
    return [_key(outer) for outer in pair.ancestors() if outer.kind() == "pair"]


def _option(config: ConfigFile, pair: Node) -> Iterator[Setting]:
    key, value, excerpt = _key(pair), tokens_of(pair.field("value")), Excerpt.of(config.path, pair)
    strings = [token[1:] for token in value if is_string(token)]
    if _FILTERS.fullmatch(key) and value != ("false",):
        yield Switch(f"{key} {value}", excerpt)
    elif _EXCLUDES.fullmatch(key):
        yield from (Exclusion(pattern, excerpt) for pattern in strings)
    elif _SELECTS.fullmatch(key) and strings:
        yield from (Exclusion(pattern[1:], excerpt) for pattern in strings if pattern[:1] == "!")
        yield Selection("files", tuple(p for p in strings if p[:1] != "!"), _SUFFIXES, excerpt)


def _mocha_yaml(config: ConfigFile) -> Iterator[Switch]:
    return config.switches(r"(?m)^(--)?(f?grep|invert|ignore|exclude)\b.*(\n\s+- .*)*")


READERS: Readers = (
    ("package.json", _package),
    (
        "jest.config.* vitest.config.* vitest.workspace.* vite.config.* playwright.config.* "
        "ava.config.* cypress.config.* karma.conf.* jasmine.json .mocharc.*js .mocharc.json*",
        _configuration,
    ),
    (".mocharc.y*ml mocha.opts", _mocha_yaml),
)
