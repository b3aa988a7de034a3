"""Runs an agent's tool calls, whether they come from our loop or from Claude Code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from reviews import telemetry
from reviews.agents.session import OutOfTime, Session, Speaker
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.text import clipped, storable

Context = TypeVar("Context")


@dataclass(frozen=True)
class ToolResult(Generic[Context]):
    # The call that was carried out, or None if it failed.
    tool: Tool[Context] | None
    answer: str
    picture: bytes | None = None


@dataclass(frozen=True)
class Toolbox(Generic[Context]):
    tools: Sequence[type[Tool[Context]]]
    context: Context
    # Called after each tool call, with the error if the call failed.
    on_call: Callable[[Tool[Context], Exception | None], None] = lambda tool, error: None

    @property
    def final_tool_names(self) -> str:
        return " or ".join(tool.name for tool in self.tools if tool.final)

    def definitions(self) -> list[dict[str, Any]]:
        return [tool.definition() for tool in self.tools]

    def use(self, session: Session, name: str, arguments: object) -> ToolResult[Context]:
        """Run one tool call and record it. A Problem becomes an error answer for the model."""
        session.check()
        succeeded = tool = picture = None
        try:
            tool = self._parse(name, arguments)
            session.transcript.begin(Speaker.TOOL, storable(f"{name} {tool.subject}".strip()))
            with telemetry.span(f"execute_tool {name}", {"gen_ai.tool.name": name}):
                answer, picture, succeeded = (
                    tool.use(self.context),
                    tool.picture(self.context),
                    tool,
                )
            self.on_call(tool, None)
        except OutOfTime:
            raise
        except (Problem, OSError) as error:
            if tool is None:
                session.transcript.begin(Speaker.TOOL, storable(name))
            else:
                self.on_call(tool, error)
            answer = (error.strerror if isinstance(error, OSError) else None) or str(error)
        answer = clipped(storable(answer), session.answer_chars) or "(nothing)"
        session.transcript.write(answer)
        return ToolResult(succeeded, answer, picture)

    def _parse(self, name: str, arguments: object) -> Tool[Context]:
        # Models sometimes write a tool's name with a capital letter.
        kind = next((tool for tool in self.tools if tool.name == name.lower()), None)
        if kind is None:
            names = ", ".join(tool.name for tool in self.tools)
            raise Problem(f"There is no tool {name}. The tools are {names}.")
        try:
            return kind.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Problem(f"Bad arguments. {'; '.join(faults)}") from None
