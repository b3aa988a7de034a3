"""Ready-made lines, and the rubrics that a project can start from."""

from dataclasses import replace

from reviews.checks import CHECKS
from reviews.values import Kind, Line

_JUDGE_LINES = {
    "goal-met": "The change does all that was asked for",
    "correct": "The new code has no bug that a user would meet",
    "no-stubs": "Nothing is a stub or hard-coded for the tests",
    "conventions": "The change follows the repository's conventions and architecture",
    "secure": "The change adds no security hole",
    "no-unrelated": "Every edit serves what was asked for",
    "notes-match": "The builder's notes, and progress.md if it changed, match the diff",
}
# What the scores 1, 3 and 5 mean, by the name of the scored line.
_ANCHORS = {
    "Product depth": (
        "controls that do nothing, or only display",
        "the main path works, but its ordinary variations are missing",
        "a user can finish the whole task, with empty, error and edge cases handled",
    ),
    "Functionality": (
        "a user cannot complete the steps",
        "the steps work, with rough edges that a user would notice",
        "every action works, can be found without help, and says what happened",
    ),
    "Visual design": (
        "browser defaults, or broken layout",
        "tidy, but pages do not quite belong together",
        "one deliberate look on every page and in every state",
    ),
    "Code quality": (
        "tangled or copied code that the next change would break",
        "readable, with some repetition or loose ends",
        "small, well-named parts that fit the code around them",
    ),
    "Design quality": (
        "unrelated parts placed side by side",
        "consistent, but with no character",
        "colour, type, layout and imagery make one distinct whole",
    ),
    "Originality": (
        "a template or a library's defaults, unchanged",
        "a few choices made for this product",
        "deliberate choices throughout that suit this product and no other",
    ),
    "Craft": (
        "uneven spacing, weak contrast, no hierarchy",
        "sound basics, with lapses in some states or sizes",
        "even spacing, a clear type scale and good contrast at every size",
    ),
}
# The weights of scored lines.
_HIGH, _MEDIUM, _LOW = 3, 2, 1


def _scored_line(name: str, weight: int) -> Line:
    anchors = (f"{score}: {words}." for score, words in zip((1, 3, 5), _ANCHORS[name], strict=True))
    text = " ".join([f"{name}.", *anchors])
    return Line(name.lower().replace(" ", "-"), text, Kind.SCORED, weight=weight)


READY_MADE = {
    line.key: line
    for line in (
        Line("unit-tests", "The unit tests pass", Kind.TEST),
        Line("e2e", "The end-to-end check passes", Kind.E2E),
        *(Line(key, check.text, Kind.CHECK, check=key) for key, check in CHECKS.items()),
        *(Line(key, text, Kind.JUDGE) for key, text in _JUDGE_LINES.items()),
        *(_scored_line(name, _MEDIUM) for name in _ANCHORS),
    )
}

_DEFAULT_KEYS = """
    unit-tests e2e test-integrity test-runs test-probes feature-unchanged scope secrets
    goal-met correct no-stubs page-loads accessible fits-phone test-strength
"""
DEFAULT_LINES = tuple(replace(READY_MADE[key], default=True) for key in _DEFAULT_KEYS.split())
PRESETS = {
    "default": DEFAULT_LINES,
    "full-stack": (
        *DEFAULT_LINES,
        _scored_line("Product depth", _HIGH),
        _scored_line("Functionality", _HIGH),
        _scored_line("Visual design", _MEDIUM),
        _scored_line("Code quality", _LOW),
    ),
    "frontend": (
        *DEFAULT_LINES,
        READY_MADE["colour-tokens"],
        _scored_line("Design quality", _HIGH),
        _scored_line("Originality", _HIGH),
        _scored_line("Craft", _MEDIUM),
        _scored_line("Functionality", _MEDIUM),
    ),
}
