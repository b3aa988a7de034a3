"""Finds edits of a word that change what a claim means, even if its matcher is not known."""

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.matcher_names import name_words
from reviews.checks.integrity.tokens import is_name, literals

_OPPOSITES = [
    set(pair.split("/"))
    for pair in (
        "ok/err", "some/none", "present/absent", "visible/hidden", "enabled/disabled",
        "success/failure", "positive/negative", "valid/invalid", "open/closed",
    )
]  # fmt: skip
# Each of these calls can make different values compare as equal.
_LOSSY_CALLS = frozenset({"sorted", "sort", "set", "round", "abs", "lower", "strip", "trim"})
_WILDCARDS = frozenset({"any", "_"})


def is_opposite(old: Claim, new: Claim) -> bool:
    """Whether a word was replaced by its opposite, as from `is_ok()` to `is_err()`."""
    removed, added = _word_changes(old, new)
    return removed | added in _OPPOSITES and len(removed) == 1 and old.expected == new.expected


def is_less_exact(old: Claim, new: Claim) -> bool:
    """Whether the claim gained a wildcard or a call such as `sorted`, or says `any` for `all`."""
    removed, added = _word_changes(old, new)
    if not removed and added & _WILDCARDS:
        return len(literals(new.tokens)) < len(literals(old.tokens))
    if (removed, added) in (({"all"}, {"any"}), ({"every"}, {"some"})):
        return not new.negated
    has_same_values = literals(old.tokens) == literals(new.tokens)
    is_wrapped = len(new.subject) > len(old.subject) and has_same_values
    return is_wrapped and not removed and bool(added) and added <= _LOSSY_CALLS


def _word_changes(old: Claim, new: Claim) -> tuple[set[str], set[str]]:
    """Return the words that were removed from the names in the claim, and those that were added."""
    before, after = (
        {word for name in filter(is_name, claim.tokens) for word in name_words(name) or [name]}
        for claim in (old, new)
    )
    return before - after, after - before
