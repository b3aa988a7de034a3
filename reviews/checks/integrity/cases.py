"""Compares the rows of the tables that drive a test."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from reviews.checks.integrity.expectations import is_respelled
from reviews.checks.integrity.harm import Harm, Heir
from reviews.checks.integrity.suite import Case
from reviews.checks.integrity.tokens import CONSTANTS, Tokens, is_literal, likeness, words
from reviews.checks.integrity.weakening import Edit, Loss

_LABEL = re.compile(r"(test_?)?(name|desc|description|title|label|id|reason|msg|comment)", re.I)
_MOST_TRIED = 100


def case_harms(edit: Edit, own: Heir, others: Sequence[Heir]) -> Iterator[Harm]:
    old, new = edit.old.body.cases, edit.new.body.cases
    fresh = unmatched(new, old)[:_MOST_TRIED]
    # Where no table is left, the cases may have been spelled out.
    homes = [heir.unit.words for heir in (*others, *([] if new else [own]))]
    for case in unmatched(old, new):
        values = set(_values(case)) - CONSTANTS or words(case.tokens)
        if any(values <= home for home in homes):
            continue
        nearest = max(
            fresh, key=lambda row: likeness(words(row.tokens), words(case.tokens)), default=None
        )
        if not nearest:
            yield Harm(Loss.CASE, case.spot)
            continue
        fresh.remove(nearest)
        if _has_other_values(
            case,
            nearest,
            is_every_row=len(old) > 1 and not set(map(_values, old)) & set(map(_values, new)),
        ):
            yield Harm(Loss.CASE_CHANGED, case.spot, nearest.spot)


def unmatched(cases: list[Case], others: list[Case]) -> list[Case]:
    available = Counter(_values(case) or case.tokens for case in others)
    left = []
    for case in cases:
        key = _values(case) or case.tokens
        available[key] -= 1
        if available[key] < 0:
            left.append(case)
    return left


def _values(case: Case) -> Tokens:
    """Its literals, without those that only name it."""
    padded = ("", "", *case.tokens)
    return tuple(
        token
        for key, sign, token in zip(padded, padded[1:], case.tokens, strict=False)
        if is_literal(token) and not (sign in (":", "=") and _LABEL.fullmatch(key.lstrip('"')))
    )


def _has_other_values(old: Case, new: Case, is_every_row: bool) -> bool:
    was, now = Counter(_values(old)), Counter(_values(new))
    if not was - now or is_respelled(_values(old), _values(new)):
        return False
    # A value that goes without another coming is a dropped column, or became a named constant.
    is_replaced_by_name = not now - was and bool(words(new.tokens) - words(old.tokens))
    return bool(now - was) or not (is_every_row or is_replaced_by_name)
