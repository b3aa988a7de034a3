"""The values that an assertion spells out, and whether two spellings mean the same."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from reviews.checks.integrity.claims import Claim
from reviews.checks.integrity.tokens import (
    CLOSERS,
    OPENERS,
    Tokens,
    is_literal,
    is_name,
    is_string,
    literals,
)

_PLACEHOLDERS = re.compile(r"%[-+#\d.]*[srdqvfn]|\{[\w!:.]*\}|\s")
_ARITHMETIC = {"+": float.__add__, "-": float.__sub__, "*": float.__mul__}


def values_of(claim: Claim) -> Tokens:
    """What it expects, without literals that only steer a lookup, as in `.encode("utf-8")`."""
    if (total := number(claim.expected)) is not None:
        return (f"{total:.15g}", *literals(claim.detail))
    return (tuple(_outside_lookups(claim.expected)) or literals(claim.expected)) + literals(
        claim.detail
    )


def _outside_lookups(tokens: Tokens) -> Iterator[str]:
    in_lookup = [False]
    padded = ("(", "(", *tokens)
    for earlier, before, token in zip(padded, padded[1:], tokens, strict=False):
        if token in OPENERS:
            is_method = token == "(" and earlier == "." and before[0].islower()
            in_lookup.append(
                in_lookup[-1] or is_method or (token == "[" and is_name(before) and before != "vec")
            )
        elif token in CLOSERS and len(in_lookup) > 1:
            in_lookup.pop()
        elif is_literal(token) and not in_lookup[-1]:
            yield token


def number(tokens: Tokens) -> float | None:
    """The value of `3`, or of `2 + 1`."""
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
    """Whether the same text is now cut, joined or filled in another way."""
    is_recut = len(was) != len(now) or any("%" in value or "{" in value for value in was)
    return is_recut and _text(was) == _text(now)


def _text(values: Tokens) -> str:
    return _PLACEHOLDERS.sub("", "".join(value.removeprefix('"') for value in values))


def is_within(was: Tokens, now: Tokens) -> bool:
    """Whether each old value is among the new ones, or is part of one."""
    strings = [value[1:] for value in now if is_string(value)]
    return all(
        value in now or (is_string(value) and any(value[1:] in other for other in strings))
        for value in was
    )


def vocabulary(tokens: Iterable[str]) -> Counter[str]:
    """The words in names and values, each as often as it occurs."""
    return Counter(word for token in tokens for word in re.findall(r"[^\W_]+", token.lower()))
