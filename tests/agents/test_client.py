from decimal import Decimal

import pytest

from reviews import limits
from reviews.agents.service.client import ask
from reviews.agents.service.request import Request
from reviews.agents.session import (
    GENERATOR_MODEL,
    GENERATOR_REPLY,
    JUDGE_MODEL,
    Effort,
    ReplySettings,
    Session,
)
from reviews.agents.spending import MemoryMeter, OverBudget, Tokens, has_price, price
from reviews.errors import Interrupted, Problem
from tests.support.agents import Minutes
from tests.support.model import Reply

HELLO = [{"role": "user", "content": "Hello"}]
STRICT = {"name": "a", "input_schema": {}, "strict": True}


def asking(messages=HELLO, meter=None, tools=(), name=JUDGE_MODEL, **options):
    session = Session(name, meter or MemoryMeter(Decimal(5)), turns=1, seconds=60, **options)
    return ask(session, Request("Be brief.", list(tools), messages))


def test_a_call_is_streamed_with_caching_on_and_charged_at_what_it_used(model, monkeypatch):
    monkeypatch.setenv("HARNESSWEB_PRICES", f"{JUDGE_MODEL}=1/10")
    model.generator.will(Reply("Hi"))
    meter = MemoryMeter(Decimal(5))
    assert asking(meter=meter).content[1].text == "Hi"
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
        Reply("Half a", breaks="overloaded"),
    ],
)
def test_a_passing_fault_is_tried_again(model, mishap):
    model.generator.will(mishap, Reply("Whole"))
    assert asking().content[1].text == "Whole"


def test_a_call_that_was_turned_away_costs_nothing(model):
    model.generator.will(*[Reply(status=529)] * limits.MODEL_TRIES)
    meter = MemoryMeter(Decimal(5))
    with pytest.raises(Problem, match=f"answered 529 .* tried {limits.MODEL_TRIES} times"):
        asking(meter=meter)
    assert sum(meter.calls) == 0


def test_a_long_retry_after_is_capped(model, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_RETRY_SECONDS", 0)
    model.generator.will(Reply(status=429, headers={"retry-after": "86400"}), Reply("Hi"))
    assert asking().content[1].text == "Hi"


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


def test_the_scripted_server_rejects_thinking_whose_conversation_has_changed(model):
    model.generator.will(Reply("Hi"), Reply("Again"), Reply("Afresh"))
    said = {"role": "assistant", "content": [block.to_dict() for block in asking().content]}
    asking([*HELLO, said, *HELLO])
    assert model.rejections == []
    # The client then asks again without that thinking, as an agent program's edits may require.
    assert asking([{"role": "user", "content": "Edited"}, said, *HELLO]).content[1].text == "Afresh"
    assert "bound to a different conversation" in model.rejections.pop()


def test_a_reply_has_the_size_and_effort_that_were_set_and_its_thinking_is_shown(model):
    model.generator.will(Reply("Hi", thinking="They greet me.", thinking_tokens=40_000))
    transcript = Minutes()
    asking(reply=ReplySettings(50_000, Effort.LOW), transcript=transcript)
    (request,) = model.generator.requests
    assert (request["max_tokens"], request["output_config"]) == (50_000, {"effort": "low"})
    said = [(entry.speaker, entry.text) for entry in transcript.entries]
    assert said == [("thinking", "They greet me."), ("model", "Hi")]


@pytest.mark.parametrize(
    ("name", "budget", "size"),
    [(GENERATOR_MODEL, 10, 128_000), (GENERATOR_MODEL, 1, 49_000), ("no-known-price", 5, 16_000)],
)
def test_a_reply_is_made_shorter_to_fit_half_of_a_small_budget(model, name, budget, size):
    model.generator.will(Reply("Hi"))
    asking(meter=MemoryMeter(Decimal(budget)), name=name, reply=GENERATOR_REPLY)
    assert size <= model.generator.requests[0]["max_tokens"] < size + 1_000


def test_an_overload_inside_a_stream_is_waited_out_for_free(model, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_RETRY_SECONDS", 0.001)
    model.generator.will(*[Reply("Half", breaks="overloaded")] * (limits.MODEL_TRIES + 1), Reply())
    meter = MemoryMeter(Decimal(5))
    asking(meter=meter, outage_seconds=60)
    assert [bool(cost) for cost in meter.calls] == [False] * (limits.MODEL_TRIES + 1) + [True]


def test_a_reply_that_breaks_off_at_once_costs_little_of_its_reservation(model):
    model.generator.will(Reply("Half", breaks="closed"), Reply("Whole"))
    meter = MemoryMeter(Decimal(10))
    asking(meter=meter, name=GENERATOR_MODEL, reply=GENERATOR_REPLY)
    reserved = price(GENERATOR_MODEL, Tokens(output=GENERATOR_REPLY.tokens)).dollars
    assert meter.calls[1] < meter.calls[0] < reserved / 4


@pytest.mark.parametrize(
    ("applies", "error"),
    [
        (
            lambda r: "strict" in r["tools"][0],
            "tools.0.custom.strict: Extra inputs are not permitted",
        ),
        (
            lambda r: "strict" in r["tools"][0],
            "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures "
            "violated by attempting to use a disallowed feature structured_outputs",
        ),
        (lambda r: "thinking" in r, "adaptive thinking is not supported on this model"),
        (lambda r: "output_config" in r, "This model does not support the effort parameter."),
        (lambda r: r["max_tokens"] > 8192, "max_tokens: 32000 > 8192, which is the maximum"),
    ],
)
def test_what_a_provider_rejects_is_left_out_from_then_on(model, applies, error):
    model.gaps.append((applies, Reply(error, status=400)))
    model.generator.will(Reply("One"), Reply("Two"))
    session = Session(JUDGE_MODEL, MemoryMeter(Decimal(5)), 2, 60, Minutes())
    for _ in range(2):
        ask(session, Request("", [STRICT], HELLO))
    assert [bool(cost) for cost in session.meter.calls] == [False, True, True]
    assert "so the request is changed" in session.transcript.of("harness")[0][0]


def test_an_error_that_leaving_something_out_does_not_mend_is_reported(model):
    model.gaps.append((bool, Reply("Be more strict", status=400)))
    with pytest.raises(Problem, match="Be more strict"):
        asking(tools=[STRICT])


@pytest.mark.parametrize("name", ["claude-sonnet-5-6", "claude-opus-5-6", "claude-fable-5-2"])
def test_the_newest_models_have_prices(name):
    assert has_price(name)
