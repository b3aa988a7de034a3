"""After a run's last feature: does the whole app do what SPEC.md says?"""

from dataclasses import asdict, replace

from django.db.models import Q

from reviews.agents.prompts import prompt
from reviews.evaluator.case import Case
from reviews.evaluator.checkers import uses_app
from reviews.evaluator.report import Report
from reviews.git.clone import Clone
from reviews.models import Evaluation, Feature, Project, Run, State, states
from reviews.text import items, listed
from reviews.values import FeatureText, Kind, Level, Line, Status, Verdict
from reviews.workflow.building import restack
from reviews.workflow.features import edit, runs, sync
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import FinalReviewJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import results
from reviews.workflow.state import scheduler, transitions
from reviews.workflow.state.stack import Node, Stack

_WHOLE = Line(
    "whole-app", "The features work together as SPEC.md describes", Kind.JUDGE, default=True
)
_FAULTS_LISTED = 20


def whole_app(clone: Clone, project: Project, run: Run, can_wait: bool) -> tuple[str, list[Node]]:
    """Return a commit of the target with the run's finished features, and those features.

    A feature that conflicts is left out. With `can_wait`, a conflict that the generator could
    resolve is raised instead.
    """
    stack = Stack(project)
    nodes = [node for node in stack.open if node.run == run.pk and node.can_be_built_on]
    while True:
        try:
            return restack.combined(clone, project, stack, nodes, holding=[project.tip]), nodes
        except restack.StackConflict as conflict:
            if can_wait and conflict.others:
                raise
            nodes = [node for node in nodes if conflict.node not in stack.below([node])]


def review(lease: Lease, _: FinalReviewJob) -> None:
    project, run = lease.job.project, lease.job.run
    assert run
    lease.hold_while_paused(0)
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        try:
            commit, nodes = whole_app(clone, project, run, can_wait=True)
        except restack.StackConflict as conflict:
            with lease.finish(f"It waits for a conflict in {conflict.node.ident} to be resolved."):
                conflict.settle()
            return
        with lease.write():
            evaluation = project.evaluations.create(
                rubric=project.rubric,
                purpose=Evaluation.Purpose.FINAL,
                frozen_case=asdict(_case(project, commit, nodes)),
            )
        report = results.check_lines(lease, clone, evaluation)
    with lease.finish(), transitions.batch():
        results.save_verdict(evaluation, report)
        Run.objects.filter(pk=run.pk).update(review=evaluation)
        run.refresh_from_db()
        has_had_a_fix = run.features.filter(source=Feature.Source.REVIEW).exists()
        if report.verdict is Verdict.FAIL and run.is_open and not has_had_a_fix:
            _add_feature(run, report, nodes)
        elif not scheduler.has_work_left(run):
            _finish(run, report.incomplete_reason)


def give_up(lease: Lease, reason: str) -> None:
    assert lease.job.run
    _finish(Run.objects.get(pk=lease.job.run.pk), f"There was no final review. {reason}")


def _finish(run: Run, reason: str) -> None:
    if run.is_open:
        ending = scheduler.ending_of(run, reason)
        transitions.apply_to_run(run, ending.action, ending.note, reason=ending.reason)


def _case(project: Project, commit: str, nodes: list[Node]) -> Case:
    """Return what to check. There is no change to read, so only lines about the app are kept."""
    rubric = project.rubric
    kept = (
        ln for ln in rubric.lines if ln.kind.runs_command or ln.kind is Kind.SCORED or uses_app(ln)
    )
    planned = project.features.filter(replays=None).exclude(state=State.CLOSED)
    is_in = Q(state__in=states.ON_TARGET) | Q(pk__in=[node.pk for node in nodes])
    built, missing = (
        [f.text.headline for f in part] for part in (planned.filter(is_in), planned.exclude(is_in))
    )
    asked = prompt(
        "final",
        built=listed(built, 200),
        missing=listed(missing, 200) or "none",
        plan=project.plan_path,
    )
    return Case(
        commit,
        commit,
        (*(replace(line, paths=()) for line in kept), _WHOLE),
        project.recipe,
        FeatureText("final-review", asked),
        judge_model=rubric.model,
        judge_effort=project.judge_effort,
        known_failures=items(project.known_failures),
        instructions=rubric.instructions,
    )


def _add_feature(run: Run, report: Report, nodes: list[Node]) -> None:
    """Add one more feature to the run, which is to fix all the faults that were found."""
    faults = [
        f"- {fault}"
        for line, result in report.results
        if result.status is Status.FAIL
        for fault in [str(each) for each in result.findings if each.level is Level.FAULT]
        or [f"“{line.text}” does not hold. {result.reason}"]
    ]
    opening = "Each feature passed alone, but the app as a whole has these faults. Fix them all."
    text = FeatureText(
        "", "\n".join([opening, "", *faults[:_FAULTS_LISTED]]), "Make the features work together"
    )
    feature = edit.add(run.project, text, Feature.Source.REVIEW)
    feature.dependencies = [node.ident for node in nodes]
    feature.save(update_fields=["dependencies"])
    runs.add_to_run(run, [feature], by=None)
