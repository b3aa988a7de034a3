"""Runs an outside program as the generator: a preset, or any command."""

from contextlib import suppress

from reviews.agents.generator import GeneratorContext, as_notes
from reviews.agents.presets import PRESETS
from reviews.agents.programs.running import run_preset
from reviews.agents.session import Session, Speaker
from reviews.errors import Problem
from reviews.secrecy import without_inline_values
from reviews.workspace import files
from reviews.workspace.checkout import NOTES_FILE


def generate_with(command: str, session: Session, context: GeneratorContext) -> str:
    """Have the program build in the workspace, and return the notes that it left."""
    env = {"HARNESS_FEATURE": context.task.feature.id, "HARNESS_ROUND": str(context.round_number)}
    last_reply = ""
    if command in PRESETS:
        last_reply = run_preset(command, session, context, env)
    else:
        _run_command(command, session, context, env)
    # Take the notes from a file. The output is its conversation, which the judge must not see.
    with suppress(Problem):
        written = files.read(context.workspace.folders.work, NOTES_FILE).decode(errors="replace")
        return as_notes(written) or as_notes(last_reply)
    return as_notes(last_reply)


def _run_command(
    command: str, session: Session, context: GeneratorContext, env: dict[str, str]
) -> None:
    task, workspace = context.task, context.workspace
    session.transcript.begin(Speaker.TASK)
    session.transcript.write(str(task))
    session.transcript.begin(Speaker.TOOL, without_inline_values(command))
    outcome = workspace.run(
        command,
        at_top=True,
        seconds=session.seconds,
        stdin=str(task),
        env=env,
        listener=session.transcript.write,
    )
    if not outcome.ok:
        raise Problem(f"The generator command {outcome.summary}.\n{outcome.ending}".strip())
