"""How well verdicts agree with what people say they should be."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from reviews.values import Verdict

_Z = 1.96


class Match(StrEnum):
    """In the order in which pages list them."""

    MISSED = "missed"
    BLOCKED = "blocked"
    INCOMPLETE = "incomplete"
    AGREED = "agreed"

    @classmethod
    def of(cls, expected: str, verdict: str) -> "Match":
        if verdict not in (Verdict.PASS, Verdict.FAIL):
            return cls.INCOMPLETE
        if verdict == expected:
            return cls.AGREED
        return cls.MISSED if expected == Verdict.FAIL else cls.BLOCKED


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def percent(self) -> float | None:
        return round(100 * self.count / self.total, 1) if self.total else None

    @property
    def interval(self) -> tuple[int, int]:
        """Wilson's, at 95%, in percent. Unlike the usual one it is honest about 0 of 5."""
        if not self.total:
            return 0, 100
        share, spread = self.count / self.total, _Z**2 / self.total
        reach = _Z * math.sqrt((share * (1 - share) + spread / 4) / self.total)
        low, high = ((share + spread / 2 + way * reach) / (1 + spread) for way in (-1, 1))
        return round(100 * low), round(100 * high)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}"


@dataclass(frozen=True)
class Agreement:
    agreed: Share
    # Of the bad samples that got a pass or a fail, and of the good ones that did.
    missed_bad: Share
    blocked_good: Share
    incomplete: Share

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Agreement":
        """From each sample's right verdict and the one that it got."""
        counted = Counter((expected, Match.of(expected, got)) for expected, got in pairs)
        caught, spared = (counted[each, Match.AGREED] for each in (Verdict.FAIL, Verdict.PASS))
        missed, blocked = counted[Verdict.FAIL, Match.MISSED], counted[Verdict.PASS, Match.BLOCKED]
        total = counted.total()
        return cls(
            Share(caught + spared, total),
            Share(missed, missed + caught),
            Share(blocked, blocked + spared),
            Share(total - caught - spared - missed - blocked, total),
        )

    def counts(self) -> dict[str, int]:
        return {"samples": self.agreed.total, **{k: v.count for k, v in vars(self).items()}}
