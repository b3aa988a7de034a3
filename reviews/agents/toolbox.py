"""Carrying out an agent's tool calls, whichever way they arrive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from reviews import limits, telemetry
from reviews.agents.session import OutOfTime, Session, Speaker
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.values import clipped, storable

Context = TypeVar("Context")


@dataclass(frozen=True)
class Used(Generic[Context]):
    # None if the call failed.
    tool: Tool[Context] | None
    answer: str
    picture: bytes | None = None


@dataclass(frozen=True)
class Toolbox(Generic[Context]):
    tools: Sequence[type[Tool[Context]]]
    context: Context
    # Is told of each call, and of why it failed if it did.
    witness: Callable[[Tool[Context], Exception | None], None] = lambda tool, error: None

    @property
    def endings(self) -> str:
        return " or ".join(tool.name for tool in self.tools if tool.final)

    def definitions(self) -> list[dict[str, Any]]:
        """As the Messages API takes them."""
        from anthropic import transform_schema

        return [
            {
                "name": tool.name,
                "description": tool.purpose(),
                "input_schema": {
                    k: v for k, v in transform_schema(tool).items() if k != "description"
                },
                **({"strict": True} if tool.strict else {}),
            }
            for tool in self.tools
        ]

    def use(self, session: Session, name: str, arguments: object) -> Used[Context]:
        session.check()
        used = tool = picture = None
        try:
            tool = self._parse(name, arguments)
            session.transcript.begin(Speaker.TOOL, storable(f"{name} {tool.subject}".strip()))
            with telemetry.span(f"execute_tool {name}", {"gen_ai.tool.name": name}):
                answer, picture, used = tool.use(self.context), tool.picture(self.context), tool
            self.witness(tool, None)
        except OutOfTime:
            raise
        except (Problem, OSError) as error:
            if tool is None:
                session.transcript.begin(Speaker.TOOL, storable(name))
            else:
                self.witness(tool, error)
            answer = (error.strerror if isinstance(error, OSError) else None) or str(error)
        answer = clipped(storable(answer), limits.TOOL_RESULT_CHARS) or "(nothing)"
        session.transcript.write(answer)
        return Used(used, answer, picture)

    def _parse(self, name: str, arguments: object) -> Tool[Context]:
        kind = next((tool for tool in self.tools if tool.name == name), None)
        if kind is None:
            raise Problem(f"There is no tool {name}.")
        try:
            return kind.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Problem(f"Bad arguments. {'; '.join(faults)}") from None
