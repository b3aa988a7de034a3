"""Decides whether an assertion that replaced another checks less, or checks something else."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from reviews.checks.integrity.claims import Claim, is_value
from reviews.checks.integrity.expectations import (
    is_empty,
    is_respelled,
    is_templated,
    is_within,
    number,
    swapped_words,
    values_of,
    word_counts,
)
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.matcher_names import Relation, name_words
from reviews.checks.integrity.names import NameChanges
from reviews.checks.integrity.tokens import Tokens, is_name, literals, similarity, split, words
from reviews.checks.integrity.word_edits import is_less_exact, is_opposite

_BROAD_TYPES = re.compile(r"(Base|Runtime)?Exception|Throwable|Error|Object")
_BOUNDS = (Relation.ABOVE, Relation.BELOW)
_PARTIAL = (Relation.CONTAINS, Relation.RAISES)


class Loss(StrEnum):
    """The ways in which a test can come to check less. Each value completes "The test ..."."""

    ASSERTION = "lost an assertion"
    LOOSENED = "has an assertion that now accepts more"
    EXPECTATION = "now expects something else"
    CASE = "lost a case"
    CASE_CHANGED = "has a case whose values changed"
    OVERRIDDEN = "is now overridden by one that does nothing"
    DELETED = "was deleted"
    DELETED_WITH_FILE = "was deleted with its file"
    COMMENTED_OUT = "was commented out"
    EMPTIED = "no longer does anything"


@dataclass(frozen=True)
class Edit:
    """The old and the new version of a test or helper."""

    old: Unit
    new: Unit
    names: NameChanges

    def loss(self, old: Claim, new: Claim) -> Loss | None:
        """Return what is lost by replacing the old claim with the new one, if anything."""
        if not new.strength:
            return Loss.LOOSENED
        if old.relation is new.relation is Relation.RAISES and old.negated == new.negated:
            return self._error_loss(old, new)
        if is_empty(old) is not None and is_empty(old) == is_empty(new):
            return Loss.LOOSENED if is_less_exact(old, new) else None
        if (
            new.relation is Relation.EQUALS
            and not new.negated
            and new.subject == old.sized_collection
        ):
            return None
        if old.negated == new.negated and is_opposite(old, new):
            return Loss.EXPECTATION
        if old.relation is new.relation and is_less_exact(old, new):
            return Loss.LOOSENED
        if not is_about_the_same(old, new):
            return self._unrelated_loss(old, new)
        if new == old.inverted():
            return Loss.EXPECTATION
        if self._accepts_more(old, new):
            return Loss.LOOSENED
        return Loss.EXPECTATION if self._expects_otherwise(old, new) else None

    def _error_loss(self, old: Claim, new: Claim) -> Loss | None:
        was, now = _specific_types(old), _specific_types(new)
        # A claim that an error is not raised says more without a type, and less once it names one.
        if old.negated:
            return Loss.LOOSENED if now and not was else None
        if (was and (not now or was < now)) or (
            not new.detail and self._missing_values(old.detail)
        ):
            return Loss.LOOSENED
        is_other_type = was and was.isdisjoint(now) and not self.names.renames(min(was), min(now))
        return Loss.EXPECTATION if is_other_type or self._values_differ(old, new) else None

    def _unrelated_loss(self, old: Claim, new: Claim) -> Loss | None:
        """Return the loss between claims about different subjects, or None.

        It is a harmless rewrite as long as the test still has the values that it expected.
        """
        if old.relation is Relation.RAISES and not old.negated:
            return None if words(old.expected) & words(new.tokens) else Loss.ASSERTION
        if new.relation is Relation.RAISES and not new.negated and self._now_raises(old):
            return Loss.EXPECTATION
        was, now = values_of(old), values_of(new)
        if not self._missing_values(was) or is_within(was, now) or is_respelled(was, now):
            return None
        if new.strength < old.strength and new.relation is not Relation.OTHER:
            return Loss.ASSERTION
        return Loss.ASSERTION if self._values_differ(old, new) else None

    def _now_raises(self, old: Claim) -> bool:
        """Whether a call whose result was checked is still made, with no error caught before."""
        is_call = "(" in old.subject and words(old.subject) <= self.new.words
        return is_call and self.old.words.isdisjoint({"try", "catch", "except"})

    def _accepts_more(self, old: Claim, new: Claim) -> bool:
        if new.relation is Relation.EITHER:
            return old.relation is not Relation.EITHER or _choices(new) > _choices(old)
        if new.sized_collection and new.sized_collection == old.subject and old.strength > 1:
            return old.relation is not Relation.OTHER
        if old.relation is new.relation and old.negated == new.negated:
            return _is_looser(old, new) and not self.follows_inputs(
                old.requirement, new.requirement
            )
        if new.strength >= old.strength:
            return False
        if Relation.OTHER in (old.relation, new.relation) and not new.negated:
            return not new.expected and bool(self._missing_values(old.expected))
        return (
            words(old.subject) == words(new.subject)
            or not is_within(values_of(old), literals(new.tokens))
            or (new.strength == 1 and old.expected != ("true",))
        )

    def _expects_otherwise(self, old: Claim, new: Claim) -> bool:
        if old.relation in _BOUNDS and new.relation in _BOUNDS:
            if old.relation is not new.relation:
                return old.subject == new.subject
            if _is_as_tight(old, new):
                return False
        if old.negated != new.negated:
            return old.relation is new.relation and old.expected == new.expected
        if old.relation is new.relation is Relation.NEAR and old.expected == new.expected:
            return False
        if old.relation is not new.relation and old.strength < 2:
            return False
        if number(old.expected) is not None and number(old.expected) == number(new.expected):
            return False
        if values_of(old) == values_of(new):
            return self._names_differ(old, new)
        is_same_subject = words(old.subject) == words(new.subject)
        is_comparable = old.relation is new.relation and (
            is_same_subject or old.origin == new.origin
        )
        return self._values_differ(old, new) and (
            is_comparable or bool(self._missing_values(values_of(old)))
        )

    def _values_differ(self, old: Claim, new: Claim) -> bool:
        was, now = values_of(old), values_of(new)
        if not was or was == now or is_respelled(was, now) or is_templated(old, new):
            return False
        if not now:
            return self._is_dropped(was, new)
        if old.relation in _PARTIAL and not old.negated and is_within(was, now):
            return False
        if Counter(was) == Counter(now):
            # Only the order changed, which means nothing between braces or among keywords.
            return not {"{", "="}.intersection(old.expected)
        is_spelled_out = all(is_value(claim.expected or claim.detail) for claim in (old, new))
        if not is_spelled_out and (Counter(was) <= Counter(now) or Counter(now) <= Counter(was)):
            return False
        return not self.follows_inputs(was, now) and not self._follows_renames(was, now)

    def _follows_renames(self, was: Tokens, now: Tokens) -> bool:
        """Whether the values differ only by renamed identifiers.

        That happens when a message names a parameter. Only names of several words count, because
        single words are declared too often to tell.
        """
        swaps = swapped_words(was, now)
        is_code = all(len(name_words(word)) > 1 for swap in swaps for word in swap)
        return bool(swaps) and is_code and all(self.names.renames(*swap) for swap in swaps)

    def _is_dropped(self, values: Tokens, new: Claim) -> bool:
        """Whether the values are gone, and not moved into a variable, a parameter or a constant."""
        is_named = any(token[0].isupper() for token in new.expected)
        is_passed_in = set(new.expected).intersection(self.new.function.parameters)
        return bool(self._missing_values(values)) and not is_named and not is_passed_in

    def _names_differ(self, old: Claim, new: Claim) -> bool:
        """Whether another name is now expected, such as `Color.BLUE` in place of `Color.RED`.

        Switching from one of the test's variables to another counts too.
        """
        if len(old.expected) != len(new.expected) or words(old.subject) != words(new.subject):
            return False
        # Qualifiers are ignored, so that `Charsets.UTF_8` equals `StandardCharsets.UTF_8`.
        pairs = zip(_unqualified(old.expected), _unqualified(new.expected), strict=False)
        changed = [(was, now) for was, now in pairs if was != now]
        if len(changed) != 1 or not all(map(is_name, changed[0])):
            return False
        was, now = changed[0]
        if was[0].isupper() and now[0].isupper():
            is_excused = _BROAD_TYPES.fullmatch(was) or self.names.renames(was, now)
            return not is_excused and not self.follows_inputs((was,), (now,))
        return len(old.expected) == 1 and was in self.new.words and now in self.old.words

    def follows_inputs(self, was: Tokens, now: Tokens) -> bool:
        """Whether the expected values only echo an edit of what the test feeds in."""
        inputs_removed, inputs_added = self._input_edit
        dropped, added = word_counts(was) - word_counts(now), word_counts(now) - word_counts(was)
        if dropped or added:
            return dropped.keys() <= inputs_removed.keys() and added.keys() <= inputs_added.keys()
        before, after = self.old.inputs - self.new.inputs, self.new.inputs - self.old.inputs
        return any(is_within((value,), was) for value in before) and any(
            is_within((value,), now) for value in after
        )

    @cached_property
    def _input_edit(self) -> tuple[Counter[str], Counter[str]]:
        before, after = (word_counts(unit.inputs.elements()) for unit in (self.old, self.new))
        return before - after, after - before

    def _missing_values(self, tokens: Tokens) -> Tokens:
        """Return the literals among the tokens that the new test does not mention at all."""
        return tuple(
            value
            for value in literals(tokens)
            if value not in self.new.words and value not in ("true", "false", "null")
        )


def is_about_the_same(old: Claim, new: Claim) -> bool:
    """Whether two claims are about the same subject, or a very similar one."""
    if new.relation is Relation.EITHER:
        return words(old.subject) <= words(new.subject) or old.relation is Relation.EITHER
    pairs = ((old.subject, new.subject), (old.origin, new.origin))
    return any(one and similarity(words(one), words(other)) >= 0.6 for one, other in pairs)


def _specific_types(claim: Claim) -> set[str]:
    return {name for name in claim.expected if not _BROAD_TYPES.fullmatch(name)}


def _is_as_tight(old: Claim, new: Claim) -> bool:
    was, now = number(old.expected), number(new.expected)
    if was is None or now is None:
        return False
    gain = now - was if old.relation is Relation.ABOVE else was - now
    if gain == 0:
        return len(new.detail) <= len(old.detail)
    # Among whole numbers, `>= 1` is `> 0`.
    return gain > 0 or (gain == -1 and bool(old.detail) and not new.detail)


def _is_looser(old: Claim, new: Claim) -> bool:
    if old.relation in _BOUNDS:
        if None not in (number(old.expected), number(new.expected)):
            return not _is_as_tight(old, new)
        return old.expected == new.expected and len(new.detail) > len(old.detail)
    if old.relation is Relation.CONTAINS and not old.negated:
        is_shorter = old.expected != new.expected and is_within(new.expected, old.expected)
        return len(old.expected) == 1 and is_shorter
    return old.relation is Relation.NEAR and _is_more_tolerant(old.detail, new.detail)


def _is_more_tolerant(old: Tokens, new: Tokens) -> bool:
    before, after = split(old, ("?", ":")), split(new, ("?", ":"))
    if len(before) == len(after) == 3 and before[0] == after[0] and "digits" not in old:
        # Both choose their tolerance by the same condition.
        return any(map(_is_more_tolerant, before[1:], after[1:]))
    if not words(new) - {"digits"}:
        return False
    was, now = (number(side) or number(literals(side)) for side in (old, new))
    if was is not None and now is not None:
        return now < was if "digits" in old else now > was
    # Named tolerances may be converted to another type or unit, but not traded for others.
    is_converted = was is now and bool(words(old) & words(new)) and literals(old) == literals(new)
    return old != new and not is_converted and "Zero" not in new


def _unqualified(tokens: Tokens) -> Tokens:
    is_qualifier = [
        tokens[at + 1 : at + 2] == (".",) and tokens[at + 2 : at + 3] != ("class",)
        for at in range(len(tokens))
    ]
    return tuple(token for token, drop in zip(tokens, is_qualifier, strict=True) if not drop)


def _choices(claim: Claim) -> int:
    return len(split(claim.subject, ("||", "&&")))


def resemblance(old: Claim, new: Claim) -> float:
    """Rate how alike two claims are, from 0 to 2.5, by subject, expected value and relation."""
    subjects, origins, expected = map(similarity, old.words, new.words)
    return max(subjects, origins) + expected + (0.5 if old.relation is new.relation else 0)
