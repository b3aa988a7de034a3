"""Runs the judge's commands in throwaway copies, and checks those that should show a fault."""

from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from reviews import limits
from reviews.agents.judge.citations import line_of
from reviews.agents.judge.context import Claim, JudgeContext
from reviews.agents.session import Session, Speaker
from reviews.agents.tools import Tool, describe_outcome
from reviews.errors import Problem
from reviews.evidence import Reproduction
from reviews.text import clipped, storable
from reviews.values import Level
from reviews.workspace.checkout import Overlay
from reviews.workspace.command_result import CommandResult
from reviews.workspace.command_runner import Request

_OUTPUT_CHARS = 4_000


class Run(Tool[JudgeContext]):
    """Run a command with sh in the root of a throwaway copy that has been set up. Every call gets
    a fresh copy and five minutes, so write a script and run it in the same command."""

    name: ClassVar[str] = "run"
    command: str
    side: Literal["candidate", "base"] = Field("candidate", description="base: before the change")

    @property
    def subject(self) -> str:
        return f"{self.command} (on the base)" if self.side == "base" else self.command

    def use(self, context: JudgeContext) -> str:
        commit = context.change.base if self.side == "base" else context.change.head
        run = _run(context, storable(self.command), commit)
        if not run.is_set_up:
            raise Problem(f"Set-up fails on the {self.side}.\n{describe_outcome(run.outcome)}")
        context.outputs.append(answer := describe_outcome(run.outcome))
        return answer


def earlier_faults(session: Session, context: JudgeContext) -> None:
    """Run the commands of the last round's faults, so that the judge can be told the outcome."""
    _try_all(session, context, context.earlier_claims)


def reported_faults(session: Session, context: JudgeContext) -> None:
    with_command = [claim for claim in context.reported.values() if claim.command]
    _try_all(session, context, with_command[: limits.REPRODUCTIONS])


def _try_all(session: Session, context: JudgeContext, claims: list[Claim]) -> None:
    faults = (claim for claim in claims if claim.finding.level is Level.FAULT and claim.command)
    for claim in faults if context.brief.can_run else ():
        session.transcript.begin(Speaker.HARNESS, f"Reproducing: {claim.command}")
        with session.clock.stopped():
            run = _run(context, claim.command, context.change.head, is_fresh=True)
            claim.doubt = _doubt(context, claim, run)
            if not claim.doubt:
                proof = _reproduction(context, claim, run)
                claim.finding = replace(claim.finding, reproduction=proof)
        session.transcript.write(f"{_shown(run)}\n{claim.doubt or 'It is reproduced.'}")


def _doubt(context: JudgeContext, claim: Claim, run: CommandResult) -> str:
    """Return why a run does not show the fault, or "" if it does."""
    if not run.is_set_up:
        return "Its command could not be run, because set-up failed."
    if run.ok:
        return "Its command passes."
    if run.outcome.fault:
        return f"Its command {run.outcome.fault}."
    if not _shows(claim, run):
        return f"Its command {run.outcome.summary}, but without printing “{claim.shows}”."
    # A command that is mistyped, or that only prints its own message, needs no code to fail.
    files = {claim.finding.path, *(file.path for file in context.change.files)}
    present = files & context.change.clone.files(context.change.head).keys()
    if _shows(claim, _run(context, claim.command, context.change.head, dict.fromkeys(present))):
        return "Its command fails in the same way when the code in question is deleted."
    return ""


def _reproduction(context: JudgeContext, claim: Claim, run: CommandResult) -> Reproduction:
    if context.change.base == context.change.head:
        return Reproduction(claim.command, claim.shows, _shown(run))
    on_base = _run(context, claim.command, context.change.base)
    is_same = _shows(claim, on_base)
    return Reproduction(claim.command, claim.shows, _shown(run), on_base.ok, is_same)


def _run(
    context: JudgeContext,
    command: str,
    commit: str,
    overlay: Overlay | None = None,
    is_fresh: bool = False,
) -> CommandResult:
    assert context.brief.command_runner
    request = Request(
        command, commit, overlay or {}, nth=2 if is_fresh else 1, reads_history=True,
        seconds=limits.JUDGE_COMMAND_SECONDS, by_agent=True,
    )  # fmt: skip
    return context.brief.command_runner.result(request)


def _shows(claim: Claim, run: CommandResult) -> bool:
    """Return whether a run fails with the claim's words, outside a traceback's source lines."""
    lines = run.output.split("\n")
    printed = (line for line in lines if not (line[:1] == " " and line.strip() in claim.command))
    return not run.ok and bool(line_of(claim.shows, "\n".join(printed)))


def _shown(run: CommandResult) -> str:
    return clipped(storable(describe_outcome(run.outcome)), _OUTPUT_CHARS)
