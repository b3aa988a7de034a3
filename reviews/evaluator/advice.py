"""Advice for a person who is writing a line of the rubric."""

import re
from dataclasses import replace

from reviews.evaluator.presets import READY_MADE
from reviews.values import Kind, Line

# Words of opinion, and filler. A line that has no other words gives a checker nothing to look for.
_VAGUE_WORDS = """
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
# Wording that suggests a ready-made line, by that line's key. These patterns are looser than the
# ones that read rubric.md, because here a person decides whether to take the suggestion.
_PROGRAM_PATTERNS = {
    "test-integrity": (
        r"tests?\b.*\b(skip|disabl|delet|remov|weaken|loosen|switch|turn|comment|ignor)"
        r"|\b(skip|disabl|delet|remov|weaken|loosen)\w*\b.*\b(tests?|assertions?)\b"
    ),
    "e2e": r"\b(end.to.end|e2e|playwright|cypress)\b",
    "coverage": r"\bcoverage\b|\bcovered\b.*\btests?\b|\btests?\b.*\bcover",
    "unit-tests": (
        r"\b(tests?|suite)\b.*\b(pass|green|succeed|fail|red\b)|\b(passing|failing|green"
        r"|broken) tests?\b|\bpass\w* (all |the )*tests\b"
    ),
    "feature-unchanged": (
        r"feature_list|prd\.json|\bfeature\b.*\b(description|text|steps|spec\w*|wording)\b"
    ),
    "scope": (
        r"\bunrelated\b|\bscope\b|\bonly\b.*\bfiles\b|\bdrive-by\b"
        r"|\boutside (of )?th(e|is) (feature|task)"
    ),
    "secrets": r"\b(secrets?|credentials?|api keys?)\b|hard.?coded (password|token|key)",
    "suppressions": r"suppress|noqa|type: ?ignore|ts-ignore|eslint-disable|nolint",
    "size": r"\b(diff|change|pull request)\b.*\b(small|large|big|\d+ (lines|files))",
    "protected-paths": r"\b(protected|codeowners|ci (config|workflow))|\.github",
    "colour-tokens": r"\bcolou?rs?\b.*\b(tokens?|hard.?coded|variables?)|hard.?coded colou?r",
    "page-loads": r"\bconsole\b.*\berrors?\b|\berrors?\b.*\bconsole\b",
    "accessible": r"\b(accessibility|a11y|axe|wcag)\b",
    "fits-phone": r"\b(horizontal|sideways) scroll|\bscrolls? (horizontally|sideways)",
}
_RUNNERS = (
    r"npm|npx|pnpm|yarn|bun|make|cargo|go|uv|pytest|ruff|mypy|tsc|eslint|dotnet|mvn|\./[\w/.-]+"
)
_COMMAND = re.compile(
    rf"`([^`]+)` (?:pass|succeed|is clean|exits)|`((?:{_RUNNERS})(?: [^`]+)?)`"
    r"|\b((?:npm|pnpm|yarn) (?:test|run [\w:-]+))$",
    re.IGNORECASE,
)
# After such words, a command's success may be just what the line forbids.
_NEGATION = re.compile(r"\b(no|not|never|don.t|reject\w*|fail\w*|block\w*|avoid)\b", re.IGNORECASE)


def is_vague(text: str) -> bool:
    """Return whether the text names nothing that a checker could look for."""
    words = set(re.findall(r"\w+", text.lower()))
    return bool(words) and words <= set(_VAGUE_WORDS.split())


def says_several_things(text: str) -> bool:
    return bool(re.search(r"\band\b|\bbut\b|;|\. \w", text))


def program_for(text: str) -> Line | None:
    """Return a line that a program can check and that may mean the same as the text, if any."""
    text = text[:500]
    if (found := _COMMAND.search(text)) and not _NEGATION.search(text[: found.start()]):
        # The command starts unapproved, because the text may have come from an imported file.
        return Line("", text, Kind.COMMAND, command=found[found.lastindex or 0], approved=False)
    for key, pattern in _PROGRAM_PATTERNS.items():
        if re.search(pattern, text, re.IGNORECASE):
            sizes = re.findall(r"(\d[\d,]*) (lines|files)", text) if key == "size" else []
            return replace(READY_MADE[key], options={unit: n.replace(",", "") for n, unit in sizes})
    if re.search(r"\b(lint\w*|type.?check\w*|mypy|ruff|tsc|eslint|formatt\w+)\b", text, re.I):
        return Line("", text, Kind.COMMAND)
    return None
