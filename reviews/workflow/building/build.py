"""The job in which the generator builds one round."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reviews.agents import providers
from reviews.agents.session import Session, Speaker
from reviews.errors import AgentStuck, Problem
from reviews.git import bundles
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Charge, Evaluation, Feature, Round, State
from reviews.text import listed, storable
from reviews.values import ToolCall
from reviews.workflow.building import contracts, restack, saved_work, task
from reviews.workflow.features import plan_file, runs, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import BuildJob
from reviews.workflow.jobs.lease import Lease, Paused, ShuttingDown, Stopped
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.people import history
from reviews.workflow.rounds import create, evaluate, notes
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workflow.state import transitions
from reviews.workflow.state.table import SystemAction
from reviews.workspace import secret_values
from reviews.workspace.opening import is_blank, open_workspace, sets_up, setup_fault
from reviews.workspace.workspace import Workspace

if TYPE_CHECKING:
    from reviews.agents.generator import GeneratorContext

_WORK_IS_KEPT = "The work so far is kept."
_WORKER_LOST = "The worker was lost."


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
    """What has come of a build, however it ended."""

    notes: str = ""
    handoff: str = ""
    candidate: create.Candidate | None = None
    # What cut the build short, if anything did.
    ending: BaseException | None = None


def build(lease: Lease, _: BuildJob) -> None:
    project, recorder = lease.job.project, Recorder(lease)
    lease.hold_while_paused(0)
    if lease.job.run and lease.job.run.generator_model:
        project.generator_model = lease.job.run.generator_model
    _go_on_after_lost_worker(lease, recorder)
    if unavailable_reason := runs.why_no_generator(project, providers.available()):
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
        notes.add_to_current_round(lease, clone, feature)  # They are part of the task.
        work = _work(lease, clone, feature, start, recorder)
        head = work.candidate.head if work.candidate and not work.ending else None
        if head and (left := clone.unresolved(start.base, head)):
            work.ending = AgentStuck(f"Conflict markers are left in {listed(left)}.")

    if work.candidate is None:
        with lease.write():
            saved_work.discard(feature)
    if work.ending is None:
        _hand_in(lease, work)
        return
    if isinstance(work.ending, ShuttingDown | Paused):
        recorder.begin(Speaker.HARNESS, f"{_WORK_IS_KEPT} {work.ending}")
    if work.candidate:
        with lease.write():
            _keep_unfinished(lease, _add_round(lease, work))
    # A stuck agent concerns this feature alone. Any other fault would hit the next one too.
    is_own = isinstance(work.ending, AgentStuck)
    raise transitions.NeedsAttention(str(work.ending), State.NEEDS_ROUND) if is_own else work.ending


def _go_on_after_lost_worker(lease: Lease, recorder: Recorder) -> None:
    """If a worker died in this feature's build, make a round of what it had saved, and say so."""
    job, last = lease.job, lease.job.entries.last()
    assert job.feature_id
    with lease.write():
        feature = transitions.locked(job.feature_id)
        if saved := saved_work.left_on(feature):
            candidate, handoff = saved
            work = _Work(candidate=candidate, handoff=handoff, ending=Problem(_WORKER_LOST))
            _keep_unfinished(lease, round := _add_round(lease, work))
            news = (
                f"The generator goes on from the files that it had saved, as round {round.number}."
            )
        elif job.claims > 1 and last and not last.title.startswith(_WORK_IS_KEPT):
            start = f"round {feature.current.number}" if feature.current else "the base"
            news = f"It had saved no change, so the generator starts again from {start}."
        else:
            return
        history.record(feature, None, "took up the build again", f"{_WORKER_LOST} {news}")
    recorder.begin(Speaker.HARNESS, f"{_WORKER_LOST} {news}")


def _wait_for(lease: Lease, conflict: restack.StackConflict) -> None:
    """Queue the feature again, until one of two conflicting dependencies is built on the other."""
    reason = f"It waits for a conflict in {conflict.node.ident} to be resolved."
    with lease.finish(reason), transitions.batch():
        if feature := transitions.feature_of(lease.job):
            if feature.state != State.BUILDING:
                raise Paused("It was paused.")
            lease.require_not_stopped()
            transitions.apply(feature, SystemAction.POSTPONE_BUILD, "put it back", reason=reason)
            conflict.settle()


