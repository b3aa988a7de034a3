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
from reviews.agents.toolbox import Context, Toolbox, Used
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck

if TYPE_CHECKING:
    from anthropic.types import Message, MessageParam, ToolParam, ToolUseBlock

_REMINDERS = 2
_DROPPED = "[This output was dropped to make room. Ask again if you need it.]"
_FULL = "The conversation outgrew the model's context window."
# Replies whose tool calls must not be run: what happened, and what to tell the model.
_UNUSABLE = {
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
        if ending := conversation.take_turn():
            return ending
    raise AgentStuck(f"The model reached its cap of {session.turns} turns.")


@dataclass
class _Conversation(Generic[Context]):
    session: Session
    system: str
    task: str
    box: Toolbox[Context]
    # After the task.
    _messages: list[dict[str, Any]] = field(default_factory=list)
    _handoff: str = ""
    # From people. They outlive a context.
    _notes: list[str] = field(default_factory=list)
    _wasted: int = 0
    # What was called in each turn, and what came back.
    _turns: list[str] = field(default_factory=list)

    def take_turn(self) -> Tool[Context] | None:
        self._listen()
        if (reply := self._ask()) is None:
            self._restart("The last context filled up before it could leave a handoff.")
            return None
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason not in _UNUSABLE:
            self._messages += _as_history(reply)
        if reply.stop_reason in _UNUSABLE or not calls:
            self._remind(reply.stop_reason or "")
            return None
        self._wasted, done = 0, []
        for call in calls:
            done.append(used := self.box.use(self.session, call.name, call.input))
            if used.tool and used.tool.final:
                return used.tool
            if used.tool and used.tool.restarts:
                self._restart(used.answer)
                return None
        self._messages.append({"role": "user", "content": list(map(_result, calls, done))})
        self._watch_for_circles(calls, done)
        self._make_room(_tokens(reply))
        return None

    def _listen(self) -> None:
        with self.session.clock.stopped():
            notes = self.session.poll_notes()
        self._notes += notes
        self._pass_on(notes)
        self.session.check()

    def _ask(self) -> "Message | None":
        """None if the context is full, and a fresh one could go on."""
        from reviews.agents.client import ContextFull, Request, ask

        opening = {"role": "user", "content": self.task + self._handoff}
        tools = cast("list[ToolParam]", self.box.definitions())
        messages = cast("list[MessageParam]", [opening, *self._messages])
        try:
            reply = ask(self.session, Request(self.system, tools, messages))
            if reply.stop_reason == "model_context_window_exceeded":
                raise ContextFull(_FULL)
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

    def _pass_on(self, notes: list[str]) -> None:
        for note in notes:
            self._tell(f"A person who is watching says: {note}")

    def _remind(self, stop_reason: str) -> None:
        idle = ("called no tool", f"Go on with the work, and end it by calling {self.box.endings}.")
        fault, advice = _UNUSABLE.get(stop_reason, idle)
        self._wasted += 1
        if self._wasted > _REMINDERS:
            raise AgentStuck(f"The model's reply {fault}, {self._wasted} times in a row.")
        self._tell(f"Your last reply {fault}, so nothing ran. {advice}")

    def _watch_for_circles(self, calls: "list[ToolUseBlock]", done: list[Used[Context]]) -> None:
        """The same turn over and over, or the same two by turns. Timings alone may differ."""
        answers = [re.sub(r"\d+\.\d+|\d+ ?ms", "", used.answer) for used in done]
        self._turns.append(repr([(call.name, call.input) for call in calls] + [answers]))
        if self._turns[-6:] == self._turns[-2:] * 3:
            raise AgentStuck(f"The model keeps calling {calls[0].name}, to the same effect.")
        if self._turns[-4:] == self._turns[-2:] * 2:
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
        self._messages, self._turns = [], []
        self._pass_on(self._notes)


def _result(call: "ToolUseBlock", used: Used[Context]) -> dict[str, Any]:
    content: object = used.answer
    if used.picture:
        source = {
            "type": "base64",
            "media_type": "image/png",
            "data": b64encode(used.picture).decode(),
        }
        content = [{"type": "text", "text": used.answer}, {"type": "image", "source": source}]
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": content,
        "is_error": used.tool is None,
    }


def _tokens(reply: "Message") -> int:
    usage = reply.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return usage.input_tokens + cached + usage.output_tokens


def _drop_old_output(messages: list[dict[str, Any]]) -> bool:
    """The older half of it at once, since any edit to the history empties the prompt cache."""
    turns = [
        m["content"] for m in messages if m["role"] == "user" and isinstance(m["content"], list)
    ]
    results = (result for turn in turns[:-1] for result in turn)
    bulky = [result for result in results if len(str(result["content"])) > 2 * len(_DROPPED)]
    for result in bulky[: (len(bulky) + 1) // 2]:
        result["content"] = _DROPPED
    return bool(bulky)


def _as_history(reply: "Message") -> list[dict[str, Any]]:
    # The API sends empty text, but will not take it back.
    blocks = [b.to_dict() for b in reply.content if b.type != "text" or b.text.strip()]
    return [{"role": "assistant", "content": blocks}] if blocks else []
