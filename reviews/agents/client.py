"""Makes one streamed call to the Messages API, with budgeting, retries and prompt stopping."""

import itertools
import json
import os
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, cast

import anthropic
import httpx2
from anthropic.types import Message, MessageParam, TextBlockParam, ToolParam

from reviews import limits, telemetry
from reviews.agents import providers
from reviews.agents.session import NoTranscript, Session, Speaker, Transcript
from reviews.agents.spending import Cost, Tokens, price
from reviews.errors import AgentStuck, Problem
from reviews.secrecy import scrubbed
from reviews.values import storable

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
_CLIENTS: dict[str, Callable[..., Client]] = {
    providers.ANTHROPIC: anthropic.Anthropic,
    providers.BEDROCK: anthropic.AnthropicBedrock,
    providers.VERTEX: anthropic.AnthropicVertex,
}
# These two errors both arrive as a plain 400, so they are recognised by their messages.
_TOO_LONG = re.compile(
    r"(prompt|input) is too long|exceeds? the (available )?context", re.IGNORECASE
)
_USAGE_LIMIT = re.compile(r"usage limits?\b", re.IGNORECASE)
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_IMAGE = re.compile(r'(?<!\\)"data": "[\w+/=]+"')


@dataclass(frozen=True)
class Request:
    system: str | list[TextBlockParam]
    tools: list[ToolParam]
    messages: list[MessageParam]
    reply_tokens: int = field(default_factory=lambda: limits.REPLY_TOKENS)
    # Set only for a call that the gateway relays for an agent program: the call's remaining fields.
    # Such a program places its own cache marks, and its own output becomes the transcript.
    relayed: Mapping[str, object] | None = None

    @property
    def worst_case_tokens(self) -> Tokens:
        """The most that the call could use: two bytes a token, no cache hits, the longest reply."""
        text, images = _IMAGE.subn("", json.dumps([self.system, self.tools, self.messages]))
        most = len(text) // 2 + images * limits.IMAGE_TOKENS
        return Tokens(cache_write=most, output=self.reply_tokens)


class ContextFull(AgentStuck):
    """The conversation no longer fits in the model's context window."""


class Rejected(Problem):
    """The service rejected this request as invalid. A different request may succeed."""


class _CutOff(Exception):
    """The stream began but did not end properly. The SDK never retries in that case."""


class _NotSent(Problem):
    def __init__(self, model: str, reason: object) -> None:
        super().__init__(f"{model} cannot be asked: {str(reason).rstrip('.')}.")


def ask(session: Session, request: Request) -> Message:
    """Call the model and return its reply, retrying after errors that may be temporary."""
    with _connect(session.model) as client:
        began, cut_off = time.monotonic(), 0
        for attempt in itertools.count(1):
            try:
                return _paid_call(client, session, request)
            except (anthropic.APIError, _CutOff) as error:
                cause = _describe_error(error, session.model)
                if _TOO_LONG.search(cause):
                    raise ContextFull(cause) from error
                if not _is_transient(error):
                    is_rejected = isinstance(error, anthropic.BadRequestError)
                    raise (Rejected if is_rejected else Problem)(cause) from error
                # While an outage is waited out, only replies that broke off count against the
                # limit on tries, since those cost money and refused calls do not.
                if isinstance(error, _CutOff):
                    cut_off += 1
                is_waiting_out_outage = time.monotonic() - began < session.outage_seconds
                if (cut_off if is_waiting_out_outage else attempt) >= limits.MODEL_TRIES:
                    raise Problem(f"{cause} It was tried {attempt} times.") from error
                longest = (
                    limits.OUTAGE_RETRY_SECONDS
                    if is_waiting_out_outage
                    else limits.MODEL_RETRY_SECONDS
                )
                _wait_to_retry(session, cause, min(_retry_delay(error, attempt), longest))
    raise AssertionError("the tries end in a message or an error")


def probe(model: str) -> str:
    """Ask the model for one token, without retries. Return the error, or "" if it answers."""
    request = Request("", [], [{"role": "user", "content": "Hello"}], reply_tokens=1, relayed={})
    try:
        with _connect(model) as client:
            list(_stream(client.with_options(timeout=limits.PROBE_SECONDS), model, request))
    except (anthropic.APIError, _CutOff) as error:
        return _describe_error(error, model)
    except _NotSent as problem:
        return str(problem)
    return ""


def _connect(model: str) -> Client:
    if unavailable_reason := providers.unavailable_reason(model):
        raise _NotSent(model, unavailable_reason)
    provider = providers.split(model)[0]
    # Switch off the SDK's retries, which obey any Retry-After and cannot be interrupted.
    options: dict[str, Any] = {"max_retries": 0, "timeout": limits.MODEL_SILENCE_SECONDS}
    if url := providers.servers().get(provider):
        return _named_server(url, providers.key_for(provider), options)
    try:
        return _CLIENTS[provider](**options)
    except Exception as error:  # A region is missing, say. Each cloud has errors of its own.
        raise _NotSent(model, error) from error


def _named_server(url: str, key: str, options: dict[str, Any]) -> Client:
    # Remove the custom headers that the SDK adds to every call. They are meant for Anthropic, and
    # may hold its key.
    names = re.findall(r"^\s*(.*?)\s*:", os.environ.get("ANTHROPIC_CUSTOM_HEADERS", ""), re.M)
    headers: dict[str, Any] = dict.fromkeys(names, anthropic.omit)
    headers |= {name: f"Bearer {key}" for name in names if name.lower() == "authorization"}
    return anthropic.Anthropic(base_url=url, api_key=key, default_headers=headers, **options)


