"""One round by the generator."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reviews.agents import providers
from reviews.agents.session import Session, Voice
from reviews.agents.task import Task
from reviews.errors import Impasse, Problem
from reviews.evaluator.case import Case
from reviews.evaluator.evaluator import Evaluator
from reviews.git.clone import Clone
from reviews.models import Charge, Evaluation, Feature, Project, Remedy, Round, State
from reviews.values import ToolCall, listed, storable
from reviews.workflow import evaluate, feedback, plan, projects, repository, rounds, runs, states
from reviews.workflow.lease import Lease, ShuttingDown, Stopped
from reviews.workflow.recording import Ledger, Recorder
from reviews.workspace.opening import open_workspace, sets_up, setup_fault
from reviews.workspace.workspace import Site, Workspace

if TYPE_CHECKING:
    from reviews.agents.generator import Desk


@dataclass(frozen=True)
class _Start:
    """The commit that the generator starts from, and the base that its work is measured from."""

    base: str
    commit: str
    conflicts: tuple[str, ...] = ()


def build(lease: Lease) -> None:
    from reviews.agents.generator import Desk  # Brings in pydantic; only this worker needs it.

    project, recorder = lease.job.project, Recorder(lease)
    if obstacle := runs.obstacle(project, providers.available()):
        raise Problem(obstacle)
    with repository.open_clone(project) as clone:
        projects.catch_up(lease, clone)
        feature = Feature.objects.get(jobs=lease.job)
        start = _start(clone, feature, project.tip)
        site = replace(
            repository.site(lease, clone, project.recipe), checkpoint=recorder.checkpoint
        )
        session = Session(
            model=project.generator_model,
            meter=Ledger(lease, Charge.Role.GENERATOR, feature.next_round_number),
            turns=project.max_turns,
            seconds=project.max_minutes * 60,
            transcript=recorder,
            checkpoint=recorder.checkpoint,
        )
        with open_workspace(site, start.commit) as workspace:
            _set_up(workspace, start, recorder)
            notes, ending, calls = "", None, list[ToolCall]()
            try:
                task = _task(feature, site, session, start)
                notes = _generate(
                    project, session, Desk(workspace, task, feature.next_round_number, calls)
                )
            except (Exception, Stopped, ShuttingDown) as error:
                ending = error
            recorder.flush()
            candidate = _freeze(workspace, feature, start, notes, finished=ending is None)
        candidate = candidate and replace(candidate, tool_calls=calls)
        if candidate and not ending and (left := clone.unresolved(start.base, candidate.head)):
            ending = states.Setback(f"Conflict markers are left in {listed(left)}.", Remedy.BUILD)

    if ending:
        if candidate:
            with lease.write():
                _keep(lease, candidate, notes, unfinished=str(ending))
        raise ending
    _hand_in(lease, candidate, notes)


def _start(clone: Clone, feature: Feature, tip: str) -> _Start:
    """Go on from the current round, moved onto the target as it is now."""
    earlier = feature.current
    if earlier is None:
        return _Start(tip, tip)
    repository.restore(clone, earlier)
    if earlier.base == tip:
        return _Start(tip, earlier.head, clone.unresolved(tip, earlier.head))
    applied = plan.apply(clone, earlier.base, earlier.head, tip)
    commit = clone.commit(applied.tree, [tip], feature.text.headline)
    return _Start(tip, commit, applied.conflicts)


def _set_up(workspace: Workspace, start: _Start, recorder: Recorder) -> None:
    if not workspace.site.recipe.setup:
        return
    recorder.begin(Voice.HARNESS, f"Set-up: {workspace.site.recipe.setup}")
    outcome = workspace.set_up(recorder.write)
    recorder.flush()
    # If an earlier round broke it, mending it is the generator's work.
    if not outcome.ok and (start.commit == start.base or not sets_up(workspace.site, start.base)):
        raise Problem(setup_fault(outcome))


def _task(feature: Feature, site: Site, session: Session, start: _Start) -> Task:
    case = Case(
        start.base,
        start.commit,
        feature.project.rubric.lines,
        site.recipe,
        feature.text,
        judge_model=feature.project.rubric.model,
    )
    task = Task(
        feature.text,
        Evaluator(case, site, session).possible_lines,
        site.recipe,
        has_spec="SPEC.md" in site.clone.files(start.base),
    )
    if earlier := feature.current:
        task = replace(
            task,
            earlier_notes=earlier.notes,
            unfinished=earlier.unfinished,
            conflicts=start.conflicts,
        )
    return feedback.added_to(task, feature, earlier)


def _generate(project: Project, session: Session, desk: "Desk") -> str:
    from reviews.agents import generator, programs

    if project.generator_command:
        return programs.generate_with(project.generator_command, session, desk)
    try:
        return generator.generate(session, desk)
    except Impasse as impasse:
        raise states.Setback(str(impasse), Remedy.BUILD) from None


def _freeze(
    workspace: Workspace, feature: Feature, start: _Start, notes: str, finished: bool
) -> rounds.Candidate | None:
    """The work as a commit, or None if there is nothing to look at."""
    clone, tree = workspace.site.clone, workspace.checkout.snapshot()
    untouched = tree == clone.tree(start.commit)
    if tree == clone.tree(start.base) or (untouched and (start.conflicts or not finished)):
        return None
    if untouched:  # Standing by the last round is an answer too, and its notes may say why.
        return rounds.Candidate.pack(clone, start.base, start.commit)
    # Conflict markers have no place in the history.
    parent = start.base if start.conflicts else start.commit
    head = clone.commit(tree, [parent], f"{feature.text.headline}\n\n{notes}")
    return rounds.Candidate.pack(clone, start.base, head)


def _keep(lease: Lease, candidate: rounds.Candidate, notes: str, unfinished: str = "") -> None:
    """No work is lost, even if the feature was closed or has moved on in the meantime."""
    assert lease.job.feature_id
    feature = states.locked(lease.job.feature_id)
    round = rounds.add(
        feature, candidate, *_maker(lease.job.project), notes, unfinished=storable(unfinished)
    )
    if feature.job == lease.job or feature.state == State.CLOSED:
        feature.current = round
        feature.save(update_fields=["current"])


def _hand_in(lease: Lease, candidate: rounds.Candidate | None, notes: str) -> None:
    if candidate is None:
        said = f" Its notes:\n{notes}" if notes else ""
        raise states.Setback(f"The generator changed nothing.{said}", Remedy.BUILD)
    with lease.finish():
        _keep(lease, candidate, notes)
        feature = states.driven_by(lease.job)
        if feature and lease.is_unwanted():
            states.ask_for_attention(feature, str(Stopped()), Remedy.EVALUATE)
        elif feature:
            evaluate.request(feature, Evaluation.Purpose.LOOP)


def _maker(project: Project) -> tuple[Round.Maker, str]:
    if project.generator_command:
        return Round.Maker.COMMAND, project.generator_command
    return Round.Maker.MODEL, project.generator_model
