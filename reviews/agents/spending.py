"""The prices of model calls, and the meters that reserve money before each call."""

import os
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Protocol

from reviews import limits
from reviews.agents import providers
from reviews.errors import AgentStuck, Problem

# Dollars for a million tokens in and out. Set above any list price, so that a model whose price
# is unknown uses up a budget too early, never too late.
_UNKNOWN_PRICE = (Decimal(30), Decimal(150))
# Each provider's id in genai-prices.
_PRICE_LIST_IDS = {
    providers.ANTHROPIC: "anthropic",
    providers.CLAUDE_CODE: "anthropic",
    providers.BEDROCK: "aws",
    providers.VERTEX: "google",
}
_CACHE_WRITE_FACTOR, _CACHE_READ_FACTOR = Decimal("1.25"), Decimal("0.1")


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_write + self.cache_read


@dataclass(frozen=True)
class Cost:
    dollars: Decimal
    # Whether `dollars` is only an upper bound, because the price or the usage is unknown.
    estimated: bool = False


class OverBudget(AgentStuck):
    def __init__(self, budget: Decimal, spent: Decimal, wanted: Decimal, whose: str = "") -> None:
        super().__init__(
            f"The budget of ${budget:.2f}{whose} is used up: ${spent:.2f} is spent, "
            f"and the next model call could cost ${wanted:.2f}."
        )


class Meter(Protocol):
    def room(self) -> Decimal:
        """Return the most that could be reserved now."""

    def reserve(self, model: str, dollars: Decimal) -> int:
        """Set money aside and return a ticket for it, or raise OverBudget."""

    def settle(self, ticket: int, tokens: Tokens, cost: Cost) -> None:
        """Replace a reservation with the call's actual cost."""


@dataclass
class MemoryMeter:
    """A meter for work that has no database."""

    budget: Decimal
    calls: list[Decimal] = field(default_factory=list)

    def room(self) -> Decimal:
        return self.budget - sum(self.calls)

    def reserve(self, model: str, dollars: Decimal) -> int:
        spent = sum(self.calls, Decimal(0))
        if spent + dollars > self.budget:
            raise OverBudget(self.budget, spent, dollars)
        self.calls.append(dollars)
        return len(self.calls) - 1

    def settle(self, ticket: int, tokens: Tokens, cost: Cost) -> None:
        self.calls[ticket] = cost.dollars


def price(model: str, tokens: Tokens) -> Cost:
    import genai_prices  # Imported late, because it takes a third of a second.

    if stated := _stated_prices().get(model):
        return Cost(_cost_at_rates(stated, tokens))
    usage = genai_prices.Usage(
        input_tokens=tokens.all_input,
        cache_write_tokens=tokens.cache_write,
        cache_read_tokens=tokens.cache_read,
        output_tokens=tokens.output,
    )
    try:
        provider, name = providers.split(model)
        return Cost(
            genai_prices.calc_price(usage, name, provider_id=_PRICE_LIST_IDS[provider]).total_price
        )
    except LookupError:
        return Cost(_cost_at_rates(_UNKNOWN_PRICE, tokens), estimated=True)


def has_price(model: str) -> bool:
    return not price(model, Tokens()).estimated


def request_for_price(model: str) -> str:
    """Return the message that asks a person to state a model's price."""
    return (
        f"The price of {model} is not known, so it is charged at ${_UNKNOWN_PRICE[0]} and "
        f"${_UNKNOWN_PRICE[1]} for a million tokens in and out. State its real price where "
        f"harnessweb runs, as in HARNESSWEB_PRICES={model}=2/10, and start it again."
    )


def affordable_output(model: str, most_input: Tokens, wanted: int, room: Decimal) -> int:
    """Return how many tokens a reply may have, so that its call reserves at most half of `room`.

    The other half is left for the calls that other features make under the same budget. A reply
    is never cut below `LEAST_REPLY_TOKENS` in this way.
    """
    without_reply = price(model, most_input).dollars
    whole_reply = price(model, replace(most_input, output=wanted)).dollars - without_reply
    share = (room / 2 - without_reply) / whole_reply if whole_reply else 1
    return min(wanted, max(int(wanted * share), limits.LEAST_REPLY_TOKENS))


def _cost_at_rates(rates: tuple[Decimal, Decimal], tokens: Tokens) -> Decimal:
    weighted_input = (
        tokens.input
        + tokens.cache_write * _CACHE_WRITE_FACTOR
        + tokens.cache_read * _CACHE_READ_FACTOR
    )
    return (weighted_input * rates[0] + tokens.output * rates[1]) / 1_000_000


def _stated_prices() -> dict[str, tuple[Decimal, Decimal]]:
    prices = {}
    for item in os.environ.get("HARNESSWEB_PRICES", "").replace(",", " ").split():
        parts = re.fullmatch(r"(\S+)=(\d+(?:\.\d+)?)/(\d+(?:\.\d+)?)", item)
        if not parts:
            raise Problem(f"HARNESSWEB_PRICES has “{item}”. Write each as model=input/output.")
        prices[parts[1]] = (Decimal(parts[2]), Decimal(parts[3]))
    return prices
