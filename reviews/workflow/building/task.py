"""What the generator is told: its task, the files through which agents talk, and people's notes."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reviews import limits
from reviews.agents.session import Session
from reviews.agents.task import Task
from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.evaluator.evaluator import Evaluator
from reviews.formats.plan import SPEC_FILE
from reviews.models import Contract, Feature
from reviews.values import clipped, storable
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds import feedback
from reviews.workflow.state import pausing
from reviews.workspace import checkout, files
from reviews.workspace.opening import is_blank
from reviews.workspace.workspace import Workspace, WorkspaceConfig


def task_for(
    feature: Feature,
    config: WorkspaceConfig,
    session: Session,
    base: str,
    conflicts: tuple[str, ...],
) -> Task:
    rubric, contract = feature.project.rubric, Contract.of(feature)
    case = Case(base, base, rubric.lines, config.recipe, feature.text, judge_model=rubric.model)
    task = Task(
        feature.text,
        Evaluator(case, config, session).possible_lines,
        config.recipe,
        has_spec=SPEC_FILE in config.clone.files(base),
        contract=contract.terms if contract else None,
        is_scaffold=is_blank(config.clone, base),
    )
    if earlier := feature.current:
        task = replace(
            task,
            earlier_notes=earlier.notes,
            unfinished=earlier.unfinished,
            handoff=earlier.handoff,
            conflicts=conflicts,
        )
    return feedback.added_to(task, feature, earlier)


def write_harness_files(workspace: Workspace, feature: Feature, task: Task) -> None:
    """Write the harness's files into the workspace, from the database, where no agent can reach."""
    texts = {
        checkout.CONTRACT_FILE: str(task.contract or ""),
        checkout.FEEDBACK_FILE: task.findings,
        checkout.LOG_FILE: feedback.log_of(feature),
        checkout.HANDOFF_FILE: task.handoff if task.unfinished else "",
    }
    for name, text in texts.items():
        # Ignore a failed write, as where a file is called "harness". The task says the same.
        with suppress(Problem, OSError):
            if text:
                files.write(workspace.folders.work, name, text.encode())


def read_handoff(workspace: Workspace) -> str:
    with suppress(Problem):
        written = files.read(workspace.folders.work, checkout.HANDOFF_FILE)
        return clipped(storable(written.decode(errors="replace")), limits.TEXT_CHARS)
    return ""


@dataclass
class NotePoller:
    """Between an agent's turns, waits out any pause and fetches what people have said."""

    lease: Lease
    feature: Feature
    recorder: Recorder
    # The key of the last note that the agent has been given.
    _last_note: int = 0

    def hold(self) -> list[str]:
        """Wait while the job is paused. It gives no notes, for agents that are not to get any."""
        self.recorder.flush()
        if self.lease.is_pause_requested():
            with self.lease.write():
                pausing.note_held(self.lease.job)
            self.lease.hold_while_paused(limits.PAUSE_SECONDS)
        return []

    def new_notes(self) -> list[str]:
        self.hold()
        notes = list(self.feature.advice.filter(pk__gt=self._last_note))
        self._last_note = max([self._last_note, *(note.pk for note in notes)])
        return [note.text for note in notes]
