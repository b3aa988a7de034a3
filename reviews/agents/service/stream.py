"""Reads a streamed reply on a thread of its own, so that the caller can be stopped at any time."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message, Usage

from reviews.agents.service import errors
from reviews.agents.service.connection import Client
from reviews.agents.session import Speaker


@dataclass(frozen=True)
class Words:
    """A piece of what the model says or thinks."""

    speaker: Speaker
    text: str
    # The position in the reply of the block that it belongs to.
    block: int


# A stream gives the input's usage, then words, and then the whole message. None says only that it
# is still going.
Part = Usage | Words | Message | None


def read(client: Client, model: str, fields: dict[str, Any]) -> Iterator[Part]:
    """Make a call and yield the reply's parts. During a silence, yield None ten times a second."""
    parts: SimpleQueue[Part | Exception] = SimpleQueue()
    abandoned = Event()

    def pass_on() -> None:
        try:
            for part in _parts(client, model, fields):
                parts.put(part)
                if abandoned.is_set():
                    return
        except Exception as error:
            parts.put(error)

    Thread(target=pass_on, daemon=True).start()
    try:
        while True:
            try:
                part = parts.get(timeout=0.1)
            except Empty:
                part = None
            if isinstance(part, Exception):
                raise part
            yield part
    finally:
        abandoned.set()


def _parts(client: Client, model: str, fields: dict[str, Any]) -> Iterator[Part]:
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(client.messages.stream(**fields))
        except anthropic.APIError:
            raise
        except Exception as error:  # A cloud's library looks for credentials only now.
            raise errors.NotSent(model, error) from error
        try:
            for event in stream:
                if event.type == "message_stop" and event.message.stop_reason:
                    yield event.message
                    return
                if event.type == "message_start":
                    yield event.message.usage
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    yield Words(Speaker.MODEL, event.delta.text, event.index)
                elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    yield Words(Speaker.THINKING, event.delta.thinking, event.index)
                else:
                    yield None
        except (anthropic.APIError, httpx2.HTTPError, ValueError) as error:
            if errors.is_busy(error):
                raise
            raise errors.CutOff(errors.message_of(error)) from error
    raise errors.CutOff("the stream ended early")
