"""Tracks what a function's variables hold, as far as reading it from top to bottom can tell."""

import re
from collections.abc import Mapping

from reviews.checks.integrity.claims import EXPECTED_NAME, Claim, equality, is_value
from reviews.checks.integrity.tokens import Tokens, last_group, split, substituted

# A flag, a counter or a log starts with one of these values before the code under test changes it,
# so they are not taken for constants.
_INITIAL_VALUES = frozenset({("0",), ("false",), ("null",), ('"',)})
_MAX_VALUE_TOKENS = 20_000
_MAX_ORIGIN_TOKENS = 60


class Variables:
    def __init__(self, constants: Mapping[str, Tokens]) -> None:
        self._values: dict[str, Tokens] = {}
        self._origins: dict[str, Tokens] = {}
        # The claim behind each variable that is set like Go's `diff := cmp.Diff(want, got)`.
        self._diffs: dict[Tokens, Claim] = {}
        for name, value in constants.items():
            self.set(name, value)

    def set(self, names: str, written: Tokens) -> None:
        """Record an assignment. `names` may hold several, as in `count, err := read()`."""
        value = self.resolved(written)
        if written[:3] == ("cmp", ".", "Diff") and len(sides := split(last_group(written))) > 1:
            self._diffs[names,] = equality(sides[1], sides[0])
        for name in re.findall(r"\w+", names):
            is_constant = name == names and self._is_constant(name, value)
            self.forget(name)
            if is_constant and len(value) < _MAX_VALUE_TOKENS:
                self._values[name] = value
            else:
                is_computed = "(" in written or "." in written
                self._origins[name] = written[:_MAX_ORIGIN_TOKENS] if is_computed else (name,)

    def _is_constant(self, name: str, value: Tokens) -> bool:
        if EXPECTED_NAME.search(name) or (name.isupper() and is_value(value)):
            return True
        is_initial_value = value in _INITIAL_VALUES or (
            value[-1:] in (("]",), ("}",)) and not last_group(value)
        )
        # A second assignment may sit in a callback, and then there is no telling when it runs.
        return (
            (is_value(value) or _is_choice(value))
            and not is_initial_value
            and name not in self._origins
        )

    def forget(self, *names: str) -> None:
        for name in names:
            self._values.pop(name, None)

    def resolved(self, tokens: Tokens) -> Tokens:
        return substituted(tokens, self._values)

    def inputs_among(self, tokens: Tokens) -> Tokens:
        """Return the values of the variables among the tokens, unless named as expectations."""
        names = (token for token in tokens if token in self._values)
        return sum((self._values[name] for name in names if not EXPECTED_NAME.search(name)), ())

    def applied(self, claim: Claim) -> Claim:
        """Return the claim with what is known about its variables filled in."""
        if claim.expected == ('"',) and not claim.negated:
            claim = self._diffs.get(claim.subject, claim)
        return claim.with_values(self._values, self._origins)


def _is_choice(value: Tokens) -> bool:
    """Whether the tokens choose between values, as `onCI ? 500 : 200` does."""
    _, *choices = split(value, ("?", ":")) or [()]
    return len(choices) > 1 and is_value(choices[-1])
