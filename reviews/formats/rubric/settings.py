"""Reads the list beneath a line that holds its settings, which is how an export writes them."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from reviews.formats.paths import split_globs
from reviews.formats.rubric import scores
from reviews.formats.rubric.outline import Block, Shape
from reviews.formats.rubric.sentences import is_command
from reviews.text import storable
from reviews.values import Kind, Line

_SETTING = re.compile(r"([A-Za-z][\w -]*?) ?: *(.*)")
# A list beneath a line holds that line's settings if it names one of these.
_NAMES = ("check", "run", "paths", "key", "weight", "passes at", "about", "enabled", "only notes")
_NO = ("no", "false", "off")


def settings_of(item: Block) -> dict[str, str]:
    """Return the settings beneath an item, in their order. There are none if it has only words."""
    entries = [child for child in item.children if child.shape is Shape.ITEM]
    pairs = [(entry, _SETTING.fullmatch(entry.text)) for entry in entries]
    if not any(pair and pair[1].lower() in _NAMES and not is_step(entry) for entry, pair in pairs):
        return {}
    given: dict[str, str] = {}
    for entry, pair in pairs:
        if not pair or entry.children:
            raise entry.problem(f"“{entry.text}” stands among settings. Write it as name: value.")
        if pair[1].lower() in given:
            raise entry.problem(f"A setting of “{item.text}” is given twice.")
        given[pair[1].lower()] = _unquoted(pair[2])
    return given


def is_step(entry: Block) -> bool:
    """Return whether an entry only looks like a setting, as "Run: the app and sign in" does."""
    pair = _SETTING.fullmatch(entry.text)
    if not pair or " " not in pair[2] or _unquoted(pair[2]) != pair[2]:
        return False
    name = pair[1].lower()
    return name in ("check", "about") or (name == "run" and not is_command(pair[2]))


def is_exported(given: dict[str, str]) -> bool:
    return next(iter(given), "") == "key" and "check" in given


def with_settings(line: Line, settings: dict[str, str], item: Block) -> Line:
    given = dict(settings)
    if name := given.pop("check", "").lower():
        is_kind = name in set(Kind) - {Kind.CHECK}
        kind, check = (Kind(name), "") if is_kind else (Kind.CHECK, name)
        line = replace(line, key=check or line.key, kind=kind, check=check, command="")
        line = replace(line, options={}) if kind is not Kind.JUDGE else line
    elif "run" in given:
        line = replace(line, kind=Kind.COMMAND, check="")
    elif given.keys() & {"weight", "passes at"}:
        line = replace(line, kind=Kind.SCORED, check="")
    if "weight" in given:
        line = replace(line, weight=scores.weight(given.pop("weight"), line.text, item))
    if "passes at" in given:
        line = replace(line, threshold=scores.threshold(given.pop("passes at"), line.text, item))
    if "only notes" in given:
        line = replace(line, only_notes=given.pop("only notes").lower() not in _NO)
    if "enabled" in given:
        line = replace(line, enabled=given.pop("enabled").lower() not in _NO)
    return replace(
        line,
        key=given.pop("key", line.key),
        text=given.pop("text", line.text),
        default=given.pop("default", "no").lower() == "yes",
        command=given.pop("run", line.command),
        paths=split_globs(given.pop("paths", "")),
        options={k: v for k, v in (line.options | given).items() if (k, v) != ("about", "code")},
    )


def _unquoted(value: str) -> str:
    code = re.fullmatch(r"(`+) ?((?:(?!\1).)*?) ?\1", value)
    return code[2] if code else decode_json_string(value)


def decode_json_string(value: str) -> str:
    """Decode a value written as a JSON string, which is how text is protected from Markdown."""
    with suppress(ValueError):
        if value.startswith('"'):
            return storable(json.loads(value))
    return value
