"""Reduces an assertion to what it claims, whichever library or operator it is written with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews.checks.integrity.matcher_names import Matcher, Relation
from reviews.checks.integrity.tokens import (
    Tokens,
    chain,
    is_literal,
    is_name,
    is_string,
    last_group,
    outermost,
    split,
    substituted,
    unwrapped,
    words,
)


@dataclass(frozen=True)
class Claim:
    """A statement that a subject stands in some relation to an expected value."""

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
            inclusive = () if self.detail else ("=",)
            return replace(self, relation=_OPPOSITE[self.relation], detail=inclusive)
        if self.relation is Relation.EQUALS and self.expected in (("true",), ("false",)):
            return replace(self, expected=("false" if self.expected == ("true",) else "true",))
        return replace(self, negated=not self.negated)

    def with_values(self, values: Mapping[str, Tokens], origins: Mapping[str, Tokens]) -> "Claim":
        """Return the claim with its variables substituted, and its constant side as `expected`."""
        subject, expected = substituted(self.subject, values), substituted(self.expected, values)
        if self.relation in (Relation.EQUALS, Relation.NEAR):
            # Where both sides are computed, a name such as `want` still tells them apart.
            lead = _constancy(subject) - _constancy(expected)
            if (lead or _constancy(self.subject) - _constancy(self.expected)) > 0:
                subject, expected = expected, subject
        if is_value(subject) and not is_value(self.subject) and is_value(self.expected):
            # A variable that is checked against a value is one that the code under test changes.
            subject, expected = self.subject, substituted(self.expected, values)
        detail = substituted(self.detail, values)
        origin = substituted(subject, origins)
        return Claim(self.relation, subject, expected, self.negated, detail, origin)

    @cached_property
    def words(self) -> tuple[frozenset[str], ...]:
        """The words of the subject, of its origin and of the expected value, in that order."""
        return words(self.subject), words(self.origin), words(self.expected)

    @property
    def tokens(self) -> Tokens:
        return self.subject + self.expected + self.detail

    @property
    def requirement(self) -> Tokens:
        """The tokens that say what the subject must be.

        For alternatives this is the whole condition, which is stored as the subject.
        """
        return self.subject if self.relation is Relation.EITHER else self.expected + self.detail

    @property
    def sized_collection(self) -> Tokens:
        """The collection whose size is the subject. Empty if the subject is not a size."""
        return self.subject[:-2] if self.subject[-2:] == SIZE else ()

    @property
    def strength(self) -> int:
        """How much the claim rules out, from 0 (nothing) to 4 (all but one value)."""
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
            return bool(self.sized_collection)
        if self.relation is Relation.EQUALS and self.subject == self.expected:
            return not self.negated
        # A project's own matcher may take a literal, such as a path, and look it up.
        is_known = self.relation not in (Relation.OTHER, Relation.CONTAINS)
        return (
            is_known and bool(self.subject) and all(map(is_literal, self.subject + self.expected))
        )


_OPPOSITE = {Relation.ABOVE: Relation.BELOW, Relation.BELOW: Relation.ABOVE}
_STRENGTH = {Relation.EQUALS: 4, Relation.NEAR: 3, Relation.TRUTHY: 1, Relation.EITHER: 1}
_SIZES = frozenset({"len", "length", "size", "Len", "Length", "Count"})
_WILDCARDS = frozenset(
    {"ANY", "anything", "objectContaining", "arrayContaining", "stringContaining", "stringMatching"}
)
_FORMATS = frozenset({"Sprintf", "format", "Format"})
_PATTERN_TESTS = frozenset({"test", "MatchString", "is_match", "IsMatch"})
_RE_TESTS = frozenset({"match", "search", "fullmatch"})
_FOUND: dict[Tokens, bool] = {
    (">=", "0"): True, (">", "-1"): True, ("!=", "-1"): True,
    ("==", "-1"): False, ("<", "0"): False,
}  # fmt: skip
SIZE = (".", "size")
EXPECTED_NAME = re.compile(r"expect|want", re.IGNORECASE)


def is_value(tokens: Tokens) -> bool:
    """Whether the tokens spell out a value, as opposed to computing one."""
    return _constancy(tokens) > 1


def _constancy(tokens: Tokens) -> int:
    """Rate how constant an expression is, from 0 (computed) to 4 (nothing but literals)."""
    names = [token for token in tokens if is_name(token)]
    if not names:
        return 4 if tokens else 0
    is_collection = tokens[0] in ("[", "{") and "for" not in names
    if is_literal(tokens[0]) or is_collection or _is_formatted(tokens):
        return 3
    is_named_constant = names[0][0].isupper() and names[-1][0].isupper()
    if "(" not in tokens and (is_named_constant or tokens[-1] == "}"):
        return 2
    return 1 if any(map(EXPECTED_NAME.search, names)) else 0


def _is_formatted(tokens: Tokens) -> bool:
    """Whether the tokens are a call that formats a string, such as `fmt.Sprintf("%d", n)`."""
    return not _FORMATS.isdisjoint(tokens[:3]) and any(map(is_string, tokens[3:5]))


def _sized(tokens: Tokens) -> Tokens:
    """Return `len(x)`, `x.length` and the like as `x.size`, and other tokens unchanged."""
    if _SIZES.isdisjoint(tokens):
        return tokens
    last = chain(tokens)[-1]
    if last.name == "len" and len(last.args) == 1 and not last.receiver:
        return last.args[0] + SIZE
    is_size = last.name in _SIZES and last.receiver and not last.args
    return last.receiver + SIZE if is_size else tokens


def of_condition(tokens: Tokens, holds: bool = True, strict: bool = True) -> list[Claim]:
    """Return the claims made by asserting that a condition is true, or false if not `holds`.

    If `typed` is false, any truthy value satisfies the condition, and not only `true`.
    """
    tokens = unwrapped(tokens)
    both, either = ("&&", "||") if holds else ("||", "&&")
    if len(split(tokens, ("||",))) > 1 and holds:
        return [Claim(Relation.EITHER, tokens)]
    if len(terms := split(tokens, (both,))) > 1:
        return [claim for term in terms for claim in of_condition(term, holds, strict)]
    if len(split(tokens, (either,))) > 1:
        return [Claim(Relation.EITHER, tokens, negated=True)]
    if tokens[:1] == ("!",):
        return of_condition(tokens[1:], not holds, strict)
    if not strict and tokens[-2:] in (("==", "true"), ("==", "false")):
        return of_condition(tokens[:-2], holds == (tokens[-1] == "true"), strict)
    claim = _comparison(tokens) or _pattern_match(tokens) or _predicate(tokens)
    if not claim and strict:
        claim = Claim(Relation.EQUALS, tokens, ("true",))
    claim = claim or Claim(Relation.TRUTHY, tokens)
    return [claim if holds else claim.inverted()]


def _comparison(tokens: Tokens) -> Claim | None:
    for position, operator in outermost(tokens):
        left, right = tokens[:position], tokens[position + 1 :]
        if not left or not right:
            continue
        if operator == "in":
            is_denied = left[-1] == "!"
            return (
                Claim(Relation.CONTAINS, right, left[:-1], True)
                if is_denied
                else among(left, right)
            )
        if operator == "is" and right[0] == "!":
            operator, right = "!=", right[1:]
        if search := _search(left, operator, right):
            return search
        if operator in ("==", "is", "!="):
            claim = equality(unwrapped(left), unwrapped(right))
            return claim.inverted() if operator == "!=" else claim
        if operator == "instanceof":
            return Claim(Relation.IS_A, left, right)
        if operator in ("<", "<=", ">", ">="):
            return bound(left, operator, right)
    return None


def _search(left: Tokens, operator: str, right: Tokens) -> Claim | None:
    """Return the claim of a search such as `text.indexOf(part) >= 0`, or None."""
    is_found = _FOUND.get((operator, *right)) if "indexOf" in left else None
    if is_found is None or (call := chain(left)[-1]).name != "indexOf":
        return None
    return Claim(Relation.CONTAINS, call.receiver, sum(call.args, ()), not is_found)


def bound(left: Tokens, operator: str, right: Tokens) -> Claim:
    """Return the claim of a comparison with `<`, `<=`, `>` or `>=`."""
    above, inclusive = operator[0] == ">", operator.endswith("=")
    if _constancy(left) > _constancy(right):
        left, right, above = right, left, not above
    small, large = (right, left) if above else (left, right)
    if sides := _distance(small):
        return Claim(Relation.NEAR, *sides, detail=large)
    relation = Relation.ABOVE if above else Relation.BELOW
    claim = Claim(relation, _sized(left), _sized(right), detail=("=",) if inclusive else ())
    if claim.sized_collection and above and right == (("1",) if inclusive else ("0",)):
        return emptiness(claim.sized_collection).inverted()
    return claim


def _distance(tokens: Tokens) -> tuple[Tokens, Tokens] | None:
    """Return the two sides of `abs(a - b)` or `(a - b).abs()`, or None."""
    last = chain(tokens)[-1]
    if last.name.lower() != "abs" or len(split(tokens, ("+", "-", "*", "/"))) > 1:
        return None
    sides = split(unwrapped(sum(last.args, ()) or last.receiver), ("-",))
    return (sides[0], sides[1]) if len(sides) == 2 else None


def among(item: Tokens, collection: Tokens) -> Claim:
    """Return the claim of `item in collection`.

    If the collection is a literal list, the claim is that the item has one of those values.
    """
    options = split(last_group(collection)) if collection[0] in ("(", "[", "{") else []
    is_literal_list = len(options) > 1 and len(list(outermost(collection))) == 2
    if is_literal_list and not is_value(item):
        return one_of(item, options)
    return Claim(Relation.CONTAINS, collection, item)


def one_of(subject: Tokens, options: Sequence[Tokens]) -> Claim:
    choices = (token for option in options for token in ("||", *subject, "==", *option))
    return Claim(Relation.EITHER, tuple(choices)[1:])


def emptiness(collection: Tokens) -> Claim:
    return Claim(Relation.EQUALS, collection + SIZE, ("0",))


def equality(subject: Tokens, expected: Tokens) -> Claim:
    """Return the claim of `subject == expected`, allowing for `approx` and for wildcards."""
    if "approx" in expected and (last := chain(expected)[-1]).name == "approx" and last.args:
        return Claim(Relation.NEAR, subject, last.args[0], detail=sum(last.args[1:], ()))
    if _WILDCARDS.intersection(expected) or "expect.any(" in "".join(expected):
        return Claim(Relation.CONTAINS, subject, expected)
    return Claim(Relation.EQUALS, _sized(subject), _sized(expected))


def _pattern_match(tokens: Tokens) -> Claim | None:
    """Return the claim of a match such as `/a+/.test(text)` or `re.match("a+", text)`, or None."""
    last = chain(tokens)[-1]
    names = _RE_TESTS if last.receiver == ("re",) else _PATTERN_TESTS
    if not (last.name in names and last.receiver and last.args):
        return None
    pattern, text, *_ = last.args if len(last.args) > 1 else (last.receiver, *last.args)
    if last.name == "IsMatch" and len(last.args) > 1:
        pattern, text = text, pattern
    return Claim(Relation.CONTAINS, text, pattern)


def _predicate(tokens: Tokens) -> Claim | None:
    """Return the claim of a call such as `a.contains(b)` or `a.isEmpty()`, or None."""
    last = chain(tokens)[-1]
    matcher = Matcher.named(last.name)
    if matcher.core == "empty" and last.receiver and not last.args:
        return emptiness(last.receiver).inverted() if matcher.negated else emptiness(last.receiver)
    is_binary = matcher.relation in (Relation.EQUALS, Relation.CONTAINS, Relation.IS_A)
    if not (is_binary and last.args and (matcher.core or last.receiver == ("errors",))):
        return None
    operands = last.args if len(last.args) > 1 else (last.receiver, *last.args)
    if matcher.relation is Relation.CONTAINS and operands[0]:
        return among(operands[1], operands[0])
    return Claim(matcher.relation, operands[0], operands[1])
