"""Extracts the values that an assertion expects, and tells whether two spellings mean the same."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.matcher_names import Relation
from reviews.checks.integrity.tokens import (
    CLOSERS,
    OPENERS,
    Tokens,
    is_literal,
    is_name,
    is_string,
    literals,
)

_PLACEHOLDER = re.compile(r"%[-+#\d.]*[srdqvfn]|\{[\w!:.]*\}")
_MILLISECONDS = {"Milliseconds": 1, "Millis": 1, "Seconds": 1e3, "Minutes": 6e4, "Hours": 3.6e6}
_DURATION = re.compile(rf"\w+\.(?:From|of)({'|'.join(_MILLISECONDS)})\((\d+\.?\d*)\)")
_ARITHMETIC = {"+": float.__add__, "-": float.__sub__, "*": float.__mul__}


def values_of(claim: Claim) -> Tokens:
    """Return the literals that the claim expects.

    Arguments of lookups, such as that of `.encode("utf-8")`, count only if there are no others.
    """
    if claim.relation is Relation.EITHER:
        return literals(claim.subject)
    if (total := number(claim.expected)) is not None and is_literal(claim.expected[0]):
        return (f"{total:.15g}", *literals(claim.detail))
    values = tuple(_outside_lookups(claim.expected)) or literals(claim.expected)
    return values + literals(claim.detail)


def _outside_lookups(tokens: Tokens) -> Iterator[str]:
    in_lookup = [False]
    padded = ("(", "(", *tokens)
    for earlier, before, token in zip(padded, padded[1:], tokens, strict=False):
        if token in OPENERS:
            is_method = token == "(" and earlier == "." and before[0].islower()
            is_index = token == "[" and is_name(before)
            in_lookup.append(in_lookup[-1] or is_method or is_index)
        elif token in CLOSERS and len(in_lookup) > 1:
            in_lookup.pop()
        elif is_literal(token) and not in_lookup[-1]:
            yield token


def number(tokens: Tokens) -> float | None:
    """Return the value of `3` or `2 + 1`, the milliseconds in `X.FromSeconds(3)`, or None."""
    if duration := _DURATION.fullmatch("".join(tokens)):
        return float(duration[2]) * _MILLISECONDS[duration[1]]
    if not tokens or not all(is_literal(token) for token in tokens[::2]):
        return None
    try:
        if len(tokens) == 3 and tokens[1] in _ARITHMETIC:
            return _ARITHMETIC[tokens[1]](float(tokens[0]), float(tokens[2]))
        (value,) = tokens
        return float(int(value, 16) if value.startswith("0x") else value)
    except (ValueError, OverflowError):
        return None


def is_respelled(was: Tokens, now: Tokens) -> bool:
    """Whether both are the same text, only split, joined or formatted in another way."""
    is_split_differently = len(was) != len(now) or any(map(_PLACEHOLDER.search, (*was, *now)))
    return is_split_differently and _text(was) == _text(now)


def is_templated(one: Claim, other: Claim) -> bool:
    """Whether one claim computes a part of the text that the other spells out."""
    plain, template = sorted((one, other), key=lambda claim: sum(map(is_name, claim.requirement)))
    extra_names = sum(map(is_name, template.requirement)) - sum(map(is_name, plain.requirement))
    is_filled_in = "+" in template.requirement or any(
        map(_PLACEHOLDER.search, literals(template.requirement))
    )
    pieces = [
        _text((piece,)) for value in values_of(template) for piece in _PLACEHOLDER.split(value)
    ]
    if not extra_names or not is_filled_in or not any(map(is_string, values_of(plain))):
        return False
    text = _text(values_of(plain))
    for piece in pieces:
        if piece not in text:
            return False
        text = text[text.index(piece) + len(piece) :]
    return any(pieces)


def _text(values: Tokens) -> str:
    text = _PLACEHOLDER.sub("", "".join(value.removeprefix('"') for value in values))
    return "".join(text.split())


def is_within(was: Tokens, now: Tokens) -> bool:
    """Whether each old value is among the new ones, or is part of one."""
    strings = [value[1:] for value in now if is_string(value)]
    return all(
        value in now or (is_string(value) and any(value[1:] in other for other in strings))
        for value in was
    )


def word_counts(tokens: Iterable[str]) -> Counter[str]:
    """Count the words in names and values, ignoring case."""
    return Counter(word for token in tokens for word in re.findall(r"[^\W_]+", token.lower()))


def swapped_words(was: Tokens, now: Tokens) -> set[tuple[str, str]]:
    """Return the pairs of words that replace each other, if the two differ in nothing else."""
    before, after = (re.split(r"(\w+)", " ".join(side)) for side in (was, now))
    if len(before) != len(after) or before[::2] != after[::2]:
        return set()
    return {(one, other) for one, other in zip(before, after, strict=True) if one != other}


def is_empty(claim: Claim) -> bool | None:
    """Return True if the claim says that its subject is empty, False if not empty, or else None."""
    if claim.relation is Relation.TRUTHY:
        return claim.negated
    nothing = [("0",)] if claim.sized_collection else [('"',), ("[", "]"), ("{", "}"), ("(", ")")]
    if claim.relation is Relation.EQUALS and claim.expected in nothing:
        return not claim.negated
    return None
