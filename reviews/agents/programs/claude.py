"""Claude Code as the generator, with its own shell and editor."""

from dataclasses import dataclass, field

from reviews import limits
from reviews.agents.claude_code import events
from reviews.agents.programs.base import Assignment, Invocation
from reviews.agents.session import Speaker, Transcript
from reviews.text import clipped

# Its other tools need the network or a person.
_TOOLS = "Bash,Read,Edit,Write"
_TIMEOUTS = ("API_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS")
_COMMAND_TIMEOUTS = ("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS")


@dataclass
class ClaudeCode:
    transcript: Transcript
    last_reply: str = ""
    fault: str = ""
    # Transcript titles by call id. Several calls can be made before the first answer arrives.
    _titles: dict[str, str] = field(default_factory=dict)

    def invocation(self, assignment: Assignment) -> Invocation:
        arguments = [
            *events.ARGUMENTS,
            f"--model={assignment.model}",
            f"--tools={_TOOLS}",
            f"--allowedTools={_TOOLS}",
            "--setting-sources=project",
        ]
        variables = {
            **events.VARIABLES,
            **events.variables_for(assignment.reply, assignment.context_tokens),
            **dict.fromkeys(_TIMEOUTS, events.NEVER_MS),
            # Otherwise it disconnects after five minutes of a pause or an outage.
            "API_FORCE_IDLE_TIMEOUT": "0",
            "ANTHROPIC_BASE_URL": assignment.gateway_url,
            "ANTHROPIC_API_KEY": "none",
            # The gateway passes on only the features that every provider supports.
            "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1",
            **dict.fromkeys(_COMMAND_TIMEOUTS, str(assignment.command_seconds * 1000)),
        }
        return Invocation(arguments, variables, stdin=assignment.task)

    def read(self, line: str) -> None:
        event = events.parse(line)
        if event.type == "result":
            self.last_reply, self.fault = event.result, event.fault
        for block in event.message.content:
            if block.type == "tool_use":
                subject = block.input.get("command") or block.input.get("file_path") or ""
                self._titles[block.id] = f"{block.name} {subject}".strip()
            elif block.type == "tool_result":
                self.transcript.begin(Speaker.TOOL, self._titles.pop(block.tool_use_id, ""))
                self.transcript.write(clipped(block.answer, limits.TOOL_RESULT_CHARS))
            elif event.type == "assistant" and block.text.strip():
                self.transcript.begin(Speaker.MODEL, event.message.model)
                self.transcript.write(block.text)
