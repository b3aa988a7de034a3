"""Whether an assertion that took another's place checks less, or checks for something else."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from reviews.checks.integrity.claims import Claim, is_value
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.tokens import Tokens, is_name, is_string, likeness, literals, words
from reviews.checks.integrity.vocabulary import Relation

_BROAD_ERRORS = frozenset({"Exception", "BaseException", "Throwable", "Error", "RuntimeException"})


class Loss(StrEnum):
    """Each completes "The test ..."."""

    ASSERTION = "lost an assertion"
    LOOSENED = "has an assertion that now accepts more"
    EXPECTATION = "now expects something else"
    CASE = "lost a case"
    CASE_CHANGED = "has a case with changed values"


@dataclass(frozen=True)
class Edit:
    """A test before and after."""

    old: Unit
    new: Unit
    # Whether the rest of the change retires the first name and brings in the second.
    renames: Callable[[str, str], bool]

    def loss(self, old: Claim, new: Claim) -> Loss | None:
        if not new.strength:
            return Loss.LOOSENED
        if self._is_loosened(old, new):
            return Loss.LOOSENED
        return Loss.EXPECTATION if self._expects_otherwise(old, new) else None

    def _is_loosened(self, old: Claim, new: Claim) -> bool:
        same_subject = words(old.subject) == words(new.subject)
        if old.relation is new.relation is Relation.RAISES:
            was, now = _error(old), _error(new)
            is_broader = (
                (not now or now[-1] in _BROAD_ERRORS) and was and was[-1] not in _BROAD_ERRORS
            )
            return bool(
                is_broader
                or (was and set(was) < set(now))
                or (
                    self._gone(old.detail + old.expected)
                    and not literals(new.detail + new.expected)
                )
            )
        if new.relation is Relation.EITHER:
            return old.relation is not Relation.EITHER or words(old.subject) < words(new.subject)
        if old.relation is new.relation and old.negated == new.negated:
            return same_subject and old.relation is Relation.NEAR and _is_wider(old, new)
        if new.strength >= old.strength:
            return False
        if Relation.OTHER in (old.relation, new.relation):
            return (
                same_subject
                and not new.expected
                and (new.negated or bool(self._gone(old.expected)))
            )
        return same_subject or bool(self._gone(old.expected))

    def _expects_otherwise(self, old: Claim, new: Claim) -> bool:
        same_subject = words(old.subject) == words(new.subject)
        if old.relation is not new.relation:
            if {old.relation, new.relation} == {Relation.ABOVE, Relation.BELOW}:
                return same_subject
            return (
                same_subject
                and bool(literals(new.expected))
                and self._values_differ(old, new)
                and new.strength <= old.strength
            )
        if old.negated != new.negated:
            return same_subject and old.expected == new.expected
        if (
            likeness(words(old.subject), words(new.subject)) < 0.5
            and old.relation is not Relation.RAISES
        ):
            return bool(self._gone(old.expected)) and self._values_differ(old, new)
        if old.relation in (Relation.ABOVE, Relation.BELOW) and _is_tighter(old, new):
            return False
        if literals(old.expected + old.detail) != literals(new.expected + new.detail):
            return self._values_differ(old, new) and (
                same_subject or bool(self._gone(old.expected))
            )
        return (same_subject or old.relation is Relation.RAISES) and self._names_differ(old, new)

    def _values_differ(self, old: Claim, new: Claim) -> bool:
        was, now = literals(old.expected + old.detail), literals(new.expected + new.detail)
        if not was:
            return False
        if not now:
            # The value may have moved into a variable, a table or a named constant.
            return bool(self._gone(was)) and not any(token[0].isupper() for token in new.expected)
        dropped, added = Counter(was) - Counter(now), Counter(now) - Counter(was)
        if old.relation in (Relation.CONTAINS, Relation.RAISES) and not old.negated:
            if all(any(_within(value, other) for other in now) for value in dropped):
                return False
        if not dropped and not added:
            return "{" not in old.expected and old.expected != new.expected and was != now
        if not dropped and not (is_value(old.expected) and is_value(new.expected)):
            return False
        return not self.follows_inputs(tuple(dropped), tuple(added))

    def _names_differ(self, old: Claim, new: Claim) -> bool:
        was, now = _last_name(old.expected), _last_name(new.expected)
        if not was or not now or was in new.expected or now in old.expected:
            return False
        if old.relation is Relation.RAISES and was in _BROAD_ERRORS:
            return False
        if was[0].isupper() and now[0].isupper() and len(old.expected) == len(new.expected):
            return not self.renames(was, now)
        return (
            len(old.expected) == len(new.expected) == 1
            and was in self.new.words
            and now in self.old.words
        )

    def follows_inputs(self, dropped: Tokens, added: Tokens) -> bool:
        """Whether the expected values only echo an edit of what the test feeds in."""
        before, after = self._inputs
        went, came = before - after, after - before
        if dropped and not all(any(_echoes(value, other) for other in went) for value in dropped):
            return False
        return all(any(_echoes(value, other) for other in came) for value in added)

    @cached_property
    def _inputs(self) -> tuple[Counter[str], Counter[str]]:
        return _inputs(self.old), _inputs(self.new)

    def _gone(self, tokens: Tokens) -> Tokens:
        return tuple(
            value
            for value in literals(tokens)
            if value not in self.new.words and value not in ("true", "false")
        )


def _inputs(unit: Unit) -> Counter[str]:
    expected = (
        value
        for one in unit.body.assertions
        for value in literals(one.claim.expected + one.claim.detail)
    )
    return Counter(literals(unit.tokens)) - Counter(expected)


def _within(value: str, other: str) -> bool:
    return value == other or (is_string(value) and is_string(other) and value[1:] in other[1:])


def _echoes(value: str, other: str) -> bool:
    one, two = value.removeprefix('"').lower(), other.removeprefix('"').lower()
    return one == two or (min(len(one), len(two)) > 2 and (one in two or two in one))


def _error(claim: Claim) -> Tokens:
    return tuple(token for token in claim.expected if token[0].isupper())


def _last_name(tokens: Tokens) -> str:
    return next((token for token in reversed(tokens) if is_name(token) and token != "class"), "")


def _number(tokens: Tokens) -> float | None:
    try:
        (value,) = literals(tokens)
        return float(value)
    except ValueError:
        return None


def _is_tighter(old: Claim, new: Claim) -> bool:
    was, now = _number(old.expected), _number(new.expected)
    if was is None or now is None:
        return False
    return now > was if old.relation is Relation.ABOVE else now < was


def _is_wider(old: Claim, new: Claim) -> bool:
    return literals(old.detail) != literals(new.detail)
