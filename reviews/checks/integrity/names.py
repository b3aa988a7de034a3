"""The names that a change retires and brings in, which tell a rename from a new expectation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property


class Names:
    def __init__(self, texts: Callable[[], Iterable[tuple[str, str]]]) -> None:
        """`texts` gives each changed source file before and after. Few changes need them."""
        self._texts = texts

    def renames(self, was: str, now: str) -> bool:
        before, after = self._counts
        return after[was] < before[was] and not before[now] and after[now] > 1

    def is_new(self, name: str) -> bool:
        before, after = self._counts
        return not before[name] and after[name] > 1

    @cached_property
    def _counts(self) -> tuple[Counter[str], Counter[str]]:
        """In how many of the files each name occurs, on either side."""
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        for old, new in self._texts():
            before.update(set(re.findall(r"\w+", old)))
            after.update(set(re.findall(r"\w+", new)))
        return before, after
