"""How well verdicts agree with what people say they should be."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from reviews.values import TO_CONFIRM, Verdict

# A 95% interval reaches this many standard deviations to each side.
_Z_95 = 1.96


class Match(StrEnum):
    """How a verdict compares with the right one. Pages list samples in this order."""

    MISSED = "missed"
    BLOCKED = "blocked"
    INCOMPLETE = "incomplete"
    # It waits for a person's confirmation, so it is neither missed nor blocked.
    TO_CONFIRM = "confirm"
    AGREED = "agreed"

    @classmethod
    def of(cls, expected: str, verdict: str) -> "Match":
        if verdict == TO_CONFIRM:
            return cls.TO_CONFIRM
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
        """The 95% Wilson interval, in percent.

        The normal approximation is not used, because it has no width at all for 0 of 5.
        """
        if not self.total:
            return 0, 100
        share, spread = self.count / self.total, _Z_95**2 / self.total
        centre = share + spread / 2
        margin = _Z_95 * math.sqrt((share * (1 - share) + spread / 4) / self.total)
        low, high = (centre - margin) / (1 + spread), (centre + margin) / (1 + spread)
        return round(100 * low), round(100 * high)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}"


@dataclass(frozen=True)
class Agreement:
    agreed: Share
    # These two are shares of the bad samples and of the good ones that got a pass or a fail.
    missed_bad: Share
    blocked_good: Share
    incomplete: Share
    to_confirm: Share

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Agreement":
        """Count agreement from pairs of a sample's right verdict and the verdict that it got."""
        counted = Counter((expected, Match.of(expected, got)) for expected, got in pairs)
        caught, passed = counted[Verdict.FAIL, Match.AGREED], counted[Verdict.PASS, Match.AGREED]
        missed, blocked = counted[Verdict.FAIL, Match.MISSED], counted[Verdict.PASS, Match.BLOCKED]
        total = counted.total()
        waiting = sum(n for (_, match), n in counted.items() if match is Match.TO_CONFIRM)
        return cls(
            Share(caught + passed, total),
            Share(missed, missed + caught),
            Share(blocked, blocked + passed),
            Share(total - caught - passed - missed - blocked - waiting, total),
            Share(waiting, total),
        )

    def counts(self) -> dict[str, int]:
        return {"samples": self.agreed.total, **{k: v.count for k, v in vars(self).items()}}
