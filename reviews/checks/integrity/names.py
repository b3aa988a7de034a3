"""Tracks the names that a change declares and removes, to tell a rename from a new expectation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reviews.formats import paths

_DECLARATIONS = (
    re.compile(r"\b(?:class|def|fn|func|function|struct|record|interface|type|as) (\w+)"),
    # Variables, constants and properties.
    re.compile(r"(?<![.\w])(\w+) *(?::?=(?!=)|\{ *get)"),
    re.compile(r"\benum ([^{;]*\{[^};]*)"),
)
# Matches fields and enum members. It is not used on tests, where such a line is more often an
# expected value.
_MEMBER = re.compile(r"(?m)^[ \t]+(?:pub )?(\w+)")
_PARAMETER = re.compile(r"[(,]\s*(?:[\w<>\[\]?]+ )?([a-z]\w*)(?=[,):])")
_REUSE = re.compile(r"(?:extends|class \w+(?:<.*>)? *:) *(\w+)|\b(\w+)\.class\b|class \w+\(([^)]*)")

# Returns the path of each changed source file, with its text before and after.
Texts = Callable[[], Iterable[tuple[str, str, str]]]


@dataclass
class _NameCounts:
    """The names on one side: those declared, those in product code, and classes that are reused."""

    declared: Counter[str] = field(default_factory=Counter)
    in_product: Counter[str] = field(default_factory=Counter)
    reused: set[str] = field(default_factory=set)

    def add(self, path: str, text: str) -> None:
        self.reused.update(re.findall(r"\w+", " ".join(map(" ".join, _REUSE.findall(text)))))
        self.declared.update(_names(text, _DECLARATIONS))
        if not paths.is_test(path):
            self.declared.update(_names(text, (_MEMBER, _PARAMETER)))
            self.in_product.update(re.findall(r"\w+", text))


def _names(text: str, patterns: Iterable[re.Pattern[str]]) -> Iterator[str]:
    for pattern in patterns:
        yield from re.findall(r"\w+", " ".join(pattern.findall(text)))


class NameChanges:
    """Answers questions about how the names in the changed files differ between the two sides."""

    def __init__(self, texts: Texts) -> None:
        """`texts` is called only when needed, because few changes raise a question about names."""
        self._texts = texts

    def renames(self, was: str, now: str) -> bool:
        """Whether the change removes a declaration of `was` and adds one of `now`."""
        before, after = (side.declared for side in self._sides)
        return after[was] < before[was] and after[now] > before[now]

    def is_introduced(self, name: str) -> bool:
        """Whether the product code mentions the name more often than before."""
        before, after = self._sides
        return after.in_product[name] > before.in_product[name]

    def is_reused(self, name: str) -> bool:
        """Whether a class is now extended, or listed in a suite."""
        return name in self._sides[1].reused

    @cached_property
    def _sides(self) -> tuple[_NameCounts, _NameCounts]:
        before, after = _NameCounts(), _NameCounts()
        for path, old, new in self._texts():
            before.add(path, old)
            after.add(path, new)
        return before, after
