"""What an assertion claims, whichever library or operator spells it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews.checks.integrity.tokens import (
    OPENERS,
    Tokens,
    chain,
    is_literal,
    is_name,
    outermost,
    split,
    substituted,
    unwrapped,
    words,
)
from reviews.checks.integrity.vocabulary import Matcher, Relation


@dataclass(frozen=True)
class Claim:
    relation: Relation
    subject: Tokens
    expected: Tokens = ()
    negated: bool = False
    # What refines the relation: a tolerance, the text of an error, "or equal".
    detail: Tokens = ()
    # The subject, with its variables replaced by what they were set to.
    origin: Tokens = field(default=(), compare=False)

    def inverted(self) -> "Claim":
        if self.relation in _OPPOSITE:
            return replace(
                self, relation=_OPPOSITE[self.relation], detail=("=",) * (not self.detail)
            )
        if self.relation is Relation.EQUALS and self.expected in (("true",), ("false",)):
            return replace(self, expected=("false" if self.expected == ("true",) else "true",))
        return replace(self, negated=not self.negated)

    def given(self, values: Mapping[str, Tokens], origins: Mapping[str, Tokens]) -> "Claim":
        """With variables replaced by their values, and the constant side as the expected one."""
        subject, expected = substituted(self.subject, values), substituted(self.expected, values)
        if self.relation is Relation.EQUALS and _constancy(subject) > _constancy(expected):
            subject, expected = expected, subject
        if is_value(subject) and not is_value(self.subject) and is_value(self.expected):
            # A variable that is checked against a value is one that the code under test changes.
            subject, expected = self.subject, substituted(self.expected, values)
        detail = substituted(self.detail, values)
        origin = substituted(subject, origins)
        return Claim(self.relation, subject, expected, self.negated, detail, origin)

    @cached_property
    def words(self) -> tuple[frozenset[str], ...]:
        """Of the subject, its origin and what is expected."""
        return words(self.subject), words(self.origin), words(self.expected)

    @property
    def tokens(self) -> Tokens:
        return self.subject + self.expected + self.detail

    @property
    def strength(self) -> int:
        """How much it rules out, from 0 (nothing) to 4 (all but one value)."""
        if self._cannot_fail:
            return 0
        if self.negated and self.relation is not Relation.CONTAINS:
            return 1
        return _STRENGTH.get(self.relation, 2)

    @property
    def _cannot_fail(self) -> bool:
        if self.relation is Relation.EITHER:
            return ("true",) in split(self.subject, ("||",))
        if self.relation is Relation.ABOVE and self.expected == ("0",) and self.detail:
            return not _SIZES.isdisjoint(self.subject)
        if self.relation is Relation.EQUALS and self.subject == self.expected:
            return not self.negated
        return (
            self.relation is not Relation.OTHER
            and all(map(is_literal, self.subject + self.expected))
            and bool(self.subject)
        )


_OPPOSITE = {Relation.ABOVE: Relation.BELOW, Relation.BELOW: Relation.ABOVE}
_STRENGTH = {Relation.EQUALS: 4, Relation.NEAR: 3, Relation.TRUTHY: 1, Relation.EITHER: 1}
_SIZES = frozenset({"len", "length", "size", "Length", "Count", "count"})
_EXPECTED_NAME = re.compile(r"expect|want", re.IGNORECASE)


def is_value(tokens: Tokens) -> bool:
    """Whether it spells out a value, as opposed to computing one."""
    return _constancy(tokens) > 1


def _constancy(tokens: Tokens) -> int:
    names = [token for token in tokens if is_name(token)]
    if not tokens or not names:
        return 4 if tokens else 0
    if is_literal(tokens[0]) or (tokens[0] in OPENERS and "for" not in names and tokens[0] != "("):
        return 3
    if "(" not in tokens and (
        (names[-1][0].isupper() and names[0][0].isupper()) or tokens[-1] == "}"
    ):
        return 2
    return 1 if any(map(_EXPECTED_NAME.search, names)) else 0


def of_condition(tokens: Tokens, holds: bool = True, typed: bool = True) -> list[Claim]:
    """The claims in a boolean expression. Where it is not `typed`, any truthy value will do."""
    tokens = unwrapped(tokens)
    both, either = ("&&", "||") if holds else ("||", "&&")
    if len(split(tokens, ("||",))) > 1 and holds:
        return [Claim(Relation.EITHER, tokens)]
    if len(terms := split(tokens, (both,))) > 1:
        return [claim for term in terms for claim in of_condition(term, holds, typed)]
    if len(split(tokens, (either,))) > 1:
        return [Claim(Relation.EITHER, tokens, negated=True)]
    if tokens[:1] == ("!",):
        return of_condition(tokens[1:], not holds, typed)
    claim = _comparison(tokens) or _predicate(tokens)
    if not claim:
        claim = (
            Claim(Relation.EQUALS, tokens, ("true",)) if typed else Claim(Relation.TRUTHY, tokens)
        )
    return [claim if holds else claim.inverted()]


def _comparison(tokens: Tokens) -> Claim | None:
    for position, operator in outermost(tokens):
        left, right = tokens[:position], tokens[position + 1 :]
        if not left or not right:
            continue
        if operator == "in":
            negated = left[-1] == "!"
            return Claim(Relation.CONTAINS, right, left[:-1] if negated else left, negated)
        if operator == "is" and right[0] == "!":
            operator, right = "!=", right[1:]
        if operator in ("==", "is", "!="):
            claim = equality(unwrapped(left), unwrapped(right))
            return claim.inverted() if operator == "!=" else claim
        if operator == "instanceof":
            return Claim(Relation.IS_A, left, right)
        if operator in ("<", "<=", ">", ">="):
            return _bound(left, operator, right)
    return None


def _bound(left: Tokens, operator: str, right: Tokens) -> Claim:
    above = operator[0] == ">"
    if _constancy(left) > _constancy(right):
        left, right, above = right, left, not above
    return Claim(
        Relation.ABOVE if above else Relation.BELOW, left, right, detail=tuple(operator[1:])
    )


def equality(subject: Tokens, expected: Tokens) -> Claim:
    last = chain(expected)[-1]
    if last.name == "approx" and last.args:
        return Claim(Relation.NEAR, subject, last.args[0], detail=sum(last.args[1:], ()))
    if _WILDCARDS.intersection(expected) or ("expect", ".", "any") in zip(
        expected, expected[1:], expected[2:], strict=False
    ):
        return Claim(Relation.CONTAINS, subject, expected)
    return Claim(Relation.EQUALS, subject, expected)


_WILDCARDS = frozenset(
    {"ANY", "anything", "objectContaining", "arrayContaining", "stringContaining", "stringMatching"}
)


def _predicate(tokens: Tokens) -> Claim | None:
    """`a.contains(b)` and `contains(a, b)`."""
    last = chain(tokens)[-1]
    matcher = Matcher.named(last.name)
    relation = matcher.relation
    if (
        relation not in (Relation.EQUALS, Relation.CONTAINS, Relation.IS_A)
        or not last.args
        or not matcher.core
    ):
        return None
    operands = last.args if len(last.args) > 1 else (last.receiver, *last.args)
    return Claim(relation, operands[0], operands[1])
