"""The rules of the Messages API, as its documentation and its SDK give them for the 5.5 models."""

import hashlib
import json
import re
from base64 import b64decode
from functools import lru_cache
from io import BytesIO

from anthropic import types
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from PIL import Image

MOST_OUTPUT_TOKENS = 128_000
_BLOCKS = {
    "text": types.TextBlockParam,
    "image": types.ImageBlockParam,
    "thinking": types.ThinkingBlockParam,
    "tool_use": types.ToolUseBlockParam,
    "tool_result": types.ToolResultBlockParam,
}
_NOT_IN_STRICT_SCHEMAS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf"}
_MISMATCH = (
    "Invalid `signature` in `thinking` block. The block is bound to a different conversation"
)


def faults(request):
    """Yield each reason why the service would answer 400."""
    yield from _misfits(request, MessageCreateParamsStreaming)
    yield from _faults_of_settings(request)
    yield from _faults_of_tools(request.get("tools", []))
    yield from _faults_of_messages(_turns(request))
    yield from _faults_of_thinking(request)


def signature(request, thinking):
    """Return the signature of a reply's thinking, which binds it to the request before it."""
    prefix, last = _Prefix(request), ""
    for role, blocks in _turns(request):
        for block in blocks:
            last = block["signature"] if block["type"] == "thinking" else last
            prefix.add(role, block)
    return f"{prefix.seal(thinking)}.{last.partition('.')[0]}"


def input_tokens(request):
    parts = [request.get("system"), request.get("tools"), request["messages"]]
    return len(re.sub(r'"data": "[^"]+"', "x" * 6_000, json.dumps(parts))) // 3


class _Prefix:
    """All that comes before a block, apart from other thinking and from cache marks."""

    def __init__(self, request):
        start = [_blocks(request.get("system", [])), request.get("tools", [])]
        self._hash = hashlib.sha256(_canonical(start))

    def add(self, role, block):
        if block["type"] != "thinking":
            self._hash.update(_canonical([role, block]))

    def seal(self, thinking):
        return hashlib.sha256(self._hash.digest() + thinking.encode()).hexdigest()[:24]


def _canonical(value):
    return _canonical_json(json.dumps(value))


# Each request repeats all the blocks of the one before it.
@lru_cache(maxsize=1_000)
def _canonical_json(text):
    unmarked = json.loads(
        text, object_hook=lambda part: {k: part[k] for k in part if k != "cache_control"}
    )
    return json.dumps(unmarked, sort_keys=True).encode()


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _turns(request):
    """Return each turn's role and blocks. The service joins messages in a row from one side."""
    turns = []
    for message in request["messages"]:
        if turns and turns[-1][0] == message["role"]:
            turns[-1][1].extend(_blocks(message["content"]))
        else:
            turns.append((message["role"], [*_blocks(message["content"])]))
    return turns


def _faults_of_settings(request):
    most, thinking = request["max_tokens"], request.get("thinking", {})
    if most > MOST_OUTPUT_TOKENS:
        yield f"max_tokens: {most} > {MOST_OUTPUT_TOKENS}, which is the maximum allowed"
    if thinking.get("type") == "enabled" and not 1_024 <= thinking["budget_tokens"] < most:
        yield "`max_tokens` must be greater than `thinking.budget_tokens`"
    if thinking.get("type") == "adaptive":
        yield from _misfits(thinking, types.ThinkingConfigAdaptiveParam)
    yield from _misfits(request.get("output_config", {}), types.OutputConfigParam)
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: forced tool use is not supported for this model"
    if request.keys() & {"temperature", "top_p", "top_k"}:
        yield "sampling parameters are not supported for this model"
    if sum("cache_control" in part for part in _objects(request)) > 4:
        yield "A maximum of 4 blocks with cache_control may be provided"


def _faults_of_tools(tools):
    if len({tool["name"] for tool in tools}) < len(tools):
        yield "tools: Tool names must be unique"
    for tool in tools:
        yield from _misfits(tool, types.ToolParam)
    parts = list(_objects([tool["input_schema"] for tool in tools if tool.get("strict")]))
    objects = [part for part in parts if part.get("type") == "object"]
    if any(part.get("additionalProperties") is not False for part in objects):
        yield "a strict tool must set additionalProperties to false"
    if any(part.keys() & _NOT_IN_STRICT_SCHEMAS for part in parts):
        yield "a strict tool cannot bound a number, a string or a list"
    optional = sum(len(part["properties"].keys() - part.get("required", [])) for part in objects)
    if optional > 24 or sum("anyOf" in part for part in parts) > 16:
        yield "Schema is too complex for compilation"


def _faults_of_messages(turns):
    if {turns[0][0], turns[-1][0]} != {"user"}:
        yield "a conversation must begin and end with the user"
    unanswered = []
    for _, blocks in turns:
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            yield "content must not be empty"
        elif blocks[-1]["type"] == "thinking":
            yield "The final block in an assistant message cannot be `thinking`"
        for block in blocks:
            yield from _misfits(block, _BLOCKS[block["type"]])
        results = [block for block in blocks if block["type"] == "tool_result"]
        if sorted(result["tool_use_id"] for result in results) != sorted(unanswered):
            yield "each tool_use needs one tool_result in the next message"
        if blocks[: len(results)] != results:
            yield "tool_result blocks must come first in their message"
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
    for image in (part for part in _objects(turns) if part.get("type") == "image"):
        yield from _faults_of_image(image["source"])


def _faults_of_image(source):
    if len(source["data"]) > 5 * 1024 * 1024:
        yield "image exceeds 5 MB maximum"
    with Image.open(BytesIO(b64decode(source["data"]))) as image:
        if image.get_format_mimetype() != source["media_type"]:
            yield "Image does not match the provided media type"
        if max(image.size) > 2_000:  # This is the limit in a request with many images.
            yield "image dimensions exceed max allowed size"


def _faults_of_thinking(request):
    """Thinking may be left out from the start of a conversation, but not from its middle."""
    prefix, last = _Prefix(request), None
    for number, (role, blocks) in enumerate(_turns(request)):
        for block in blocks:
            if block["type"] == "thinking":
                seal, _, follows = block["signature"].partition(".")
                if seal != prefix.seal(block["thinking"]) or last not in (None, follows):
                    yield f"messages.{number}.content.0: {_MISMATCH}"
                last = seal
            prefix.add(role, block)


def _misfits(value, kind):
    for name in value.keys() - kind.__annotations__.keys():
        yield f"{name}: Extra inputs are not permitted"


def _objects(value):
    """Return every JSON object within a value, at any depth."""
    parts = [value]
    for part in parts:
        if isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, (list, tuple)):
            parts += part
    return [part for part in parts if isinstance(part, dict)]
