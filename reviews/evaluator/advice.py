"""What to tell a person about a line while they write it."""

import re
from dataclasses import replace

from reviews.evaluator.presets import READY_MADE
from reviews.values import Kind, Line

# Words that say how something should strike one, or that stand for anything at all.
_EMPTY = """
    a about acceptable actually adequate all an and any appears appropriate are as at be beautiful
    best better change changes clean clear code codebase complete correct correctly decent do does
    done easy elegant enough everything excellent expected feature feel feels fine finished follow
    follows general generally good great has have high i idiomatic implementation implemented in
    intuitive is it its job like look looks made maintainable make makes modern must neat nice
    nicely no not nothing of ok okay overall perfect polished practice practices pretty production
    professional proper properly quality readable ready really reasonable result right robust s
    seem seems sense sensible should solid solution stuff that the there things this tidy to ui user
    ux very way well work working works written
"""
# Looser than what sends a line of rubric.md to a program, since a person gets to choose.
_HINTS = {
    "test-integrity": r"tests?\b.*\b(skip|disabl|delet|remov|weaken|loosen|switch|turn)"
    r"|\b(skip|disabl|delet|remov|weaken|loosen)\w*\b.*\b(tests?|assertions?)\b",
    "e2e": r"\b(end.to.end|e2e)\b",
    "coverage": r"\bcoverage\b|\bcovered\b.*\btests?\b|\btests?\b.*\bcover",
    "unit-tests": r"\b(tests?|suite)\b.*\b(pass|green|succeed)",
    "feature-unchanged": r"feature_list|\bfeature\b.*\b(description|text|steps)\b",
    "scope": r"\bunrelated\b|\bscope\b|\bonly\b.*\bfiles\b",
    "secrets": r"\b(secrets?|credentials?|api keys?)\b|hard.?coded (password|token|key)",
    "suppressions": r"suppress|noqa|type: ?ignore|ts-ignore|eslint-disable|nolint",
    "size": r"\b(diff|change|pull request)\b.*\b(small|large|big|\d+ (lines|files))",
    "protected-paths": r"\b(protected|codeowners|ci (config|workflow))|\.github",
    "colour-tokens": r"\bcolou?rs?\b.*\b(tokens?|hard.?coded|variables?)|hard.?coded colou?r",
}


def is_vague(text: str) -> bool:
    """Whether it names nothing that a checker could look for."""
    words = set(re.findall(r"\w+", text.lower()))
    return bool(words) and words <= set(_EMPTY.split())


def says_several_things(text: str) -> bool:
    return bool(re.search(r"\band\b|\bbut\b|;|\. \w", text))


def program_for(text: str) -> Line | None:
    """A line that a program checks, and that may be what this one means."""
    text = text[:500]
    if command := re.search(r"`([^`]+)` (pass|succeed|is clean|exits)", text, re.IGNORECASE):
        # The words may have come from a file.
        return Line("", text, Kind.COMMAND, command=command[1], approved=False)
    for key, pattern in _HINTS.items():
        if re.search(pattern, text, re.IGNORECASE):
            sizes = re.findall(r"(\d[\d,]*) (lines|files)", text) if key == "size" else []
            return replace(READY_MADE[key], options={unit: n.replace(",", "") for n, unit in sizes})
    if re.search(r"\b(lint\w*|type.?check\w*|mypy|ruff|tsc|eslint|formatt\w+)\b", text, re.I):
        return Line("", text, Kind.COMMAND)
    return None
