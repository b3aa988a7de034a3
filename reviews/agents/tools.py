"""The base class of tools.

A tool's fields are its arguments, and its docstring is the description that the model is sent.
"""

import inspect
from abc import abstractmethod
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from reviews.errors import Problem
from reviews.sandbox.process import Outcome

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
    def definition(cls) -> dict[str, Any]:
        """Return the tool's definition in the form that the Messages API takes."""
        return _definition(cls)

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


@cache
def _definition(tool: type[Tool[Any]]) -> dict[str, Any]:
    from anthropic import transform_schema

    schema = _without_titles(transform_schema(tool.model_json_schema(schema_generator=_Schema)))
    del schema["description"]
    description = " ".join(inspect.cleandoc(tool.__doc__ or "").split())
    strict = {"strict": True} if tool.strict else {}
    return {"name": tool.name, "description": description, "input_schema": schema, **strict}


class _Schema(GenerateJsonSchema):
    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """Leave out an empty default, which the SDK would write into the field's description."""
        result = super().default_schema(schema)
        return {key: value for key, value in result.items() if key != "default" or value}


def _without_titles(schema: Any) -> Any:
    """Remove the titles that pydantic makes from names. They cost tokens and say nothing new."""
    if isinstance(schema, dict):
        items = (item for item in schema.items() if item[0] != "title" or isinstance(item[1], dict))
        return {key: _without_titles(value) for key, value in items}
    return list(map(_without_titles, schema)) if isinstance(schema, list) else schema


def describe_outcome(outcome: Outcome) -> str:
    return f"{outcome.output.rstrip()}\n[The command {outcome.summary}.]".lstrip()


def page(text: str, first_line: int, most_chars: int) -> tuple[str, range]:
    """Return as many numbered lines as fit in one answer, and the range of their numbers.

    If more lines follow, the text ends by telling the model where to continue.
    """
    lines = text.removesuffix("\n").split("\n")
    first = max(first_line, 1)
    if first > len(lines):
        raise Problem(f"There are only {len(lines)} lines.")
    shown: list[str] = []
    room = most_chars - 200
    for number, line in enumerate(lines[first - 1 :], first):
        if shown and len(line) + 8 > room:
            shown.append(f"[{len(lines)} lines in all. Go on from line {number}.]")
            return "\n".join(shown), range(first, number)
        shown.append(f"{number}\t{line}")
        room -= len(line) + 8
    return "\n".join(shown), range(first, len(lines) + 1)
