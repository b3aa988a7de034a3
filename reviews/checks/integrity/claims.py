"""What an assertion claims, whichever library or operator spells it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache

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
)


class Relation(Enum):
    EQUALS = auto()
    NEAR = auto()
    CONTAINS = auto()
    ABOVE = auto()
    BELOW = auto()
    IS_A = auto()
    TRUTHY = auto()
    RAISES = auto()
    # One of several alternatives holds.
    EITHER = auto()
    # A matcher or helper whose meaning is not known.
    OTHER = auto()


@dataclass(frozen=True)
class Claim:
    relation: Relation
    subject: Tokens
    expected: Tokens = ()
    negated: bool = False
    # What refines the relation: a tolerance, the text of an error, "or equal".
    detail: Tokens = ()

    def inverted(self) -> "Claim":
        if self.relation in _OPPOSITE:
            return replace(
                self, relation=_OPPOSITE[self.relation], detail=("=",) * (not self.detail)
            )
        if self.relation is Relation.EQUALS and self.expected in (("true",), ("false",)):
            return replace(self, expected=("false" if self.expected == ("true",) else "true",))
        return replace(self, negated=not self.negated)

    def given(self, values: Mapping[str, Tokens]) -> "Claim":
        """With variables replaced by their values, and the constant side as the expected one."""
        subject, expected = substituted(self.subject, values), substituted(self.expected, values)
        if self.relation is Relation.EQUALS and _constancy(subject) > _constancy(expected):
            subject, expected = expected, subject
        detail = substituted(self.detail, values)
        return Claim(self.relation, subject, expected, self.negated, detail)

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
            claim = _equality(unwrapped(left), unwrapped(right))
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


def _equality(subject: Tokens, expected: Tokens, detail: Tokens = ()) -> Claim:
    last = chain(expected)[-1]
    if last.name == "approx" and last.args:
        return Claim(Relation.NEAR, subject, last.args[0], detail=sum(last.args[1:], ()))
    if _WILDCARDS.intersection(expected):
        return Claim(Relation.CONTAINS, subject, expected)
    return Claim(Relation.EQUALS, subject, expected, detail=detail)


_WILDCARDS = frozenset(
    {"ANY", "anything", "objectContaining", "arrayContaining", "stringContaining", "stringMatching"}
)


def _predicate(tokens: Tokens) -> Claim | None:
    """`a.contains(b)` and `contains(a, b)`."""
    last = chain(tokens)[-1]
    relation = _relation(_meaning(last.name)[0])
    if relation not in (Relation.EQUALS, Relation.CONTAINS, Relation.IS_A) or not last.args:
        return None
    operands = last.args if len(last.args) > 1 else (last.receiver, *last.args)
    return Claim(relation, operands[0], operands[1])


# Matchers, by their names without the filler: toBeGreaterThan and assert_greater are "greater".
_FILLER = frozenset(
    ["assert", "should", "must", "to", "be", "is", "are", "has", "have", "been", "with", "than", "that", "of", "debug", "as", "it", "does", "deep", "strict", "strictly", "exactly"]
)
_RELATIONS = {
    Relation.EQUALS: r"|(array|list|dict|set|tuple|sequence|multiline|iterable|json)?"
    r"(eq|eql|equals?|same|identical|equivalent)(values|instance|elementsin)?|matchinlinesnapshot",
    Relation.NEAR: r"almostequals?|close|within|indelta|inepsilon|approximately",
    Relation.CONTAINS: r"(error)?(contains?|includes?|match(es)?|regexp?|like|(start|end)s?|"
    r"prefix|suffix|subset)(string|object|equal|key|matches|match|atleast|text)?",
    Relation.ABOVE: r"(greater|above|gt|atleast|least)(orequal|equal|e)?",
    Relation.BELOW: r"(less|below|lt|atmost|most)(orequal|equal|e)?",
    Relation.IS_A: r"instance|isinstance|instanceof|type|assignable(from)?",
    Relation.RAISES: r"(raises?|throws?|rejects?|panics|warns)(error|async|regexp?|any|exception)*",
}
_IMPLIED = {
    "true": "true", "false": "false", "null": "null", "none": "null", "nil": "null",
    "undefined": "undefined", "zero": "0", "noerror": "null",
}  # fmt: skip
_PRESENCE = frozenset({"ok", "truthy", "defined", "exist", "exists", "falsy"})


@cache
def _meaning(matcher: str) -> tuple[str, bool]:
    """The core of a matcher's name, and whether it is negated."""
    spelled = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", matcher)]
    core = "".join(word for word in spelled if word not in _FILLER and word != "not")
    return ("eq", True) if core == "ne" else (core, "not" in spelled)


@cache
def _relation(core: str) -> Relation:
    known = (relation for relation, names in _RELATIONS.items() if re.fullmatch(names, core))
    return next(known, Relation.OTHER)


def of_matcher(matcher: str, operands: Sequence[Tokens], negated: bool = False) -> list[Claim]:
    """The claims of a named matcher. The operands are the subject, then what is expected."""
    core, says_not = _meaning(matcher)
    negated ^= says_not
    subject, expected = [*operands, (), ()][:2]
    if core in ("true", "false") or core in _PRESENCE:
        holds = (core not in ("false", "falsy")) != negated
        return of_condition(subject, holds, typed=core not in _PRESENCE)
    if core in _IMPLIED:
        claim = Claim(Relation.EQUALS, subject, (_IMPLIED[core],))
    else:
        claim = _matched(core, subject, expected, sum(operands[2:], ()))
    return [claim.inverted() if negated else claim]


def _matched(core: str, subject: Tokens, expected: Tokens, rest: Tokens) -> Claim:
    match relation := _relation(core):
        case Relation.EQUALS if expected:
            return _equality(subject, expected)
        case Relation.ABOVE | Relation.BELOW:
            inclusive = re.search("equal|least|most|te$", core)
            return Claim(relation, subject, expected, detail=("=",) if inclusive else ())
        case Relation.NEAR | Relation.RAISES:
            return Claim(relation, subject, expected, detail=rest)
        case Relation.CONTAINS | Relation.IS_A:
            return Claim(relation, subject, expected)
    return Claim(Relation.OTHER, subject, expected + rest, detail=(core or "holds",))
