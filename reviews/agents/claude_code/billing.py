"""Charges for a run of Claude Code in one sum, since the harness does not see its calls."""

from dataclasses import replace
from decimal import Decimal

from reviews.agents.claude_code import events
from reviews.agents.session import Session
from reviews.agents.spending import Cost, Tokens, price

_MIN_RESERVATION, _MAX_RESERVATION = Decimal(1), Decimal(8)
# Claude Code checks its cap only after each call. So the cap is this share of the reservation, and
# the rest covers the call that goes past it.
_CAP_SHARE = Decimal("0.75")


class Bill:
    def __init__(self, session: Session) -> None:
        self._session = session
        # Leave some of the budget unreserved, since other features may be building under it.
        self._reserved = max(
            _MIN_RESERVATION, min(_MAX_RESERVATION, round(session.meter.room() * _CAP_SHARE, 2))
        )
        self._ticket = session.meter.reserve(session.model, self._reserved)
        self.cap = self._reserved * _CAP_SHARE
        self.has_begun = False
        self._replies: dict[str, Tokens] = {}

    def record_reply(self, reply: events.Message) -> None:
        # Assume the longest reply. The usage is printed as it stood before the output was known.
        self._replies[reply.id] = replace(reply.usage.tokens, output=self._session.reply.tokens)

    def settle(self, result: events.Event | None) -> None:
        if result and result.total_cost_usd is not None:
            tokens, cost = result.usage.tokens, Cost(round(result.total_cost_usd, 6))
        elif not self.has_begun:
            tokens, cost = Tokens(), Cost(Decimal(0))
        else:
            tokens, cost = Tokens(), Cost(min(self._upper_bound(), self._reserved), estimated=True)
        self._session.meter.settle(self._ticket, tokens, cost)

    def _upper_bound(self) -> Decimal:
        """Estimate the cost of a run that ended without reporting it, perhaps in mid-call."""
        unseen = Tokens(cache_write=self._session.context_tokens, output=self._session.reply.tokens)
        calls = (*self._replies.values(), unseen)
        return sum((price(self._session.model, call).dollars for call in calls), Decimal(0))
