"""The base class of tools.

A tool's fields are its arguments, and its docstring is the description that the model is sent.
"""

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
    # Whether the API is asked to enforce the schema.
    strict: ClassVar[bool] = False

    @classmethod
    def description_for_model(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @property
    def subject(self) -> str:
        """What the transcript shows beside the tool's name."""
        return ""

    @abstractmethod
    def use(self, context: Context) -> str:
        """Carry out the call and return the answer. A Problem reaches the model as an error."""

    def picture(self, context: Context) -> bytes | None:
        """Return a PNG to send with the answer, if the tool has one."""
        return None


def page(text: str, first_line: int) -> tuple[str, range]:
    """Return as many numbered lines as fit in one answer, and the range of their numbers.

    If more lines follow, the text ends by telling the model where to continue.
    """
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
