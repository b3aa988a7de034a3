"""The one tool loop that every agent runs on."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from pydantic import ValidationError

from reviews import limits
from reviews.agents.session import Session, Voice
from reviews.agents.tools import Context, Tool
from reviews.errors import Impasse, Problem
from reviews.values import clipped, storable

if TYPE_CHECKING:
    from anthropic.types import Message, MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock

_REMINDERS = 2
_DROPPED = "[This output was dropped to make room. Ask again if you need it.]"
_HOPELESS = {
    "refusal": "The model refused to go on.",
    "model_context_window_exceeded": "The conversation outgrew the model's context window.",
}
# Replies whose tool calls must not be run: what happened, and what to tell the model.
_UNUSABLE = {
    "max_tokens": ("was cut off at the length limit", "Do less in each reply."),
    "schema_enforcement_failed": ("did not fit a tool's schema", "Try again."),
}


class OutOfTime(Impasse):
    pass


def run_agent(
    session: Session,
    system: str,
    task: str,
    tools: Sequence[type[Tool[Context]]],
    context: Context,
    witness: Callable[[Tool[Context], Exception | None], None] = lambda tool, error: None,
) -> Tool[Context]:
    """Let the model work until it uses a final tool, and return that call.

    `witness` is told of each call, and of why it failed if it did.
    """
    from reviews.agents.client import Request, ask

    session = replace(session, checkpoint=within(session.seconds, session.checkpoint))
    request = Request(system, [_definition(tool) for tool in tools], [_user(task)])
    endings = " or ".join(tool.name for tool in tools if tool.final)
    session.transcript.begin(Voice.TASK)
    session.transcript.write(task)
    wasted = 0
    for _ in range(session.turns):
        session.checkpoint()
        reply = ask(session, request)
        if reply.stop_reason in _HOPELESS:
            raise Impasse(_HOPELESS[reply.stop_reason])
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason not in _UNUSABLE:
            request.messages.extend(_as_history(reply))
        if reply.stop_reason in _UNUSABLE or not calls:
            idle = ("called no tool", f"Go on with the work, and end it by calling {endings}.")
            fault, advice = _UNUSABLE.get(reply.stop_reason or "", idle)
            wasted += 1
            if wasted > _REMINDERS:
                raise Impasse(f"The model's reply {fault}, {wasted} times in a row.")
            session.transcript.begin(Voice.HARNESS, f"The reply {fault}. The model was told so.")
            request.messages.append(_user(f"Your last reply {fault}, so nothing ran. {advice}"))
            continue
        wasted, results = 0, []
        for call in calls:
            used, result = _use(call, tools, context, session, witness)
            if used and used.final:
                return used
            results.append(result)
        request.messages.append({"role": "user", "content": results})
        if _tokens(reply) > limits.CONTEXT_TOKENS and _drop_old_output(request.messages):
            session.transcript.begin(Voice.HARNESS, "Old tool output was dropped, to make room.")
    raise Impasse(f"The model reached its cap of {session.turns} turns.")


def within(seconds: float, checkpoint: Callable[[], None]) -> Callable[[], None]:
    """A checkpoint that also raises once the time is up."""
    deadline = time.monotonic() + seconds

    def check() -> None:
        checkpoint()
        if time.monotonic() > deadline:
            raise OutOfTime(f"The model reached its cap of {seconds / 60:.3g} minutes.")

    return check


def _use(
    call: "ToolUseBlock",
    tools: Sequence[type[Tool[Context]]],
    context: Context,
    session: Session,
    witness: Callable[[Tool[Context], Exception | None], None],
) -> "tuple[Tool[Context] | None, ToolResultBlockParam]":
    """The tool as it was used, or None if that failed, and the answer for the model."""
    session.checkpoint()
    used = tool = None
    try:
        tool = _parse(call, tools)
        session.transcript.begin(Voice.TOOL, storable(f"{call.name} {tool.subject}".strip()))
        answer, used = tool.use(context), tool
        witness(tool, None)
    except OutOfTime:
        raise
    except (Problem, OSError) as error:
        if tool is None:
            session.transcript.begin(Voice.TOOL, storable(call.name))
        else:
            witness(tool, error)
        answer = (error.strerror if isinstance(error, OSError) else None) or str(error)
    answer = clipped(storable(answer), limits.TOOL_RESULT_CHARS) or "(nothing)"
    session.transcript.write(answer)
    return used, {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": answer,
        "is_error": used is None,
    }


def _tokens(reply: "Message") -> int:
    usage = reply.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return usage.input_tokens + cached + usage.output_tokens


def _drop_old_output(messages: "list[MessageParam]") -> bool:
    """The older half of it at once, since any edit to the history empties the prompt cache."""
    turns = (m["content"] for m in messages[:-1] if m["role"] == "user")
    results = [cast("ToolResultBlockParam", b) for t in turns if isinstance(t, list) for b in t]
    bulky = [result for result in results if len(str(result["content"])) > 2 * len(_DROPPED)]
    for result in bulky[: (len(bulky) + 1) // 2]:
        result["content"] = _DROPPED
    return bool(bulky)


def _parse(call: "ToolUseBlock", tools: Sequence[type[Tool[Context]]]) -> Tool[Context]:
    kind = next((tool for tool in tools if tool.name == call.name), None)
    if kind is None:
        raise Problem(f"There is no tool {call.name}.")
    try:
        return kind.model_validate(call.input)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise Problem(f"Bad arguments. {'; '.join(faults)}") from None


def _definition(tool: type[Tool[Context]]) -> "ToolParam":
    from anthropic import transform_schema

    schema = transform_schema(tool)
    schema.pop("description", None)
    definition: ToolParam = {
        "name": tool.name,
        "description": tool.purpose(),
        "input_schema": schema,
    }
    if tool.strict:
        definition["strict"] = True
    return definition


def _user(text: str) -> "MessageParam":
    return {"role": "user", "content": text}


def _as_history(reply: "Message") -> "list[MessageParam]":
    # The API sends empty text, but will not take it back.
    blocks = [b.to_dict() for b in reply.content if b.type != "text" or b.text.strip()]
    return [cast("MessageParam", {"role": "assistant", "content": blocks})] if blocks else []
