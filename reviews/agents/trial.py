"""Tries a model with the prompt, tools and settings that a role really sends, for `doctor`."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reviews.agents import generator, history, judge, planner
from reviews.agents.judge.report import Report
from reviews.agents.judge.task import judge_prompt
from reviews.agents.prompts import prompt
from reviews.agents.service.client import ask, refusal_in
from reviews.agents.service.request import Request
from reviews.agents.session import ReplySettings, Session
from reviews.agents.spending import MemoryMeter
from reviews.agents.tools import Tool
from reviews.errors import Problem

_DOLLARS, _SECONDS = Decimal(100), 120
_ANSWER = "This stands in for the file, and the connection works. Reply with the word OK."


@dataclass(frozen=True)
class Trial:
    dollars: Decimal
    # What the provider rejected, and is therefore left out of its requests.
    lacking: list[str]


def run(role: str, model: str, reply: ReplySettings) -> Trial:
    """Have the model call a tool, and send it the answer. Raise a Problem if either turn fails."""
    system, tools = _prompt_and_tools(role)
    meter = MemoryMeter(_DOLLARS)
    session = Session(model, meter, turns=2, seconds=_SECONDS, tries=1, reply=reply)
    definitions = [tool.definition() for tool in tools]
    messages: list[history.Message] = [{"role": "user", "content": prompt("trial")}]
    first = ask(session, Request(system, definitions, messages))
    if not (calls := [block for block in first.content if block.type == "tool_use"]):
        raise Problem(refusal_in(first) or f"{model} answered, but did not call a tool.")
    messages += history.as_history([block.to_dict() for block in first.content])
    results = [{"type": "tool_result", "tool_use_id": c.id, "content": _ANSWER} for c in calls]
    messages.append({"role": "user", "content": results})
    if refusal := refusal_in(ask(session, Request(system, definitions, messages))):
        raise Problem(refusal)
    return Trial(sum(meter.calls, Decimal(0)), sorted(session.unsupported.features))


def _prompt_and_tools(role: str) -> tuple[str, list[type[Tool[Any]]]]:
    match role:
        case "planner":
            return prompt("planner"), [*planner.TOOLS]
        case "generator":
            return generator.system_prompt(has_app=True), [
                *generator.tools_for(has_commands=True, has_app=True)
            ]
    return judge_prompt(can_run=True, has_app=True), [
        *judge.tools_for(can_run=True, has_app=True),
        Report,
    ]
