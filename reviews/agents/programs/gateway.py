"""Lets a program in the sandbox call the session's model, within the session's limits."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, cast

from anthropic.types import MessageParam, TextBlockParam, ToolParam
from pydantic import BaseModel, Field, ValidationError

from reviews import limits
from reviews.agents.client import ContextFull, Rejected, Request, ask
from reviews.agents.loopback import Answer
from reviews.agents.session import Session, Speaker
from reviews.errors import AgentStuck, Problem

# The request fields that are passed on. Others could raise the price, or have the provider call a
# third party.
_RELAYED_FIELDS = ("tool_choice", "thinking", "output_config", "stop_sequences", "cache_control")


class _Call(BaseModel, extra="allow"):
    messages: list[dict[str, Any]] = Field(min_length=1)
    max_tokens: int = Field(gt=0)
    system: str | list[dict[str, Any]] = []
    tools: list[dict[str, Any]] = []
    stream: bool = False


@dataclass
class Gateway:
    session: Session
    # Why the provider rejected the latest call. The program may recover, for example by compacting.
    rejection: Problem | None = None
    _calls: int = 0
    _notes: list[str] = field(default_factory=list)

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
            reply = ask(self.session, self._request(call)).to_dict(mode="json")
        except (Rejected, ContextFull) as error:
            self.rejection = error
            return _refusal(str(error))
        self.rejection = None
        if not call.stream:
            return Answer(HTTPStatus.OK, json.dumps(reply))
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream_events(reply))
        return Answer(HTTPStatus.OK, "".join(events), "text/event-stream")

    def _take_turn(self) -> None:
        session = self.session
        self._calls += 1
        if self._calls > session.turns:
            raise AgentStuck(f"The model reached its cap of {session.turns} turns.")
        with session.clock.stopped():
            notes = session.poll_notes()
        for note in notes:
            self._notes.append(f"A person who is watching says: {note}")
            session.transcript.begin(Speaker.HARNESS, self._notes[-1])

    def _request(self, call: _Call) -> Request:
        # The program owns the conversation, so a person's note can last only in the system prompt.
        parts = [call.system] if isinstance(call.system, str) else call.system
        system = [
            {"type": "text", "text": part} if isinstance(part, str) else part
            for part in filter(None, [*parts, *self._notes])
        ]
        return Request(
            cast(list[TextBlockParam], system),
            cast(list[ToolParam], call.tools),
            cast(list[MessageParam], call.messages),
            min(call.max_tokens, limits.REPLY_TOKENS),
            relayed={k: v for k, v in (call.model_extra or {}).items() if k in _RELAYED_FIELDS},
        )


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
    ending = {key: reply.get(key) for key in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": reply["usage"]}
    yield {"type": "message_stop"}


def _as_deltas(block: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a streamed block starts without, and the deltas that fill them."""
    if block["type"] == "tool_use":
        arguments = json.dumps(block["input"])
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    texts = [key for key in ("text", "thinking", "signature") if key in block]
    return dict.fromkeys(texts, ""), [{"type": f"{key}_delta", key: block[key]} for key in texts]
