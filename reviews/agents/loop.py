"""The one tool loop that every agent runs on."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

from reviews import limits
from reviews.agents import history, providers
from reviews.agents.claude_code.provider import run_claude_code
from reviews.agents.prompts import prompt
from reviews.agents.service.request import Request
from reviews.agents.session import Session, Speaker
from reviews.agents.toolbox import Context, Toolbox, ToolResult
from reviews.agents.tools import Tool
from reviews.errors import AgentStuck

if TYPE_CHECKING:
    from anthropic.types import Message, ToolUseBlock

_MAX_REMINDERS = 2
# A trim is put off until it frees this share of the context, since it costs the model its earlier
# thinking and the prompt cache.
_LEAST_TRIM_SHARE = 0.1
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
    _messages: list[history.Message] = field(default_factory=list)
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
            self._messages += history.as_history([block.to_dict() for block in reply.content])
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
        size = _context_size(reply) + history.estimated_tokens(self._messages[-1:])
        self._detect_repetition(calls, results)
        self._make_room(size)
        return None

    def _collect_notes(self) -> None:
        notes = self.session.new_notes()
        self._notes += notes
        self._tell_notes(notes)
        self.session.check()

    def _ask(self) -> "Message | None":
        """Return the model's reply, or None if the context is full and can be restarted."""
        from reviews.agents.service.client import ask, refusal_in
        from reviews.agents.service.errors import ContextFull

        opening = {"role": "user", "content": self.task + self._handoff}
        request = Request(self.system, self.box.definitions(), [opening, *self._messages])
        try:
            reply = ask(self.session, request)
            if reply.stop_reason == "model_context_window_exceeded":
                raise ContextFull(_CONTEXT_FULL)
        except ContextFull:
            # The model's real window is smaller than the project says, so aim for half the size.
            size = history.estimated_tokens(request.messages)
            if self._trim(size // 2, at_least=size * _LEAST_TRIM_SHARE):
                return self._ask()
            if self._can_restart and len(self._messages) > len(self._notes):
                return None
            raise
        if refusal := refusal_in(reply):
            raise AgentStuck(refusal)
        return reply

    def _tell(self, text: str) -> None:
        self.session.transcript.begin(Speaker.HARNESS, text)
        self._messages.append({"role": "user", "content": text})

    def _tell_notes(self, notes: list[str]) -> None:
        self._messages += [{"role": "user", "content": note} for note in notes]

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
        most, (too_much, enough) = self.session.context_tokens, limits.TRIM_SHARES
        if tokens > most * too_much:
            tokens -= self._trim(int(tokens - most * enough), at_least=most * _LEAST_TRIM_SHARE)
        if tokens > most and self._can_restart:
            self._tell("Your context is nearly full. Call handoff now.")
        elif tokens > most:
            self._tell(f"Your context is nearly full. Call {self.box.final_tool_names} now.")

    def _trim(self, tokens: int, at_least: float) -> int:
        """Try to free this many tokens, and return how many were. It is none or `at_least`."""
        messages, freed = history.trimmed(self._messages, tokens)
        if freed < max(at_least, 1):
            return 0
        self._messages = messages
        self.session.transcript.begin(Speaker.HARNESS, "Old tool output was dropped, to make room.")
        return freed

    def _restart(self, handoff: str) -> None:
        self.session.transcript.begin(Speaker.HARNESS, "The work goes on in a fresh context.")
        self._handoff = "\n" + prompt("handoff", handoff=handoff)
        self._messages, self._turn_history = [], []
        self._tell_notes(self._notes)


def _tool_result_block(call: "ToolUseBlock", result: ToolResult[Context]) -> history.Block:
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
