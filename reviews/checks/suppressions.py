"""Checks that no directive is added to silence a linter, a type checker or a coverage tool."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviews.checks.added_lines import LineMatch, masked_quote, search_added
from reviews.checks.base import Check, CheckInput
from reviews.formats import paths
from reviews.values import Result

_RULES = r"(?:[(\[][^)\]]*[)\]]|[:= ] ?[\w/@-]+(?:, ?[\w/@-]+)*)?"
_SLASHES = r"(?://|/\*+|<!--)\s*"
# For each group of file suffixes: patterns for what opens a directive, and for its name.
_DIRECTIVES = {
    "py pyi": [
        (r"#\s*", r"(?:(?:ruff|flake8): ?)?noqa|nosec|pragma: ?no ?(?:cover|branch)"),
        (r"#\s*", r"(?:type|pyright|ty|pyrefly|ruff): ?(?:ignore|disable)|pyre-(?:ignore|fixme)"),
        (r"#\s*", r"pylint: ?(?:disable(?:-next)?|skip-file)"),
        (r"#\s*", r"mypy: ?(?:ignore-errors|disable-error-code)"),
        (r"@(?:typing\.)?", r"no_type_check"),
    ],
    "js jsx mjs cjs ts tsx mts cts vue svelte astro": [
        (_SLASHES, r"(?:es|ox)lint-disable(?:-next-line|-line)?|tslint:disable|\$FlowFixMe"),
        (_SLASHES, r"@ts-(?:ignore|nocheck|expect-error)|(?:biome|deno-lint|svelte)-ignore"),
        (_SLASHES, r"(?:istanbul|c8|v8) ignore|node:coverage (?:ignore|disable)"),
    ],
    "css scss less": [(_SLASHES, r"stylelint-disable(?:-next-line|-line)?")],
    "go": [(_SLASHES, r"nolint|lint:(?:file-)?ignore|#nosec")],
    "rs": [(r"#!?\[", r"(?:allow|expect)(?=\()|coverage\(off\)")],
    "java kt": [
        ("@", r"Suppress(?:Warnings|FBWarnings)?"),
        (_SLASHES, r"NOPMD|NOSONAR|CHECKSTYLE:OFF"),
    ],
    "cs": [
        (r"^\s*#", r"pragma warning disable|nullable disable"),
        (r"\[(?:assembly: )?[\w.]*?", r"SuppressMessage|ExcludeFromCodeCoverage"),
    ],
    "rb": [(r"#\s*", r"rubocop:(?:disable|todo)|:nocov")],
    "php": [(r"(?://|\*)\s*", r"@phpstan-ignore[\w-]*|@psalm-suppress|phpcs:(?:ignore|disable)")],
    "c h cc cpp hpp": [(_SLASHES, r"NOLINT\w*"), (r"^\s*#", r"pragma \w+ diagnostic ignored")],
    "toml cfg ini": [(r"^\s*", r"(?:ignore_errors|(?:extend-)?ignore)\s*=.*|disable_error_code.*")],
    "sh bash": [(r"#\s*", r"shellcheck disable")],
}
_BY_SUFFIX = {
    f".{suffix}": "|".join(f"(?:{opening})((?:{names})(?!\\w){_RULES})" for opening, names in kinds)
    for suffixes, kinds in _DIRECTIVES.items()
    for suffix in suffixes.split()
}
_STRINGS = re.compile(r""""(?:[^"\\]|\\.)*"|(?<![\w<&])'(?:[^'\\]|\\.)*'""")


def _scan(path: str, line: str) -> Iterator[LineMatch]:
    pattern = _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
    for found in re.finditer(pattern, line, re.IGNORECASE) if pattern else ():
        if not any(
            string.start() < found.start() < string.end() for string in _STRINGS.finditer(line)
        ):
            directive = " ".join(next(filter(None, found.groups())).split())
            # A directive alone on its line may cover a whole file, so it differs from one after
            # code.
            identity = f"{directive} {not line[: found.start()].strip()}"
            yield LineMatch(identity, f"A suppression was added: {directive}", masked_quote(line))


def _run(subject: CheckInput) -> Result:
    files = (file for file in subject.change.files if not paths.is_generated(file.path))
    return search_added(subject.change, files, _scan, "suppression added")


CHECK = Check("suppressions", "No lint or type warning is suppressed", 1, _run)
