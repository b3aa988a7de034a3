"""The judge: a model that examines the frozen commit and answers the lines that no program can.

It goes in four steps. The model reports its findings (`report`). The harness runs the commands that
came with them (`reproduce`). Faults that this did not show get a second look from a fresh context
(`second_look`). Code then works out each line's result (`results`).
"""

from collections.abc import Sequence

from reviews.agents import browser_tools, reading
from reviews.agents.judge import reproduce, results, second_look, task
from reviews.agents.judge.context import Brief, JudgeContext
from reviews.agents.judge.report import Report
from reviews.agents.loop import run_agent
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.git.change import Change
from reviews.values import CRITICAL, JUDGE_VIEW, Finding, Line, Result

__all__ = ["Brief", "belongs_to_no_line", "judge", "tools_for"]


def judge(
    session: Session, change: Change, lines: Sequence[Line], brief: Brief
) -> dict[str, Result]:
    """Have the judge answer these lines, and return each one's result by its key."""
    context = JudgeContext(change, session.answer_chars, lines, brief)
    tools = tools_for(brief.can_run, brief.has_app)
    reproduce.earlier_faults(session, context)
    system = task.system(task.judge_prompt(brief.can_run, brief.has_app), brief)
    asked = task.for_judge(context, session.context_chars)
    run_agent(session, system, asked, Toolbox([*tools, Report], context))
    reproduce.reported_faults(session, context)
    second_look.take(session, context, tools)
    return results.of(context)


def tools_for(can_run: bool, has_app: bool) -> list[type[Tool[JudgeContext]]]:
    """Return the tools with which the judge examines a change."""
    running: list[type[Tool[JudgeContext]]] = [reproduce.Run] if can_run else []
    return [*reading.TOOLS, *running, *(browser_tools.tools() if has_app else ())]


def belongs_to_no_line(finding: Finding) -> bool:
    """Return whether a finding is a critical fault or a view of a change to confirm."""
    return finding.topic in (CRITICAL, JUDGE_VIEW)
