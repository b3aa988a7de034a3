"""The one tool loop that every agent runs on."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, cast

from reviews import limits
from reviews.agents import providers
from reviews.agents.claude_code.provider import run_claude_code
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Speaker
from reviews.agents.toolbox import Context, Toolbox, ToolResult
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck

if TYPE_CHECKING:
    from anthropic.types import Message, MessageParam, ToolParam, ToolUseBlock

_MAX_REMINDERS = 2
_DROPPED = "[This output was dropped to make room. Ask again if you need it.]"
_CONTEXT_FULL = "The conversation outgrew the model's context window."
# Stop reasons after which a reply's tool calls must not be run. Each has a description of what
# happened, and advice for the model.
_UNUSABLE_REPLIES = {
    "max_tokens": ("was cut off at the length limit", "Do less in each reply."),
    "schema_enforcement_failed": ("did not fit a tool's schema", "Try again."),
}


def run_agent(session: Session, system: str, task: str, box: Toolbox[Context]) -> Tool[Context]:
    """Let the model work until it uses a final tool, and return that call."""
    session.transcript.begin(Speaker.TASK)
    session.transcript.write(task)
    if providers.split(session.model)[0] == providers.CLAUDE_CODE:
        return run_claude_code(session, system, task, box)
    conversation = _Conversation(session, system, task, box)
    for _ in range(session.turns):
        if final_call := conversation.take_turn():
            return final_call
    raise AgentStuck(f"The model reached its cap of {session.turns} turns.")


@dataclass
class _Conversation(Generic[Context]):
    session: Session
    system: str
    task: str
    box: Toolbox[Context]
    # The messages that follow the opening task.
    _messages: list[dict[str, Any]] = field(default_factory=list)
    _handoff: str = ""
    # Notes from people who are watching. They are repeated in each fresh context.
    _notes: list[str] = field(default_factory=list)
    _wasted_turns: int = 0
    # Each turn's calls and answers, kept in order to detect repetition.
    _turn_history: list[str] = field(default_factory=list)

    def take_turn(self) -> Tool[Context] | None:
        """Ask the model and run its tool calls. Return the final call, if it made one."""
        self._collect_notes()
        if (reply := self._ask()) is None:
            self._restart("The last context filled up before it could leave a handoff.")
            return None
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason not in _UNUSABLE_REPLIES:
            self._messages += _as_history(reply)
        if reply.stop_reason in _UNUSABLE_REPLIES or not calls:
            self._remind(reply.stop_reason or "")
            return None
        self._wasted_turns, results = 0, []
        for call in calls:
            results.append(result := self.box.use(self.session, call.name, call.input))
            if result.tool and result.tool.final:
                return result.tool
            if result.tool and result.tool.restarts:
                self._restart(result.answer)
                return None
        self._messages.append(
            {"role": "user", "content": list(map(_tool_result_block, calls, results))}
        )
        self._detect_repetition(calls, results)
        self._make_room(_context_size(reply))
        return None

    def _collect_notes(self) -> None:
        with self.session.clock.stopped():
            notes = self.session.poll_notes()
        self._notes += notes
        self._tell_notes(notes)
        self.session.check()

    def _ask(self) -> "Message | None":
        """Return the model's reply, or None if the context is full and can be restarted."""
        from reviews.agents.client import ContextFull, Request, ask

        opening = {"role": "user", "content": self.task + self._handoff}
        tools = cast("list[ToolParam]", self.box.definitions())
        messages = cast("list[MessageParam]", [opening, *self._messages])
        try:
            reply = ask(self.session, Request(self.system, tools, messages))
            if reply.stop_reason == "model_context_window_exceeded":
                raise ContextFull(_CONTEXT_FULL)
        except ContextFull:
            if self._can_restart and len(self._messages) > len(self._notes):
                return None
            raise
        if reply.stop_reason == "refusal":
            raise AgentStuck("The model refused to go on.")
        return reply

    def _tell(self, text: str) -> None:
        self.session.transcript.begin(Speaker.HARNESS, text)
        self._messages.append({"role": "user", "content": text})

    def _tell_notes(self, notes: list[str]) -> None:
        for note in notes:
            self._tell(f"A person who is watching says: {note}")

    def _remind(self, stop_reason: str) -> None:
        idle = (
            "called no tool",
            f"Go on with the work, and end it by calling {self.box.final_tool_names}.",
        )
        fault, advice = _UNUSABLE_REPLIES.get(stop_reason, idle)
        self._wasted_turns += 1
        if self._wasted_turns > _MAX_REMINDERS:
            raise AgentStuck(f"The model's reply {fault}, {self._wasted_turns} times in a row.")
        self._tell(f"Your last reply {fault}, so nothing ran. {advice}")

    def _detect_repetition(
        self, calls: "list[ToolUseBlock]", results: list[ToolResult[Context]]
    ) -> None:
        """Warn, and then stop, a model that repeats one turn or alternates between two.

        Timings in the answers are ignored, since they differ even when nothing else does.
        """
        answers = [re.sub(r"\d+\.\d+|\d+ ?ms", "", result.answer) for result in results]
        self._turn_history.append(repr([(call.name, call.input) for call in calls] + [answers]))
        if self._turn_history[-6:] == self._turn_history[-2:] * 3:
            raise AgentStuck(f"The model keeps calling {calls[0].name}, to the same effect.")
        if self._turn_history[-4:] == self._turn_history[-2:] * 2:
            self._tell("You are repeating yourself, with the same result. Try something else.")

    @property
    def _can_restart(self) -> bool:
        return any(tool.restarts for tool in self.box.tools)

    def _make_room(self, tokens: int) -> None:
        most = self.session.context_tokens
        if tokens > most and self._can_restart:
            self._tell("Your context is nearly full. Call handoff now.")
        elif tokens > most * limits.TRIM_SHARE and _drop_old_output(self._messages):
            self.session.transcript.begin(
                Speaker.HARNESS, "Old tool output was dropped, to make room."
            )

    def _restart(self, handoff: str) -> None:
        self.session.transcript.begin(Speaker.HARNESS, "The work goes on in a fresh context.")
        self._handoff = "\n" + prompt("handoff", handoff=handoff)
        self._messages, self._turn_history = [], []
        self._tell_notes(self._notes)


