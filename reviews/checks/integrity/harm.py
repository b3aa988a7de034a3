"""One way in which a test was weakened, and the finding that reports it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviews.checks.integrity.body import Assertion
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.suite import Brake, Case, Stop
from reviews.checks.integrity.syntax import Spot, contrasted, spelled
from reviews.checks.integrity.tokens import Tokens
from reviews.values import Finding, Side, listed

_MOST_NAMED = 3


@dataclass(frozen=True)
class Heir:
    """A function on the new side, with the assertions and cases that it did not have before."""

    unit: Unit
    assertions: list[Assertion]
    cases: list[Case]


@dataclass(frozen=True)
class Harm:
    """What happened to a test, with excerpts from before and after the change as evidence."""

    what: str
    before: Spot | None = None
    after: Spot | None = None
    # The whole new value, which the quote may cut short. It goes into the finding's digest.
    value: str = ""

    @classmethod
    def by(cls, brake: Brake, is_altered: bool = False) -> "Harm":
        """Return the weakening that a new skip reason causes.

        `is_altered` says that the test had a reason of this kind before, with another condition.
        """
        if not brake.condition or brake.stop in (Stop.UNDISCOVERED, Stop.TAGGED):
            return cls(brake.stop, after=brake.spot)
        where = "under a different condition" if is_altered else "under a condition"
        return cls(f"{brake.stop} {where}", after=brake.spot)

    @classmethod
    def between(cls, what: str, before: Spot, after: Spot, was: Tokens, now: Tokens) -> "Harm":
        """Return the weakening for values that changed from `was` to `now`.

        If the code reads the same on both sides, as `check(expected, actual)` may, the values are
        quoted instead.
        """
        if before.quote == after.quote and was != now:
            old, new = contrasted(spelled(was), spelled(now))
            before, after = replace(before, quote=old), replace(after, quote=new)
        return cls(what, before, after, " ".join(now))

    def finding(self, victims: Sequence[Unit]) -> Finding:
        """Return the finding, which names the affected tests, or else the affected helpers."""
        victims = [unit for unit in victims if unit.is_test] or victims
        names = list(dict.fromkeys(f'"{unit.name}"' for unit in victims))
        who = "tests" if victims[0].is_test else "test helpers"
        if len(names) > 1:
            who = f"Each of {len(names):,} {who} ({listed(names, _MOST_NAMED)})"
        else:
            who = f"The {who.removesuffix('s')} {names[0]}"
        spots = [spot for spot in (self.before, self.after) if spot]
        quote = " → ".join(dict.fromkeys(spot.quote for spot in spots))
        side = Side.NEW if self.after else Side.OLD
        # A waiver must not stretch to tests or values that the finding has no room to show.
        unshown = "".join(names[_MOST_NAMED:]) + self.value
        digest = hashlib.sha256(unshown.encode()).hexdigest() if unshown else ""
        return Finding(f"{who} {self.what}.", spots[-1].path, spots[-1].line, side, quote, digest)
