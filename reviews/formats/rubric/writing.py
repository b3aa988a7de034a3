"""Writes rubric.md so that reading it gives the same rubric back."""

import json
import re
from collections.abc import Iterator

from reviews.text import fenced
from reviews.values import Kind, Line, RubricText

_PLAIN = re.compile(r"""[^\W\d_][^\s]*( [^\s]+)*""")


def write_rubric(rubric: RubricText) -> str:
    blocks = ["# Rubric", "\n".join(text for line in rubric.lines for text in _line(line))]
    if rubric.judge_model:
        blocks.append(fenced(rubric.judge_model, "judge-model"))
    if text := rubric.instructions:
        needs_quoting = re.search(r'^["\s]|\s$|[\r\xa0•◦▪●]', text)
        blocks.append(fenced(json.dumps(text) if needs_quoting else text, "instructions"))
    return "\n\n".join(blocks) + "\n"


def _line(line: Line) -> Iterator[str]:
    is_plain = bool(_PLAIN.fullmatch(line.text))
    one_line = " ".join(line.text.split())
    yield f"- {one_line}" if _PLAIN.fullmatch(one_line) else f"- “{one_line}”"
    is_scored = line.kind is Kind.SCORED
    settings = {
        "key": line.key,
        "text": "" if is_plain else _json_string(line.text),
        "check": line.checker,
        "run": _inline_code(line.command),
        "weight": f"{line.weight}".removesuffix(".0") if is_scored else "",
        "passes at": f"{line.threshold}".removesuffix(".0") if is_scored else "",
        "paths": _inline_code(", ".join(line.paths)),
        # Without this, the word "trajectory" would make it a line about the trajectory.
        "about": "code" if line.kind is Kind.JUDGE and "trajectory" in line.text.lower() else "",
        **{name: _inline_code(value) for name, value in line.options.items()},
        "only notes": "yes" if line.only_notes else "",
        "enabled": "" if line.enabled else "no",
        "default": "yes" if line.default else "",
    }
    yield from (f"  - {name}: {value}" for name, value in settings.items() if value)


def _inline_code(value: str) -> str:
    if not value:
        return ""
    return (
        f"`{value}`"
        if "`" not in value and value == " ".join(value.split())
        else _json_string(value)
    )


def _json_string(value: str) -> str:
    """Quote a value as JSON, escaping any white space that Markdown would collapse."""
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(r"(?<= ) |[^\S ]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
