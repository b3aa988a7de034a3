"""Edits to a conversation's messages that leave it valid.

The service binds each thinking block to all that came before it. So after any edit to an earlier
message, the thinking blocks have to go as well. Adding messages at the end is always safe.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from reviews import limits

Block = dict[str, Any]
Message = dict[str, Any]

_DROPPED = "[This output was dropped to make room. Ask again if you need it.]"
_NO_IMAGE = {"type": "text", "text": "[An image was left out, since this model cannot see images.]"}


def blocks_of(message: Message) -> list[Block]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def seal_of(block: Block) -> str:
    """Return the value by which the service knows a thinking block, or "" for any other block."""
    key = {"thinking": "signature", "redacted_thinking": "data"}.get(block.get("type", ""))
    return (block.get(key) or "unsigned") if key else ""


def as_history(blocks: list[Block]) -> list[Message]:
    """Return a reply as messages to send back, without what the service sends but does not take.

    That is an empty text block, or thinking with nothing after it.
    """
    kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    while kept and seal_of(kept[-1]):
        kept.pop()
    return [{"role": "assistant", "content": kept}] if kept else []


def without_thinking(
    messages: list[Message], is_dropped: Callable[[str], bool] = bool
) -> list[Message]:
    """Return the messages without their thinking blocks, or without those whose seal is chosen."""
    kept = []
    for message in messages:
        if isinstance(message["content"], str):
            kept.append(message)
        elif blocks := [block for block in message["content"] if not is_dropped(seal_of(block))]:
            kept.append(message | {"content": blocks})
    return kept


def without_images(blocks: list[Block]) -> list[Block]:
    """Return messages or blocks with a remark in the place of each image."""

    def replaced(block: Block) -> Block:
        if isinstance(block.get("content"), list):
            return block | {"content": without_images(block["content"])}
        return _NO_IMAGE if block.get("type") == "image" else block

    return list(map(replaced, blocks))


def estimated_tokens(blocks: list[Block], bytes_a_token: int = limits.CHARS_A_TOKEN) -> int:
    """Estimate the size of some messages or blocks."""
    text = json.dumps(without_images(blocks), ensure_ascii=False).encode(errors="replace")
    images = sum(block.get("type") == "image" for block in _walk(blocks))
    return len(text) // bytes_a_token + images * limits.IMAGE_TOKENS


def trimmed(messages: list[Message], tokens: int) -> tuple[list[Message], int]:
    """Drop the oldest tool output until about this many tokens are freed, and all thinking.

    The answers to the latest calls stay. Returns the new messages, and how many tokens were freed.
    """
    kept = without_thinking(messages)
    freed = estimated_tokens(messages) - estimated_tokens(kept)
    turns = [m for m in kept if any(block["type"] == "tool_result" for block in blocks_of(m))]
    for turn in turns[:-1]:
        for index, result in enumerate(turn["content"]):
            if freed < tokens and len(str(result["content"])) > 2 * len(_DROPPED):
                turn["content"][index] = short = result | {"content": _DROPPED}
                freed += estimated_tokens([result]) - estimated_tokens([short])
    return kept, freed


def _walk(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block.get("content"), list):
            yield from _walk(block["content"])