def _start(clone: Clone, feature: Feature, base_commit: restack.BaseCommit) -> _Start:
    """Return where to start: from the current round, moved onto its base as that is now."""
    earlier, base = feature.current, base_commit.commit
    if earlier is None:
        return _Start(base_commit, base)
    clones.restore(clone, earlier)
    if earlier.base == base:
        return _Start(base_commit, earlier.head, clone.unresolved(base, earlier.head))
    applied = plan_file.apply(clone, feature.project, earlier.base, earlier.head, base)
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
        reply=project.generator_reply,
    )
    with open_workspace(config, start.commit) as workspace:
        recorder.mask(workspace.secrets)
        _set_up(workspace, start, recorder)

        def pack_unfinished(tree: str) -> create.Candidate | None:
            return _pack(
                workspace, tree, feature, start, _Work(ending=Problem(_WORKER_LOST)), calls
            )

        saver = saved_work.WorkSaver(lease, feature, workspace, pack_unfinished)

        def checkpoint() -> None:
            recorder.checkpoint()
            saver.save_if_due()

        try:
            if contracts.is_due(feature):
                base = Change(clone, start.base, start.base)
                contracts.agree(lease, feature, base, config.target, session)
            note_poller.new_notes()  # What has been said so far is in the task.
            given = task.task_for(feature, config, session, start.base, start.conflicts)
            given = task.write_harness_files(workspace, feature, given)
            workspace.config = replace(config, checkpoint=checkpoint)
            work.notes = _generate(
                project.generator_command,
                replace(session, checkpoint=checkpoint, poll_notes=note_poller.new_notes),
                GeneratorContext(workspace, given, feature.next_round_number, calls),
            )
        except (Exception, Stopped, ShuttingDown, Paused) as error:
            workspace.secrets.mask_error(error)
            work.ending = error
        recorder.flush()
        work.handoff = task.read_handoff(workspace)
        tree = workspace.checkout.snapshot()
        work.candidate = _pack(workspace, tree, feature, start, work, calls)
    return work


def _pack(
    workspace: Workspace,
    tree: str,
    feature: Feature,
    start: _Start,
    work: _Work,
    calls: list[ToolCall],
) -> create.Candidate | None:
    """Return a tree as a candidate without secret values, and add any removal to the notes."""
    clone, target = workspace.config.clone, workspace.config.target
    change = Change(clone, start.base, tree)
    bundles.require_small(sum(file.new.size for file in change.files if file.new))
    tree, removals = secret_values.remove_from(change, workspace.secrets)
    work.notes = "\n\n".join(filter(None, [workspace.masked(work.notes), *removals]))
    if not (head := _freeze(clone, tree, feature, start, work)):
        return None
    packed = create.Candidate.pack(
        clone, feature, start.base, head, target, start.base_commit.parents
    )
    return replace(packed, tool_calls=calls)


def _set_up(workspace: Workspace, start: _Start, recorder: Recorder) -> None:
    config = workspace.config
    if not config.recipe.setup:
        return
    recorder.begin(Speaker.HARNESS, f"Set-up: {config.recipe.setup}")
    outcome = workspace.set_up(recorder.write)
    recorder.flush()
    # If an earlier round broke it, or there is no code yet, fixing it is the generator's work.
    if outcome.ok or is_blank(config.clone, start.base):
        return
    if start.commit == start.base or not sets_up(config, start.base):
        raise Problem(setup_fault(outcome))


def _generate(command: str, session: Session, context: "GeneratorContext") -> str:
    from reviews.agents import generator, programs

    if command:
        return programs.generate_with(command, session, context)
    return generator.generate(session, context)


def _freeze(clone: Clone, tree: str, feature: Feature, start: _Start, work: _Work) -> str | None:
    """Return the work as a commit, or None if there is nothing to review."""
    untouched = tree == clone.tree(start.commit)
    if tree == clone.tree(start.base) or (untouched and (start.conflicts or work.ending)):
        return None
    if untouched:  # Leaving the last round as it is counts too, and the notes may say why.
        return start.commit
    # Conflict markers have no place in the history.
    parent = start.base if start.conflicts else start.commit
    return clone.commit(tree, [parent], f"{feature.text.headline}\n\n{work.notes}")


def _add_round(lease: Lease, work: _Work) -> Round:
    assert lease.job.feature_id
    assert work.candidate
    project, feature = lease.job.project, transitions.locked(lease.job.feature_id)
    saved_work.discard(feature)
    maker = Round.Maker.COMMAND if project.generator_command else Round.Maker.MODEL
    return create.add_round(
        feature, work.candidate, maker, project.generator_name,
        work.notes, unfinished=storable(str(work.ending or "")), handoff=work.handoff,
        co_authors=filter(None, [feature.build_asked_by]),
    )  # fmt: skip


def _keep_unfinished(lease: Lease, round: Round) -> None:
    """Make a round current without evaluating it. If the feature has moved on, it is only kept."""
    feature, note = round.feature, create.describe(round)
    if feature.job == lease.job or feature.state == State.CLOSED:
        move = SystemAction.KEEP_UNFINISHED_ROUND
        transitions.apply(feature, move, note, round=round)
    else:
        history.record(feature, None, note)


def _hand_in(lease: Lease, work: _Work) -> None:
    if work.candidate is None:
        said = f" Its notes:\n{work.notes}" if work.notes else ""
        raise transitions.NeedsAttention(f"The generator changed nothing.{said}", State.NEEDS_ROUND)
    with lease.finish():
        round = _add_round(lease, work)
        feature = round.feature
        if feature.job != lease.job:
            _keep_unfinished(lease, round)
        elif lease.is_stop_requested():
            _keep_unfinished(lease, round)
            transitions.give_up(feature, str(Stopped()), State.NEEDS_VERDICT)
        else:
            note, job = create.describe(round), evaluate.job_for(round, Evaluation.Purpose.LOOP)
            transitions.apply(feature, SystemAction.ADD_ROUND, note, round=round, job=job)
