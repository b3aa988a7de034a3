"""Paying for Claude Code, whose calls the harness does not see: one sum for all of them."""

from dataclasses import replace
from decimal import Decimal

from reviews import limits
from reviews.agents.claude_code import events
from reviews.agents.session import Session
from reviews.agents.spending import Cost, Tokens, price

_LEAST, _MOST = Decimal(1), Decimal(8)
# It looks at its cap only after a call, so the rest is for the call that goes past it.
_CAP_SHARE = Decimal("0.75")


class Bill:
    def __init__(self, session: Session) -> None:
        self._session = session
        # Not all that is left, since other features may be building under the same budget.
        self._reserved = max(_LEAST, min(_MOST, round(session.meter.room() * _CAP_SHARE, 2)))
        self._ticket = session.meter.reserve(session.model, self._reserved)
        self.cap = self._reserved * _CAP_SHARE
        self.has_begun = False
        self._replies: dict[str, Tokens] = {}

    def note(self, reply: events.Message) -> None:
        # Its usage is printed as it stood when the reply began, before the output was known.
        self._replies[reply.id] = replace(reply.usage.tokens, output=limits.REPLY_TOKENS)

    def settle(self, result: events.Event | None) -> None:
        if result and result.total_cost_usd is not None:
            tokens, cost = result.usage.tokens, Cost(round(result.total_cost_usd, 6))
        elif not self.has_begun:
            tokens, cost = Tokens(), Cost(Decimal(0))
        else:
            tokens, cost = Tokens(), Cost(min(self._at_most(), self._reserved), estimated=True)
        self._session.meter.settle(self._ticket, tokens, cost)

    def _at_most(self) -> Decimal:
        """For a run that ended before it gave its cost, perhaps in the middle of a call."""
        unseen = Tokens(cache_write=self._session.context_tokens, output=limits.REPLY_TOKENS)
        calls = (*self._replies.values(), unseen)
        return sum((price(self._session.model, call).dollars for call in calls), Decimal(0))
