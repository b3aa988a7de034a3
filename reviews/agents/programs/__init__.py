"""Another program in the generator's place."""

from contextlib import suppress

from reviews.agents.generator import GeneratorContext, as_notes
from reviews.agents.presets import PRESETS
from reviews.agents.programs.running import run_preset
from reviews.agents.session import Session, Speaker
from reviews.errors import Problem
from reviews.workspace import files
from reviews.workspace.checkout import NOTES_FILE


def generate_with(command: str, session: Session, context: GeneratorContext) -> str:
    """Have it build in the workspace, and return the notes that it left."""
    env = {"HARNESS_FEATURE": context.task.feature.id, "HARNESS_ROUND": str(context.round_number)}
    last_word = ""
    if command in PRESETS:
        last_word = run_preset(command, session, context, env)
    else:
        _run_command(command, session, context, env)
    # Its output is its conversation, which the evaluator must not see; so notes come from a file.
    with suppress(Problem):
        written = files.read(context.workspace.folders.work, NOTES_FILE).decode(errors="replace")
        return as_notes(written) or as_notes(last_word)
    return as_notes(last_word)


def _run_command(
    command: str, session: Session, context: GeneratorContext, env: dict[str, str]
) -> None:
    task, workspace = context.task, context.workspace
    session.transcript.begin(Speaker.TASK)
    session.transcript.write(str(task))
    session.transcript.begin(Speaker.TOOL, command)
    outcome = workspace.run(
        command,
        seconds=session.seconds,
        stdin=str(task),
        env=env,
        listener=session.transcript.write,
    )
    if not outcome.ok:
        raise Problem(f"The generator command {outcome.summary}.\n{outcome.ending}".strip())
