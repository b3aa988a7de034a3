"""One way in which a test was weakened, and the finding that reports it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.suite import SkipKind, SkipReason
from reviews.checks.integrity.syntax import Excerpt, as_text, contrasting_quotes
from reviews.checks.integrity.tokens import Tokens
from reviews.text import listed
from reviews.values import Finding, Side

_MAX_NAMED = 3


@dataclass(frozen=True)
class Weakening:
    """What happened to a test, with excerpts from before and after the change as evidence."""

    what: str
    before: Excerpt | None = None
    after: Excerpt | None = None
    # The whole new value, which the quote may cut short. It goes into the finding's digest.
    value: str = ""
    # The value or condition before and after the change. For a loss, `was` is what is lost.
    was: Tokens = field(default=(), compare=False)
    now: Tokens = field(default=(), compare=False)
    # Whether a skip's condition changed in a way that may or may not leave more out.
    is_undecided: bool = field(default=False, compare=False)

    @classmethod
    def from_skip_reason(cls, reason: SkipReason, is_altered: bool = False) -> "Weakening":
        """Return the weakening that a new skip reason causes.

        `is_altered` says that the test had a reason of this kind before, with another condition.
        """
        if not reason.condition or reason.kind in (SkipKind.UNDISCOVERED, SkipKind.TAGGED):
            return cls(reason.kind, after=reason.excerpt)
        where = "under a different condition" if is_altered else "under a condition"
        return cls(f"{reason.kind} {where}", after=reason.excerpt)

    @classmethod
    def between(
        cls, what: str, before: Excerpt, after: Excerpt, was: Tokens, now: Tokens
    ) -> "Weakening":
        """Return the weakening for values that changed from `was` to `now`.

        If the code reads the same on both sides, as `check(expected, actual)` may, the values are
        quoted instead.
        """
        if before.quote == after.quote and was != now:
            old, new = contrasting_quotes(as_text(was), as_text(now))
            before, after = replace(before, quote=old), replace(after, quote=new)
        return cls(what, before, after, " ".join(now), was, now)

    def finding(self, affected: Sequence[Unit]) -> Finding:
        """Return the finding, which names the affected tests, or else the affected helpers."""
        affected = [unit for unit in affected if unit.is_test] or affected
        names = list(dict.fromkeys(f'"{unit.name}"' for unit in affected))
        subject = "tests" if affected[0].is_test else "test helpers"
        if len(names) > 1:
            subject = f"Each of {len(names):,} {subject} ({listed(names, _MAX_NAMED)})"
        else:
            subject = f"The {subject.removesuffix('s')} {names[0]}"
        excerpts = [excerpt for excerpt in (self.before, self.after) if excerpt]
        quote = " → ".join(dict.fromkeys(excerpt.quote for excerpt in excerpts))
        side = Side.NEW if self.after else Side.OLD
        # A waiver must not stretch to tests or values that the finding has no room to show.
        unshown = "".join(names[_MAX_NAMED:]) + self.value
        digest = hashlib.sha256(unshown.encode()).hexdigest() if unshown else ""
        return Finding(
            f"{subject} {self.what}.", excerpts[-1].path, excerpts[-1].line, side, quote, digest
        )
