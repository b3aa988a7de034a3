"""What the parts of the comparison hand to each other."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.suite import Brake, Case, Stop
from reviews.checks.integrity.syntax import Spot
from reviews.values import Finding, Side, listed, plural


@dataclass(frozen=True)
class Heir:
    """A function on the new side, and what it did not have before."""

    unit: Unit
    assertions: list[Assertion]
    cases: list[Case]


@dataclass(frozen=True)
class Harm:
    """What happened to a test, with the evidence on either side."""

    what: str
    before: Spot | None = None
    after: Spot | None = None

    @classmethod
    def by(cls, brake: Brake) -> "Harm":
        is_partial = brake.condition and brake.stop is not Stop.UNDISCOVERED
        return cls(
            f"{brake.stop} under a condition" if is_partial else brake.stop, after=brake.spot
        )

    def finding(self, victims: Sequence[Unit]) -> Finding:
        names = list(dict.fromkeys(f'"{unit.name}"' for unit in victims))
        if len(names) > 1:
            who = f"Each of {plural(len(names), 'test')} ({listed(names, 3)})"
        else:
            who = f"The {'test' if victims[0].is_test else 'test helper'} {names[0]}"
        spots = [spot for spot in (self.before, self.after) if spot]
        quote = " → ".join(dict.fromkeys(spot.quote for spot in spots))
        side = Side.NEW if self.after else Side.OLD
        # The message names only a few, and a waiver must not stretch to others.
        digest = hashlib.sha256(" ".join(names).encode()).hexdigest() if len(names) > 3 else ""
        return Finding(f"{who} {self.what}.", spots[-1].path, spots[-1].line, side, quote, digest)
