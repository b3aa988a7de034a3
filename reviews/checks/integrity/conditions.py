"""Compares the conditions under which tests are skipped."""

from reviews.checks.integrity.matcher_names import name_words
from reviews.checks.integrity.tokens import (
    Tokens,
    is_name,
    joined,
    literals,
    negated,
    outermost,
    split,
    unwrapped,
)

_NEGATIONS = frozenset({"!", "!=", "null", "not", "no", "missing", "unavailable"})


def implies(one: Tokens, other: Tokens) -> bool:
    """Whether `other` holds wherever `one` does, as far as their text shows."""
    one, other = _push_negation_inward(one), _push_negation_inward(other)
    if one == other:
        return True
    if len(terms := split(one, ("||",))) > 1:
        return all(implies(term, other) for term in terms)
    if len(terms := split(other, ("||",))) > 1:
        return any(implies(one, term) for term in terms)
    if len(terms := split(other, ("&&",))) > 1:
        return all(implies(one, term) for term in terms)
    if len(terms := split(one, ("&&",))) > 1:
        return any(implies(term, other) for term in terms)
    return _is_tighter_bound(one, other) or _is_reworded(one, other)


def always_holds(condition: Tokens) -> bool:
    """Whether the condition is true everywhere, as far as its text shows."""
    condition = _push_negation_inward(condition)
    if len(terms := split(condition, ("||",))) > 1:
        plain = set(map(unwrapped, terms))
        return any(always_holds(term) or unwrapped(negated(term)) in plain for term in plain)
    if len(terms := split(condition, ("&&",))) > 1:
        return all(map(always_holds, terms))
    return "".join(condition) in ("true", "1", "!false", "!(false)", "!0", "!(0)")


def _push_negation_inward(condition: Tokens) -> Tokens:
    """Return the condition with an outer negation moved inside, by De Morgan's laws."""
    condition = unwrapped(condition)
    inner = negated(condition)
    if condition[:1] != ("!",) or len(inner) > len(condition):
        return condition
    for operator, dual in (("||", "&&"), ("&&", "||")):
        if len(terms := split(inner, (operator,))) > 1:
            return joined(dual, map(negated, terms))
    return negated(inner)


def _is_tighter_bound(one: Tokens, other: Tokens) -> bool:
    """Whether `one` is the same bound as `other` or tighter, as `v < (3, 6)` is to `v < (3, 8)`."""
    shapes = [[token for token in side if not token.isdecimal()] for side in (one, other)]
    signs = {token[0] for _, token in outermost(one) if token in ("<", "<=", ">", ">=")}
    if shapes[0] != shapes[1] or len(signs) != 1:
        return False
    mine, theirs = ([float(token) for token in side if token.isdecimal()] for side in (one, other))
    return mine <= theirs if signs == {"<"} else mine >= theirs


def _is_reworded(one: Tokens, other: Tokens) -> bool:
    """Whether one condition only adds words to the other.

    An example is `yaml is None` and `yaml_not_available()`.
    """
    if set(literals(one)) - {"null"} != set(literals(other)) - {"null"}:
        return False
    (mine, mine_negated), (theirs, theirs_negated) = (
        _words_and_negation(one),
        _words_and_negation(other),
    )
    is_renamed = set(filter(is_name, one)) != set(filter(is_name, other))
    is_about_the_same = bool(mine and theirs) and (mine <= theirs or theirs <= mine)
    return is_renamed and is_about_the_same and mine_negated == theirs_negated


def _words_and_negation(condition: Tokens) -> tuple[set[str], bool]:
    """Return the condition's words without negations, and whether it is negated overall."""
    terms = [word for token in condition for word in name_words(token) or [token]]
    negations = sum(word in _NEGATIONS for word in terms)
    return {word for word in terms if word.isalnum()} - _NEGATIONS - {"is"}, negations % 2 == 1
