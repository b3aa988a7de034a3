"""What a tool is: its fields are the model's arguments, and its docstring the description."""

import inspect
from abc import abstractmethod
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel

from reviews import limits
from reviews.errors import Problem

Context = TypeVar("Context", contravariant=True)


class Tool(BaseModel, Generic[Context]):
    name: ClassVar[str]
    # Using it successfully ends the agent's work.
    final: ClassVar[bool] = False
    # Using it starts a fresh context, which is given the task and this tool's answer.
    restarts: ClassVar[bool] = False
    # Has the API enforce the schema.
    strict: ClassVar[bool] = False

    @classmethod
    def purpose(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @property
    def subject(self) -> str:
        """What the transcript shows beside the tool's name."""
        return ""

    @abstractmethod
    def use(self, context: Context) -> str:
        """The answer for the model. A Problem goes back to it as an error."""

    def picture(self, context: Context) -> bytes | None:
        """A PNG to show with that answer."""
        return None


def page(text: str, first_line: int) -> tuple[str, range]:
    """As many numbered lines as fit in one answer, with where to go on, and which those are."""
    lines = text.removesuffix("\n").split("\n")
    first = max(first_line, 1)
    if first > len(lines):
        raise Problem(f"There are only {len(lines)} lines.")
    shown: list[str] = []
    room = limits.TOOL_RESULT_CHARS - 200
    for number, line in enumerate(lines[first - 1 :], first):
        if shown and len(line) + 8 > room:
            shown.append(f"[{len(lines)} lines in all. Go on from line {number}.]")
            return "\n".join(shown), range(first, number)
        shown.append(f"{number}\t{line}")
        room -= len(line) + 8
    return "\n".join(shown), range(first, len(lines) + 1)
