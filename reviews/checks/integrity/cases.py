"""Compares the rows of the tables that drive a test."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reviews.checks.integrity.expectations import is_respelled
from reviews.checks.integrity.losses import Edit, Loss
from reviews.checks.integrity.successor import Successor
from reviews.checks.integrity.suite import Case
from reviews.checks.integrity.tables import LABEL
from reviews.checks.integrity.tokens import CONSTANTS, Tokens, is_literal, similarity, words
from reviews.checks.integrity.weakening import Weakening

_MAX_TRIED = 100


def case_weakenings(edit: Edit, own: Successor, others: Sequence[Successor]) -> Iterator[Weakening]:
    """Yield a weakening for each table row that is lost or has other values."""
    old, new = edit.old.body.cases, edit.new.body.cases
    # If a helper asserts nothing, what it loops over is its own data and not test cases.
    if not old or not (edit.old.is_test or edit.old.body.assertions):
        return
    new_rows = unmatched(new, old)[:_MAX_TRIED]
    is_every_row = len(old) > 1 and set(map(_values, old)).isdisjoint(map(_values, new))
    # If no table is left, the test itself may now spell out the cases one by one.
    successor_words = [successor.unit.words for successor in (others if new else (*others, own))]
    for case in unmatched(old, new):
        values = set(_values(case)) - CONSTANTS or words(case.tokens)
        if any(values <= known for known in successor_words):
            continue
        if not new_rows:
            yield Weakening(Loss.CASE, case.excerpt, was=case.tokens)
            continue
        nearest = max(new_rows, key=lambda row: similarity(words(row.tokens), words(case.tokens)))
        new_rows.remove(nearest)
        if _has_other_values(case, nearest, is_every_row):
            yield Weakening.between(
                Loss.CASE_CHANGED, case.excerpt, nearest.excerpt, case.tokens, nearest.tokens
            )


def unmatched(cases: list[Case], others: list[Case]) -> list[Case]:
    """Return the cases that have no row with the same values in `others`."""
    available = Counter(_values(case) or case.tokens for case in others)
    left = []
    for case in cases:
        key = _values(case) or case.tokens
        available[key] -= 1
        if available[key] < 0:
            left.append(case)
    return left


def _values(case: Case) -> Tokens:
    """Return the row's literals, without those that only label it."""
    padded = ("", "", *case.tokens)
    return tuple(
        token
        for key, sign, token in zip(padded, padded[1:], case.tokens, strict=False)
        if is_literal(token) and not (sign in (":", "=") and LABEL.fullmatch(key.lstrip('"')))
    )


def _has_other_values(old: Case, new: Case, is_every_row: bool) -> bool:
    was, now = Counter(_values(old)), Counter(_values(new))
    if not was - now or is_respelled(_values(old), _values(new)):
        return False
    # A value that is removed with none added is harmless if its whole column was dropped, or if it
    # became a named constant.
    is_replaced_by_name = not now - was and bool(words(new.tokens) - words(old.tokens))
    return bool(now - was) or not (is_every_row or is_replaced_by_name)
