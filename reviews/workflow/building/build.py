"""One round by the generator."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reviews.agents import providers
from reviews.agents.session import Session, Speaker
from reviews.errors import AgentStuck, Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Charge, Evaluation, Feature, Remedy, Round, State
from reviews.values import ToolCall, listed, storable
from reviews.workflow.building import contracts, restack, task
from reviews.workflow.features import plan_file, runs, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import BuildJob
from reviews.workflow.jobs.lease import Lease, Paused, ShuttingDown, Stopped
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds import create, evaluate
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workflow.state import scheduler, transitions
from reviews.workspace.opening import is_blank, open_workspace, sets_up, setup_fault
from reviews.workspace.workspace import Workspace

if TYPE_CHECKING:
    from reviews.agents.generator import GeneratorContext


@dataclass(frozen=True)
class _Start:
    """The commit that the generator starts from, and the base that its work is measured from."""

    base_commit: restack.BaseCommit
    commit: str
    conflicts: tuple[str, ...] = ()

    @property
    def base(self) -> str:
        return self.base_commit.commit


@dataclass
class _Work:
    """What has come of it, however it ended."""

    notes: str = ""
    handoff: str = ""
    candidate: create.Candidate | None = None
    ending: BaseException | None = None


def build(lease: Lease, _: BuildJob) -> None:
    project, recorder = lease.job.project, Recorder(lease)
    lease.hold_while_paused(0)
    if lease.job.run and lease.job.run.generator_model:
        project.generator_model = lease.job.run.generator_model
    if unavailable_reason := runs.unavailable_reason(project, providers.available()):
        raise Problem(unavailable_reason)
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        feature = project.features.get(jobs=lease.job)
        lease.checkpoint()
        try:
            start = _start(clone, feature, restack.base_for(clone, project, feature))
        except restack.StackConflict as conflict:
            if feature.current or not conflict.others:
                raise
            _wait_for(lease, conflict)
            return
        work = _work(lease, clone, feature, start, recorder)
        head = work.candidate.head if work.candidate and not work.ending else None
        if head and (left := clone.unresolved(start.base, head)):
            work.ending = AgentStuck(f"Conflict markers are left in {listed(left)}.")

    if work.ending is None:
        _hand_in(lease, work)
        return
    if work.candidate:
        with lease.write():
            _keep(lease, work)
    # An impasse is this feature's own. Any other fault would befall the next one too.
    is_own = isinstance(work.ending, AgentStuck)
    raise transitions.NeedsAttention(str(work.ending), Remedy.BUILD) if is_own else work.ending


def _wait_for(lease: Lease, conflict: restack.StackConflict) -> None:
    """Two that it needs conflict. It gets its turn again once one is built on the other."""
    with lease.finish(f"It waits for a conflict in {conflict.node.ident} to be resolved."):
        if feature := transitions.feature_of(lease.job):
            transitions.move(feature, State.PLANNED)
            Feature.objects.filter(pk=feature.pk).update(wanted=True)
            conflict.settle()


def _start(clone: Clone, feature: Feature, base_commit: restack.BaseCommit) -> _Start:
    """Go on from the current round, moved onto its base as that is now."""
    earlier, base = feature.current, base_commit.commit
    if earlier is None:
        return _Start(base_commit, base)
    clones.restore(clone, earlier)
    if earlier.base == base:
        return _Start(base_commit, earlier.head, clone.unresolved(base, earlier.head))
    applied = plan_file.apply(clone, earlier.base, earlier.head, base)
    commit = clone.commit(applied.tree, [base], feature.text.headline)
    return _Start(base_commit, commit, applied.conflicts)


def _work(lease: Lease, clone: Clone, feature: Feature, start: _Start, recorder: Recorder) -> _Work:
    from reviews.agents.generator import (
        GeneratorContext,  # Brings in pydantic; only this worker needs it.
    )

    project, work, calls = lease.job.project, _Work(), list[ToolCall]()
    config = replace(
        clones.workspace_config(lease, clone, project.recipe), checkpoint=recorder.checkpoint
    )
    note_poller = task.NotePoller(lease, feature, recorder)
    session = Session(
        model=project.generator_model,
        meter=DatabaseMeter(lease, Charge.Role.GENERATOR, feature.next_round_number),
        turns=project.max_turns,
        seconds=project.max_minutes * 60,
        transcript=recorder,
        checkpoint=recorder.checkpoint,
        poll_notes=note_poller.hold,
        outage_seconds=lease.outage_seconds,
        context_tokens=project.context_tokens,
    )
    with open_workspace(config, start.commit) as workspace:
        _set_up(workspace, start, recorder)
        try:
            if contracts.is_due(feature):
                contracts.agree(lease, feature, Change(clone, start.base, start.base), session)
            note_poller.listen()  # What has been said so far is in the task.
            given = task.task_for(feature, config, session, start.base, start.conflicts)
            task.lay_in(workspace, feature, given)
            context = GeneratorContext(workspace, given, feature.next_round_number, calls)
            work.notes = _generate(
                project.generator_command, replace(session, poll_notes=note_poller.listen), context
            )
        except (Exception, Stopped, ShuttingDown, Paused) as error:
            work.ending = error
        recorder.flush()
        work.handoff = task.handoff_in(workspace)
        if head := _freeze(workspace, feature, start, work):
            packed = create.Candidate.pack(
                clone, start.base, head, config.target, start.base_commit.parents
            )
            work.candidate = replace(packed, tool_calls=calls)
    return work


def _set_up(workspace: Workspace, start: _Start, recorder: Recorder) -> None:
    config = workspace.config
    if not config.recipe.setup:
        return
    recorder.begin(Speaker.HARNESS, f"Set-up: {config.recipe.setup}")
    outcome = workspace.set_up(recorder.write)
    recorder.flush()
    # If an earlier round broke it, or there is no code yet, mending it is the generator's work.
    if outcome.ok or is_blank(config.clone, start.base):
        return
    if start.commit == start.base or not sets_up(config, start.base):
        raise Problem(setup_fault(outcome))


def _generate(command: str, session: Session, context: "GeneratorContext") -> str:
    from reviews.agents import generator, programs

    if command:
        return programs.generate_with(command, session, context)
    return generator.generate(session, context)


def _freeze(workspace: Workspace, feature: Feature, start: _Start, work: _Work) -> str | None:
    """The work as a commit, or None if there is nothing to look at."""
    clone, tree = workspace.config.clone, workspace.checkout.snapshot()
    untouched = tree == clone.tree(start.commit)
    if tree == clone.tree(start.base) or (untouched and (start.conflicts or work.ending)):
        return None
    if untouched:  # Standing by the last round is an answer too, and its notes may say why.
        return start.commit
    # Conflict markers have no place in the history.
    parent = start.base if start.conflicts else start.commit
    return clone.commit(tree, [parent], f"{feature.text.headline}\n\n{work.notes}")


def _keep(lease: Lease, work: _Work) -> None:
    """No work is lost, even if the feature was closed or has moved on in the meantime."""
    assert lease.job.feature_id
    assert work.candidate
    project, feature = lease.job.project, transitions.locked(lease.job.feature_id)
    maker = Round.Maker.COMMAND if project.generator_command else Round.Maker.MODEL
    round = create.add(
        feature, work.candidate, maker, project.generator_command or project.generator_model,
        work.notes, unfinished=storable(str(work.ending or "")), handoff=work.handoff,
    )  # fmt: skip
    if feature.job == lease.job or feature.state == State.CLOSED:
        feature.current = round
        feature.save(update_fields=["current"])


def _hand_in(lease: Lease, work: _Work) -> None:
    if work.candidate is None:
        said = f" Its notes:\n{work.notes}" if work.notes else ""
        raise transitions.NeedsAttention(f"The generator changed nothing.{said}", Remedy.BUILD)
    with lease.finish():
        _keep(lease, work)
        feature = transitions.feature_of(lease.job)
        if feature and lease.is_stop_requested():
            transitions.ask_for_attention(feature, str(Stopped()), Remedy.EVALUATE)
            scheduler.advance(feature.project)
        elif feature:
            evaluate.request(feature, Evaluation.Purpose.LOOP)