def _tool_result_block(call: "ToolUseBlock", result: ToolResult[Context]) -> dict[str, Any]:
    content: object = result.answer
    if result.picture:
        source = {
            "type": "base64",
            "media_type": "image/png",
            "data": b64encode(result.picture).decode(),
        }
        content = [{"type": "text", "text": result.answer}, {"type": "image", "source": source}]
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": content,
        "is_error": result.tool is None,
    }


def _context_size(reply: "Message") -> int:
    usage = reply.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return usage.input_tokens + cached + usage.output_tokens


def _drop_old_output(messages: list[dict[str, Any]]) -> bool:
    """Drop the older half of the long tool answers, and return whether there were any.

    Many are dropped at once, because every edit to the history invalidates the prompt cache.
    """
    turns = [
        m["content"] for m in messages if m["role"] == "user" and isinstance(m["content"], list)
    ]
    results = (result for turn in turns[:-1] for result in turn)
    bulky = [result for result in results if len(str(result["content"])) > 2 * len(_DROPPED)]
    for result in bulky[: (len(bulky) + 1) // 2]:
        result["content"] = _DROPPED
    return bool(bulky)


def _as_history(reply: "Message") -> list[dict[str, Any]]:
    # The API can send empty text blocks, but rejects them in a request.
    blocks = [b.to_dict() for b in reply.content if b.type != "text" or b.text.strip()]
    return [{"role": "assistant", "content": blocks}] if blocks else []