def _paid_call(client: Client, session: Session, request: Request) -> Message:
    """Reserve the most that the call could cost, make it, and charge what it did cost."""
    reservation = session.meter.reserve(
        session.model, price(session.model, request.worst_case_tokens).dollars
    )
    transcript = session.transcript if request.relayed is None else NoTranscript()
    provider, name = providers.split(session.model)
    request_facts: telemetry.Facts = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": name,
    }
    with telemetry.span(f"chat {name}", request_facts) as facts:
        try:
            message = _record_reply(
                session, transcript, _stream_in_background(client, session.model, request)
            )
        except (anthropic.APIError, _NotSent):
            # The call was refused before it began, so it is free. After any other failure, the
            # whole reservation counts as spent.
            session.meter.settle(reservation, Tokens(), Cost(Decimal(0)))
            raise
        tokens = Tokens(
            message.usage.input_tokens,
            message.usage.cache_creation_input_tokens or 0,
            message.usage.cache_read_input_tokens or 0,
            message.usage.output_tokens,
        )
        session.meter.settle(reservation, tokens, cost := price(session.model, tokens))
        facts["gen_ai.usage.input_tokens"] = tokens.all_input
        facts["gen_ai.usage.output_tokens"] = tokens.output
        facts["harnessweb.dollars"] = float(cost.dollars)
    return message


def _record_reply(
    session: Session, transcript: Transcript, parts: Iterator[str | Message | None]
) -> Message:
    """Write the reply's text to the transcript as it arrives, and return the whole message."""
    has_begun = False
    for part in parts:
        if isinstance(part, Message):
            return part
        session.check()
        if part:
            if not has_begun:
                transcript.begin(Speaker.MODEL, session.model)
                has_begun = True
            transcript.write(storable(part))
    raise AssertionError("the stream ends in a message or an error")


def _stream_in_background(
    client: Client, model: str, request: Request
) -> Iterator[str | Message | None]:
    """Yield the reply's text as it arrives, and then the whole message.

    During a silence it yields None ten times a second, so that the caller can notice a Stop.
    """
    parts: SimpleQueue[str | Message | Exception] = SimpleQueue()
    abandoned = Event()

    def read() -> None:
        try:
            for part in _stream(client, model, request):
                parts.put(part)
                if abandoned.is_set():
                    return
        except Exception as error:
            parts.put(error)

    Thread(target=read, daemon=True).start()
    try:
        while True:
            try:
                part = parts.get(timeout=0.1)
            except Empty:
                yield None
                continue
            if isinstance(part, Exception):
                raise part
            yield part
    finally:
        abandoned.set()


def _stream(client: Client, model: str, request: Request) -> Iterator[str | Message]:
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(client.messages.stream(**_arguments(model, request)))
        except anthropic.APIError:
            raise
        except Exception as error:  # A cloud's library looks for credentials only now.
            raise _NotSent(model, error) from error
        try:
            for event in stream:
                if event.type == "message_stop" and event.message.stop_reason:
                    yield event.message
                    return
                yield event.text if event.type == "text" else ""
        except (anthropic.APIError, httpx2.HTTPError, ValueError) as error:
            raise _CutOff(_error_message(error)) from error
    raise _CutOff("the stream ended early")


def _arguments(model: str, request: Request) -> dict[str, Any]:
    provider, name = providers.split(model)
    messages, extra_fields = request.messages, request.relayed
    if extra_fields is None and provider in (providers.BEDROCK, providers.VERTEX):
        # These providers reject a cache mark on the whole request, so it goes on the last block.
        messages = [*messages[:-1], _with_cache_mark(messages[-1])]
    elif extra_fields is None:
        extra_fields = _CACHE_MARK
    return {
        "model": name,
        "max_tokens": request.reply_tokens,
        "system": request.system or anthropic.omit,
        "tools": request.tools,
        "messages": messages,
        "extra_body": extra_fields,
    }


def _with_cache_mark(message: MessageParam) -> MessageParam:
    content: Any = message["content"]
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return cast(MessageParam, {**message, "content": [*blocks, last | _CACHE_MARK]})


def _is_transient(error: Exception) -> bool:
    if not isinstance(error, anthropic.APIStatusError):
        return True
    if _USAGE_LIMIT.search(_error_message(error)):
        return True
    if error.response.headers.get("x-should-retry") == "false":
        return False
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def _describe_error(error: Exception, model: str) -> str:
    match error:
        case _CutOff():
            return f"The model's reply was cut off ({error})."
        case anthropic.AuthenticationError():
            return f"The model service refused the API key for {model} ({_error_message(error)})."
        case anthropic.NotFoundError():
            return f"The model service does not know the model {model} ({_error_message(error)})."
        case anthropic.APIStatusError():
            return f"The model service answered {error.status_code} ({_error_message(error)})."
    return f"The model service could not be reached ({_error_message(error)})."


def _error_message(error: Exception) -> str:
    match getattr(error, "body", None):
        case {"error": {"message": str(message)}} | {"message": str(message)}:
            return scrubbed(storable(message))[:300].rstrip(".")
    return scrubbed(storable(str(error)))[:300].rstrip(".")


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
