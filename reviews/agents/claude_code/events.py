"""How Claude Code is started and how its output is read, both as a provider and as a preset."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from reviews.agents.session import ReplySettings
from reviews.agents.spending import Tokens

ARGUMENTS = (
    "--print", "--output-format=stream-json", "--verbose", "--no-session-persistence",
    "--strict-mcp-config", "--permission-mode=dontAsk",
)  # fmt: skip
VARIABLES = {
    # Switches off telemetry, error reports and update checks.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    # The task has the target's rules. The workspace's own copy may have been changed by a round.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
# Disables Claude Code's own time-outs in effect, since the harness keeps the time and may be
# paused. JavaScript timers cannot hold a much larger value.
NEVER_MS = str(2_000_000_000)


def variables_for(reply: ReplySettings, context_tokens: int) -> dict[str, str]:
    """Return the variables that give Claude Code the project's settings."""
    return {
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(reply.tokens),
        "CLAUDE_CODE_EFFORT_LEVEL": str(reply.effort),
        "CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(context_tokens),
    }


class Usage(BaseModel):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def tokens(self) -> Tokens:
        return Tokens(
            self.input_tokens or 0,
            self.cache_creation_input_tokens or 0,
            self.cache_read_input_tokens or 0,
            self.output_tokens or 0,
        )


class Block(BaseModel):
    type: str
    text: str = ""
    thinking: str = ""
    # Set in a tool_use block.
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    # Set in a tool_result block.
    tool_use_id: str = ""
    content: "str | list[Block]" = ""

    @property
    def answer(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text or f"[{part.type}]" for part in self.content)


class Message(BaseModel):
    id: str = ""
    model: str = ""
    content: list[Block] = []
    usage: Usage = Field(default_factory=Usage)


class Event(BaseModel):
    """One line of stream-json, with the fields that are used."""

    type: str
    subtype: str = ""
    # Set in the "init" line.
    tools: list[str] = []
    # Set in "assistant" and "user" lines. A reply arrives as one line for each of its blocks.
    message: Message = Field(default_factory=Message)
    # Set in the "result" line, which is the last.
    is_error: bool = False
    result: str = ""
    errors: list[str] = []
    total_cost_usd: Decimal | None = None
    usage: Usage = Field(default_factory=Usage)

    @property
    def fault(self) -> str:
        return (" ".join(self.errors) or self.result or self.subtype) if self.is_error else ""


def parse(line: str) -> Event:
    with suppress(ValidationError):
        return Event.model_validate_json(line)
    return Event(type="unknown")
