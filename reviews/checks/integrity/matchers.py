"""Turns matchers and fluent chains into claims. Libraries in all languages spell them alike."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reviews.checks.integrity.claims import (
    SIZE,
    Claim,
    bound,
    emptiness,
    equality,
    of_condition,
    one_of,
)
from reviews.checks.integrity.matcher_names import Matcher, Relation
from reviews.checks.integrity.tokens import Chain, Link, Tokens, is_name, literals

_IMPLIED = {
    "null": "null", "none": "null", "nil": "null", "noerror": "null",
    "undefined": "undefined", "zero": "0",
}  # fmt: skip
_PRESENCE = frozenset({"ok", "truthy", "defined", "exist", "exists", "falsy"})
_LABELS = frozenset(
    {"as", "describedAs", "withMessage", "withFailMessage", "named"}
    | {"Because", "As", "Subject", "Which"}
)
_SIZES = frozenset({"size", "length", "len", "count"})
_SINGLES = frozenset({"single", "singleitem", "containsingle"})
_TOLERANCE = re.compile(r"tolerance|eps|delta|precision|allowed_?error", re.IGNORECASE)
_BOOLEANS = (("true",), ("false",))
_MESSAGES = frozenset({"WithMessage", "hasMessage", "hasMessageContaining", "WithParameterName"})


def of_matcher(name: str, operands: Sequence[Tokens], negated: bool = False) -> list[Claim]:
    """Return the claims of one matcher. The operands are the subject, then what is expected."""
    matcher = Matcher.named(name)
    negated ^= matcher.negated
    subject, expected = [*operands, (), ()][:2]
    if matcher.core in ("true", "false") or matcher.core in _PRESENCE:
        holds = (matcher.core not in ("false", "falsy")) != negated
        return of_condition(subject, holds, strict=matcher.core not in _PRESENCE)
    if matcher.relation is Relation.EQUALS and (subject in _BOOLEANS) != (expected in _BOOLEANS):
        condition = expected if subject in _BOOLEANS else subject
        return of_condition(condition, holds=(("true",) in (subject, expected)) != negated)
    if matcher.core in _IMPLIED:
        claim = equality(subject, (_IMPLIED[matcher.core],))
    elif matcher.core == "empty":
        claim = emptiness(subject)
    elif matcher.core in _SIZES and expected:
        claim = equality(subject + SIZE, expected)
    elif matcher.core in ("one", "any") and len(operands) > 2:
        claim = one_of(subject, operands[1:])
    elif matcher.core in _SINGLES and not expected:
        claim = equality(subject + SIZE, ("1",))
    else:
        claim = _matched(matcher, subject, expected, sum(operands[2:], ()))
    return [claim.inverted() if negated else claim]


def _matched(matcher: Matcher, subject: Tokens, expected: Tokens, rest: Tokens) -> Claim:
    match relation := matcher.relation:
        case Relation.EQUALS if expected:
            return equality(subject, expected + rest if matcher.is_variadic else expected)
        case Relation.ABOVE | Relation.BELOW:
            sign = ">" if relation is Relation.ABOVE else "<"
            return bound(subject, f"{sign}=" if matcher.is_inclusive else sign, expected)
        case Relation.NEAR:
            counts_digits = matcher.counts_digits and "delta" not in rest
            tolerance = ("digits", *rest) if counts_digits else rest
            return Claim(relation, subject, expected, detail=tolerance)
        case Relation.RAISES:
            return raises(expected + rest)
        case Relation.CONTAINS | Relation.IS_A:
            return Claim(relation, subject, expected)
    return Claim(Relation.OTHER, subject, expected + rest, detail=(matcher.core or "holds",))


def raises(description: Tokens) -> Claim:
    """Return the claim that the described error is raised.

    The claim has no subject, because rewrites often move the code between a block and a lambda.
    """
    types = tuple(token for token in description if token[0].isupper())
    return Claim(Relation.RAISES, (), types, detail=literals(description))


def of_fluent(subject: Tokens, links: Chain) -> list[Claim]:
    """Return the claims of the links that follow `expect(subject)` or `subject.Should()`."""
    found: list[Claim] = []
    negated = False
    for link in links:
        if link.name in ("not", "Not"):
            negated = True
        elif link.name in ("rejects", "rejected"):
            if Matcher.named(links[-1].name).relation is not Relation.RAISES:
                found.append(raises(()))
        elif link.name == "Should":
            subject = link.receiver[-1:]
        elif link.name == "WithInnerException":
            found.append(Claim(Relation.IS_A, ("InnerException",), link.types))
        elif link.name in _MESSAGES:
            found.append(Claim(Relation.CONTAINS, ("message",), sum(link.args[:1], ())))
        elif link.name == "of" and found and found[-1].relation is Relation.NEAR:
            # Truth's `isWithin(tolerance).of(value)`.
            found[-1] = replace(found[-1], expected=sum(link.args, ()), detail=found[-1].expected)
        elif _asserts(link, is_last=link is links[-1]):
            operands = [subject, link.types, *link.args] if link.types else [subject, *link.args]
            found += of_matcher(link.name, operands, negated)
    return found


def _asserts(link: Link, is_last: bool) -> bool:
    return link.name not in _LABELS and (is_last or bool(link.args or link.types))


def expected_first(name: str, operands: Sequence[Tokens]) -> list[Claim]:
    """Return the claims of an xUnit-style call, such as `assertEquals(expected, actual, delta)`."""
    matcher = Matcher.named(name)
    is_ordered = matcher.relation in (Relation.EQUALS, Relation.CONTAINS, Relation.IS_A)
    if not is_ordered or len(operands) < 2:
        return of_matcher(name, operands)
    expected, subject, *rest = operands
    if rest and is_tolerance(rest[0]) and rest[0] != ("0",):
        return [Claim(Relation.NEAR, subject, expected, matcher.negated, rest[0])]
    return of_matcher(name, [subject, expected])


def is_tolerance(argument: Tokens) -> bool:
    """Whether the argument is a tolerance and not a message, which can be in the same position."""
    return argument[0][0].isdigit() or bool(
        _TOLERANCE.search(argument[-1]) and is_name(argument[-1])
    )
