"""Makes one call to the model: it reserves money, records the reply, and retries if need be."""

import itertools
import random
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Any

import anthropic
from anthropic.types import Message, Usage

from reviews import limits, telemetry
from reviews.agents import providers
from reviews.agents.service import errors, stream
from reviews.agents.service.connection import Client, connect
from reviews.agents.service.request import Request, fields_for
from reviews.agents.session import Session, Speaker
from reviews.agents.spending import Cost, Tokens, affordable_output, price
from reviews.errors import Problem
from reviews.text import storable


def ask(session: Session, request: Request) -> Message:
    """Call the model and return its reply, retrying after errors that may be temporary."""
    with connect(session.model) as client:
        began, cut_off = time.monotonic(), 0
        for attempt in itertools.count(1):
            try:
                return _call_as_supported(client, session, request)
            except (anthropic.APIError, errors.CutOff) as error:
                cause = errors.describe(error, session.model)
                if errors.is_too_long(error):
                    raise errors.ContextFull(cause) from error
                if not errors.is_transient(error):
                    is_rejected = isinstance(error, anthropic.BadRequestError)
                    raise (errors.Rejected if is_rejected else Problem)(cause) from error
                # While an outage is waited out, only replies that broke off count against the
                # limit on tries, since those cost money and refused calls do not.
                if isinstance(error, errors.CutOff):
                    cut_off += 1
                is_waiting_out_outage = time.monotonic() - began < session.outage_seconds
                if (cut_off if is_waiting_out_outage else attempt) >= session.tries:
                    tried = f" It was tried {attempt} times." if attempt > 1 else ""
                    raise Problem(cause + tried) from error
                longest = (
                    limits.OUTAGE_RETRY_SECONDS
                    if is_waiting_out_outage
                    else limits.MODEL_RETRY_SECONDS
                )
                _wait_to_retry(session, cause, min(_retry_delay(error, attempt), longest))
    raise AssertionError("the tries end in a message or an error")


def refusal_in(reply: Message) -> str:
    """Return a sentence that says why the model refused, or "" if it did not."""
    if reply.stop_reason != "refusal":
        return ""
    details = reply.stop_details
    category = f" ({details.category})" if details and details.category else ""
    explanation = (details and details.explanation) or ""
    return storable(f"The model refused to go on{category}. {explanation}".strip())


def _call_as_supported(client: Client, session: Session, request: Request) -> Message:
    """Make the call, and make it again without each feature that the provider rejects."""
    most_input = Tokens(cache_write=request.most_input_tokens)
    wanted = min(session.reply.tokens, request.reply_tokens or session.reply.tokens)
    size = affordable_output(session.model, most_input, wanted, session.meter.room())
    current_fields = partial(
        fields_for, session.model, request, size, session.reply.effort, session.unsupported
    )
    while True:
        fields = current_fields()
        call = _Call(session, fields, most_input, is_relayed=request.relayed is not None)
        try:
            return call.make(client)
        except anthropic.APIStatusError as error:
            lacking = session.unsupported.learn(errors.message_of(error), request)
            if current_fields() == fields:
                raise
            notice = f"{session.model} does not take {lacking}, so the request is changed."
            session.transcript.begin(Speaker.HARNESS, notice)


@dataclass
class _Call:
    """One request. It reserves the most that it could cost, and then charges what it did cost."""

    session: Session
    fields: dict[str, Any]
    # An upper bound, until the stream has begun and reports the real figures.
    input: Tokens
    is_relayed: bool

    def make(self, client: Client) -> Message:
        model, meter, longest = self.session.model, self.session.meter, self.fields["max_tokens"]
        ticket = meter.reserve(model, price(model, replace(self.input, output=longest)).dollars)
        provider, name = providers.split(model)
        request_facts: telemetry.Facts = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": name,
        }
        with telemetry.span(f"chat {name}", request_facts) as facts:
            began = time.monotonic()
            try:
                message = self._record_reply(client)
            except (anthropic.APIError, errors.NotSent):  # The service turned it away, for free.
                meter.settle(ticket, Tokens(), Cost(Decimal(0)))
                raise
            except BaseException:
                # The service reports no usage for a reply that breaks off or is stopped. Charge
                # the most that it could have written in the time.
                written = int((time.monotonic() - began + 1) * limits.FASTEST_TOKENS_A_SECOND)
                most = price(model, replace(self.input, output=min(written, longest)))
                meter.settle(ticket, Tokens(), Cost(most.dollars, estimated=True))
                raise
            tokens = _tokens(message.usage)
            meter.settle(ticket, tokens, cost := price(model, tokens))
            facts["gen_ai.usage.input_tokens"] = tokens.all_input
            facts["gen_ai.usage.output_tokens"] = tokens.output
            facts["harnessweb.dollars"] = float(cost.dollars)
        if refusal := refusal_in(message):
            self.session.transcript.begin(Speaker.HARNESS, refusal)
        return message

    def _record_reply(self, client: Client) -> Message:
        """Write the reply to the transcript as it arrives, and return the whole message."""
        session, block = self.session, None
        for part in stream.read(client, session.model, self.fields):
            if isinstance(part, Message):
                return part
            session.check()
            if isinstance(part, Usage):
                self.input = _tokens(part)
            # An agent program prints the model's text itself, but not its thinking.
            elif part and part.text and not (self.is_relayed and part.speaker is Speaker.MODEL):
                if part.block != block:
                    session.transcript.begin(part.speaker, session.model)
                    block = part.block
                session.transcript.write(storable(part.text))
        raise AssertionError("the stream ends in a message or an error")


def _tokens(usage: Usage) -> Tokens:
    written, read = usage.cache_creation_input_tokens, usage.cache_read_input_tokens
    return Tokens(usage.input_tokens, written or 0, read or 0, usage.output_tokens)


def _retry_delay(error: Exception, attempt: int) -> float:
    doubled = limits.MODEL_FIRST_RETRY_SECONDS * 2.0 ** min(attempt - 1, 20)
    seconds = min(doubled, limits.MODEL_RETRY_SECONDS) * random.uniform(0.75, 1)
    if isinstance(error, anthropic.APIStatusError):
        with suppress(KeyError, ValueError):
            seconds = float(error.response.headers["retry-after"])
    return max(seconds, limits.MODEL_FIRST_RETRY_SECONDS)


def _wait_to_retry(session: Session, cause: str, seconds: float) -> None:
    session.transcript.begin(Speaker.HARNESS, f"{cause} Trying again in {seconds:.0f} s.")
    until = time.monotonic() + seconds
    with session.clock.stopped():
        while (left := until - time.monotonic()) > 0:
            session.checkpoint()
            time.sleep(min(left, 0.1))
