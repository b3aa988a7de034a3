"""Says in words what a flag or a setting does to the tests."""

import re

# These limits come from the script or workflow around a command, and not from a flag.
DISCARDED = "its exit status is discarded"
CONDITIONAL = "its step or job has a condition"

_FILTERS = "leaves some tests out"
# Each key completes "This setting ..." and "This command now ...". The first match is taken.
_EFFECTS = {
    _FILTERS: (r"^-\w ", r"^--?(run|skip|filter|grep|ignore|deselect|exclude)\S* ", "^doctest"),
    "runs only some of the time": (CONDITIONAL, "onlyIf"),
    "accepts a run without any test": ("pass-?with-?no-?tests",),
    "no longer checks snapshots": ("^-u$", "snapshot"),
    "ignores failing tests": (
        DISCARDED, r"^set \+e", "^-fn$|fail-never|failure", "on-?error|UnhandledErrors",
        "outcome|exitstatus|force_result",
    ),
    "keeps the tests from running": (
        "false", r"skip(Tests|Exec|>)|test\.skip>|Dmaven", "^exit 0|^when",
        "^-c$|^--(co|collect-only|no-run|notest|list-?tests|dry-run)$",
    ),
}  # fmt: skip


def effect_of(limit: str) -> str:
    for effect, signs in _EFFECTS.items():
        if any(re.search(sign, limit, re.IGNORECASE) for sign in signs):
            return effect
    return _FILTERS
