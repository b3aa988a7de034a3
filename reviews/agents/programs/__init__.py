"""Another program in the generator's place."""

from contextlib import suppress

from reviews.agents.generator import Desk, as_notes
from reviews.agents.session import Session, Voice
from reviews.errors import Problem
from reviews.workspace import files
from reviews.workspace.checkout import NOTES_FILE


def generate_with(command: str, session: Session, desk: Desk) -> str:
    """Have it build in the workspace, and return the notes that it left."""
    task, workspace = desk.task, desk.workspace
    session.transcript.begin(Voice.TASK)
    session.transcript.write(str(task))
    session.transcript.begin(Voice.TOOL, command)
    outcome = workspace.run(
        command,
        seconds=session.seconds,
        stdin=str(task),
        env={"HARNESS_FEATURE": task.feature.id, "HARNESS_ROUND": str(desk.round_number)},
        listener=session.transcript.write,
    )
    if not outcome.ok:
        raise Problem(f"The generator command {outcome.summary}.\n{outcome.ending}".strip())
    # Its output is its conversation, which the evaluator must not see; so notes come from a file.
    with suppress(Problem):
        return as_notes(files.read(workspace.folders.work, NOTES_FILE).decode(errors="replace"))
    return ""
