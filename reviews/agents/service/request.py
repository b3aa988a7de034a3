"""A call to the model, and the fields that are sent for it to each provider."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reviews.agents import history, providers
from reviews.agents.history import Block, Message

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
# The least that the service accepts as `budget_tokens`.
_LEAST_THINKING_TOKENS = 1_024
# What a call can do without, and how a provider says that it lacks that. Nothing lists what each
# provider supports for each model, and an organisation's policy can switch a feature off.
_STRICT, _THINKING, _EFFORT, _IMAGES = "strict tools", "adaptive thinking", "an effort", "images"
_OPTIONAL = {
    _STRICT: r"\bstrict\b|structured.outputs|compiled grammar|schema is too complex",
    _THINKING: r"thinking(?!.*\bblock)",
    _EFFORT: r"\beffort\b|output_config",
    _IMAGES: r"image input is not supported|not support image",
}
_STALE_THINKING = re.compile(r"`signature` in `thinking` block|`data` in `redacted_thinking`")
_REPLY_TOO_LONG = re.compile(r"max_tokens: \d+ > (\d+)")


@dataclass(frozen=True)
class Request:
    system: str | list[Block]
    tools: list[Block]
    messages: list[Message]
    # Set only for a call that the gateway relays for an agent program: the call's remaining fields.
    # Such a program places its own cache marks, and its own output becomes the transcript.
    relayed: Mapping[str, Any] | None = None
    # The size that such a program asks for. The session's size applies if that is smaller.
    reply_tokens: int | None = None

    @property
    def most_input_tokens(self) -> int:
        """The most tokens that the request could count as, which is one for every two bytes."""
        parts = [{"content": self.system}, *self.tools, *self.messages]
        return history.estimated_tokens(parts, bytes_a_token=2)


@dataclass
class Unsupported:
    """What a provider has rejected in one session. Later requests leave it out."""

    features: set[str] = field(default_factory=set)
    most_reply_tokens: int | None = None
    # The seals of thinking blocks that no longer fit their conversation. An agent program can
    # cause that by editing its own history.
    stale_thinking: set[str] = field(default_factory=set)

    def learn(self, error: str, request: Request) -> str:
        """Remember what an error objects to. Return what that is, or "" if it is nothing known."""
        if _STALE_THINKING.search(error):
            blocks = (block for each in request.messages for block in history.blocks_of(each))
            self.stale_thinking.update(filter(None, map(history.seal_of, blocks)))
            return "the model's earlier thinking"
        if too_long := _REPLY_TOO_LONG.search(error):
            self.most_reply_tokens = int(too_long[1])
            return f"replies of over {self.most_reply_tokens:,} tokens"
        for feature, pattern in _OPTIONAL.items():
            if feature not in self.features and re.search(pattern, error, re.IGNORECASE):
                self.features.add(feature)
                return feature
        return ""


def fields_for(
    model: str, request: Request, reply_tokens: int, effort: str, unsupported: Unsupported
) -> dict[str, Any]:
    """Return the fields of the call, as the model's provider takes them."""
    provider, name = providers.split(model)
    messages = history.without_thinking(request.messages, unsupported.stale_thinking.__contains__)
    tools, extra = request.tools, dict(request.relayed or {})
    reply_tokens = min(reply_tokens, unsupported.most_reply_tokens or reply_tokens)
    thinking, output = extra.pop("thinking", None), extra.pop("output_config", None) or {}
    if _IMAGES in unsupported.features:
        messages = history.without_images(messages)
    if _STRICT in unsupported.features:
        tools = [{key: tool[key] for key in tool if key != "strict"} for tool in tools]
    if _THINKING not in unsupported.features:
        extra["thinking"] = _thinking(thinking, reply_tokens)
    if _EFFORT not in unsupported.features:
        extra["output_config"] = output | {"effort": effort}
    if request.relayed is None and provider in (providers.BEDROCK, providers.VERTEX):
        # These providers reject a cache mark on the whole request, so it goes on the last block.
        *blocks, last = history.blocks_of(messages[-1])
        messages = [*messages[:-1], messages[-1] | {"content": [*blocks, last | _CACHE_MARK]}]
    elif request.relayed is None:
        extra |= _CACHE_MARK
    fields = {"model": name, "max_tokens": reply_tokens, "messages": messages, "extra_body": extra}
    optional = {"system": request.system, "tools": tools}
    return fields | {key: value for key, value in optional.items() if value}


def _thinking(asked: Block | None, reply_tokens: int) -> Block:
    """Return the thinking that was asked for, with its text shown and within the reply's size.

    Much of what a model says between tool calls is thinking, which is empty unless it is shown.
    """
    thinking = asked or {"type": "adaptive"}
    if thinking.get("type") not in ("adaptive", "enabled"):
        return thinking
    if isinstance(budget := thinking.get("budget_tokens"), int) and budget >= reply_tokens:
        thinking = thinking | {"budget_tokens": max(reply_tokens // 2, _LEAST_THINKING_TOKENS)}
    return thinking | {"display": "summarized"}
