"""Lets a program in the sandbox call the session's model, within the session's limits."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from typing_extensions import TypedDict

from reviews.agents import history
from reviews.agents.loopback import Answer
from reviews.agents.programs.notes import Notes
from reviews.agents.service.client import ask, refusal_in
from reviews.agents.service.errors import ContextFull, Rejected
from reviews.agents.service.request import Request
from reviews.agents.session import Session
from reviews.errors import AgentStuck, Problem

# The request fields that are passed on. Others could raise the price, or have the provider call a
# third party.
_RELAYED_FIELDS = ("tool_choice", "thinking", "output_config", "stop_sequences", "cache_control")


class _Message(TypedDict):
    role: str
    content: str | list[dict[str, Any]]


class _Call(BaseModel, extra="allow"):
    messages: list[_Message] = Field(min_length=1)
    max_tokens: int = Field(gt=0)
    system: str | list[dict[str, Any]] = []
    tools: list[dict[str, Any]] = []
    stream: bool = False
    thinking: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None


@dataclass
class Gateway:
    session: Session
    # Why the latest call was rejected or refused. The program may recover, as by compacting.
    rejection: Problem | None = None
    _calls: int = 0
    _notes: Notes = field(default_factory=Notes)

    def answer(self, body: object) -> Answer:
        """Answer one call. The reply is sent only once it is whole, so that it can be retried."""
        try:
            call = _Call.model_validate(body)
        except ValidationError:
            return _refusal("That is not a call of the Messages API.")
        if _reaches_the_network(call):
            return _refusal("The provider's own tools, URLs and stored files are not available.")
        self._take_turn()
        try:
            message = ask(self.session, self._request(call))
        except (Rejected, ContextFull) as error:
            self.rejection = error
            return _refusal(str(error))
        self.rejection = AgentStuck(refusal) if (refusal := refusal_in(message)) else None
        reply = message.to_dict(mode="json")
        if not call.stream:
            return Answer(HTTPStatus.OK, json.dumps(reply))
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream_events(reply))
        return Answer(HTTPStatus.OK, "".join(events), "text/event-stream")

    def _take_turn(self) -> None:
        session = self.session
        self._calls += 1
        if self._calls > session.turns:
            raise AgentStuck(f"The model reached its cap of {session.turns} turns.")
        for note in session.new_notes():
            self._notes.add(note)

    def _request(self, call: _Call) -> Request:
        fields = call.model_dump(include=set(_RELAYED_FIELDS), exclude_none=True)
        messages = self._notes.added_to(list(map(_in_one_form, call.messages)))
        return Request(call.system, call.tools, messages, fields, call.max_tokens)


def _in_one_form(message: _Message) -> history.Message:
    """Return a message with every text as a block.

    A program may write a text as a block while it has a cache mark, and as a string afterwards.
    The model's thinking must not depend on the service taking those for the same.
    """
    blocks = [
        block | {"content": history.blocks_of(block)}
        if block.get("type") == "tool_result" and block.get("content")
        else block
        for block in history.blocks_of(dict(message))
    ]
    return {"role": message["role"], "content": blocks}


def _reaches_the_network(call: _Call) -> bool:
    """Whether the call would have the provider fetch something, as a web search does.

    That would be a way out of the sandbox.
    """
    if any(tool.get("type") not in (None, "custom") for tool in call.tools):
        return True
    pending: list[object] = [call.messages, call.system]
    while pending:
        match pending.pop():
            case {"source": {"type": "url" | "file"}} | {"type": "container_upload"}:
                return True
            case {"type": "tool_use"}:  # Its input is only data.
                pass
            case dict(fields):
                pending += fields.values()
            case list(items):
                pending += items
    return False


def _refusal(reason: str) -> Answer:
    error = {"type": "invalid_request_error", "message": reason}
    return Answer(HTTPStatus.BAD_REQUEST, json.dumps({"type": "error", "error": error}))


def _stream_events(reply: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        emptied, deltas = _as_deltas(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | emptied}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {key: reply.get(key) for key in ("stop_reason", "stop_sequence", "stop_details")}
    yield {"type": "message_delta", "delta": ending, "usage": reply["usage"]}
    yield {"type": "message_stop"}


def _as_deltas(block: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a streamed block starts without, and the deltas that fill them."""
    if block["type"] == "tool_use":
        arguments = json.dumps(block["input"])
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    texts = [key for key in ("text", "thinking", "signature") if key in block]
    return dict.fromkeys(texts, ""), [{"type": f"{key}_delta", key: block[key]} for key in texts]
