"""What the generator is told: its task, the files through which agents talk, and people's notes."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reviews import limits
from reviews.agents import repository_rules
from reviews.agents.session import Session
from reviews.agents.task import Task
from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.evaluator.checkers import is_private
from reviews.evaluator.evaluator import Evaluator
from reviews.formats.plan_location import spec_path
from reviews.git.change import Change
from reviews.git.clone import SUBMODULE
from reviews.models import Contract, Feature
from reviews.text import clipped, storable
from reviews.values import ToolCall
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds import feedback
from reviews.workflow.state import pausing
from reviews.workspace import checkout, files
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.opening import is_blank
from reviews.workspace.workspace import Workspace


def task_for(
    feature: Feature,
    config: WorkspaceConfig,
    session: Session,
    base: str,
    conflicts: tuple[str, ...],
) -> Task:
    rubric, contract = feature.project.rubric, Contract.of(feature)
    case = Case(
        base, base, rubric.lines, config.recipe, feature.text, judge_model=rubric.model,
        plan_file=feature.project.plan_file,
    )  # fmt: skip
    lines = Evaluator(case, config, session).possible_lines
    open_lines = (line for line in lines if line.approved and not is_private(line))
    commands = {line.key: config.recipe.command_for(line) or line.command for line in open_lines}
    task = Task(
        feature.text,
        lines,
        config.recipe,
        {key: command for key, command in commands.items() if command},
        repository_rules.for_builders(config.clone, config.target, session.context_chars),
        submodules=[p for p, e in config.clone.files(base).items() if e.mode == SUBMODULE],
        has_spec=spec_path(config.recipe.folder) in config.clone.files(base),
        plan_path=feature.project.plan_path,
        contract=contract.terms if contract else None,
        is_scaffold=is_blank(config.clone, base),
        learned=_latest_handoff(feature) or (contract.learned if contract else ""),
        log=feedback.log_of(feature),
    )
    if earlier := feature.current:
        task = replace(
            task,
            earlier_notes=earlier.notes,
            changed_files=[f.path for f in Change(config.clone, earlier.base, earlier.head).files],
            unfinished=earlier.unfinished,
            tool_calls=[ToolCall(**call) for call in earlier.tool_calls],
            conflicts=conflicts,
        )
    return feedback.added_to(task, feature, earlier)


def _latest_handoff(feature: Feature) -> str:
    """Return what the generator last wrote down. A round that a person made has nothing."""
    rounds = feature.rounds.filter(number__lte=feature.current.number if feature.current else 0)
    return rounds.exclude(handoff="").values_list("handoff", flat=True).last() or ""


def write_harness_files(workspace: Workspace, feature: Feature, task: Task) -> Task:
    """Write the harness's files into the workspace, from the database, where no agent can reach.

    Returns the task with the screenshots that were written named in it.
    """

    def write(name: str, content: bytes) -> bool:
        # Ignore a failed write, as where a file is called "harness". The task says the same.
        with suppress(Problem, OSError):
            if content:
                files.write(workspace.folders.work, name, content)
                return True
        return False

    screenshots = []
    for number, picture in enumerate(feedback.pictures_for(feature), 1):
        if write(name := f"{checkout.SCREENSHOTS_FOLDER}{number}.png", picture.png):
            screenshots.append((name, picture.caption))
    task = replace(task, screenshots=screenshots)
    write(checkout.CONTRACT_FILE, str(task.contract or "").encode())
    write(checkout.FEEDBACK_FILE, task.findings.encode())
    write(checkout.LOG_FILE, task.log.encode())
    write(checkout.HANDOFF_FILE, task.learned.encode())
    return task


def read_handoff(workspace: Workspace) -> str:
    """Return what the generator has written down for itself. A command may still be running."""
    with suppress(Problem, OSError):
        work, name = workspace.folders.work, checkout.HANDOFF_FILE
        if found := files.read_while_in_use(work, name, limits.SOURCE_FILE_BYTES):
            text = workspace.masked(found[1].decode(errors="replace"))
            return clipped(storable(text), limits.TEXT_CHARS)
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
