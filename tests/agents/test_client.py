from decimal import Decimal

import pytest

from reviews import limits
from reviews.agents.client import Request, ask
from reviews.agents.session import JUDGE_MODEL, Session
from reviews.agents.spending import MemoryMeter, OverBudget, Tokens, price
from reviews.errors import Interrupted, Problem
from tests.support.model import Reply

HELLO = [{"role": "user", "content": "Hello"}]


def asking(messages=HELLO, meter=None, **options):
    session = Session(JUDGE_MODEL, meter or MemoryMeter(Decimal(5)), turns=1, seconds=60, **options)
    return ask(session, Request("Be brief.", [], messages))


def test_a_call_is_streamed_with_caching_on_and_charged_at_what_it_used(model, monkeypatch):
    monkeypatch.setenv("HARNESSWEB_PRICES", f"{JUDGE_MODEL}=1/10")
    model.generator.will(Reply("Hi"))
    meter = MemoryMeter(Decimal(5))
    assert asking(meter=meter).content[0].text == "Hi"
    (request,) = model.generator.requests
    assert (request["stream"], request["cache_control"]) == (True, {"type": "ephemeral"})
    # 100 in, 200 written to the cache at 1.25, 700 read from it at 0.1, and 50 out at 10.
    assert meter.calls == [Decimal(920) / 1_000_000]


@pytest.mark.parametrize(
    "mishap",
    [
        Reply(status=429, headers={"retry-after": "0"}),
        Reply(status=529),
        Reply("Half a", breaks="closed"),
        Reply("Half a", breaks="error"),
    ],
)
def test_a_passing_fault_is_tried_again(model, mishap):
    model.generator.will(mishap, Reply("Whole"))
    assert asking().content[0].text == "Whole"


def test_a_call_that_was_turned_away_costs_nothing(model):
    model.generator.will(*[Reply(status=529)] * limits.MODEL_TRIES)
    meter = MemoryMeter(Decimal(5))
    with pytest.raises(Problem, match=f"answered 529 .* tried {limits.MODEL_TRIES} times"):
        asking(meter=meter)
    assert sum(meter.calls) == 0


def test_a_long_retry_after_is_capped(model, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_RETRY_SECONDS", 0)
    model.generator.will(Reply(status=429, headers={"retry-after": "86400"}), Reply("Hi"))
    assert asking().content[0].text == "Hi"


@pytest.mark.parametrize(("key", "cause"), [("wrong", "refused the API key"), ("", "is not set")])
def test_a_bad_key_is_named(model, monkeypatch, key, cause):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(Problem, match=cause):
        asking()


def test_an_unknown_model_is_named_and_not_tried_again(model):
    model.generator.will(Reply(status=404))
    with pytest.raises(Problem, match=f"does not know the model {JUDGE_MODEL}"):
        asking()


def test_a_silent_stream_can_be_stopped(model):
    model.generator.will(Reply(breaks="silent"))

    def checkpoint():
        if model.generator.requests:
            raise Interrupted

    with pytest.raises(Interrupted):
        asking(checkpoint=checkpoint)


def test_no_call_is_made_that_the_budget_might_not_cover(model):
    with pytest.raises(OverBudget):
        asking(meter=MemoryMeter(Decimal("0.001")))
    assert model.generator.requests == []


def test_an_unknown_price_counts_as_more_than_a_known_one():
    tokens = Tokens(input=1000, output=1000)
    known, unknown = price(JUDGE_MODEL, tokens), price("a-model-of-the-future", tokens)
    assert unknown.dollars > known.dollars > 0
    assert not known.estimated
    assert unknown.estimated


def test_the_scripted_server_rejects_an_unanswered_tool_call(model):
    call = {"type": "tool_use", "id": "toolu_1", "name": "shell", "input": {}}
    with pytest.raises(Problem, match="answered 400"):
        asking([*HELLO, {"role": "assistant", "content": [call]}, *HELLO])
    assert model.rejections.pop() == "each tool_use needs one tool_result in the next message"
