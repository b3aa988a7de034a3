"""From a goal to a plan in the repository. Nothing is built or run until a person approves it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from decimal import Decimal
from textwrap import shorten

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from reviews import limits
from reviews.agents.prompts import describe
from reviews.agents.session import Session
from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE, SPEC_FILE
from reviews.formats.plan_writing import DraftPlan, with_features
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Charge, Draft, Feature, Project, State
from reviews.workflow.features import estimate, plan_file, runs, sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import CommitPlanJob, JobArguments, PlanJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.merging import landing
from reviews.workflow.people import history, team, webhooks
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import feedback
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workflow.state import transitions
from reviews.workflow.state.stack import has_dependencies

_COMMANDS = ("setup", "test", "e2e", "start")


@transaction.atomic
def request(
    project: Project, by: User, goal: str, stack: str = "", budget: Decimal | None = None
) -> Draft:
    draft = project.drafts.create(author=by, goal=clean_text(goal), stack=stack, budget=budget)
    return _start_job(draft, PlanJob(draft.pk))


@transaction.atomic
def request_split(feature: Feature, by: User) -> Draft:
    feature = transitions.locked(feature.pk)
    transitions.require(feature, State.PLANNED, *transitions.UP_FOR_DECISION)
    log = feedback.log_of(feature)
    files = ", ".join(feature.files) or "any file"
    parts = (describe(feature.text), f"It may touch {files}.", "How its rounds went:")
    goal = "\n\n".join([*parts, log + feature.reason])
    draft = feature.project.drafts.create(author=by, goal=goal.strip(), splits=feature)
    return _start_job(draft, PlanJob(draft.pk))


@transaction.atomic
def edit(draft: Draft, revision: int, draft_plan: DraftPlan, budget: Decimal | None) -> Draft:
    draft = _at_rest(draft, revision)
    if faults := list(_faults(draft, draft_plan)):
        raise Problem(" ".join(faults))
    draft.budget = budget
    return _store(draft, draft_plan)


@transaction.atomic
def revise(draft: Draft, revision: int, request: str) -> Draft:
    """With no plan yet, this tries again."""
    draft = _at_rest(draft, revision)
    return _start_job(draft, PlanJob(draft.pk, clean_text(request) if draft.plan else ""))


@transaction.atomic
def approve(draft: Draft, revision: int, by: User) -> Draft:
    draft = _at_rest(draft, revision)
    if draft.plan is None:
        raise Problem("There is no plan to approve yet.")
    recipe = draft.project.recipe
    changed = [n for n in _COMMANDS if getattr(draft.plan, n) != getattr(recipe, n)]
    if changed:
        team.require_admin(draft.project, by, "approve a plan that changes the project's commands")
    history.record(draft.splits or draft.project, by, f"approved plan {draft.pk}")
    return _start_job(draft, CommitPlanJob(draft.pk, by.pk, tuple(changed)))


def _at_rest(draft: Draft, revision: int) -> Draft:
    draft = Draft.objects.select_for_update().get(pk=draft.pk)
    if draft.run_id:
        raise Problem("This plan has been approved.")
    if draft.job and draft.job.is_under_way:
        raise Problem("The plan is being worked on. Wait for that to end.")
    if draft.revision != revision:
        raise Problem("The plan has changed since you opened it. Open it again in another tab.")
    return draft


def _start_job(draft: Draft, arguments: JobArguments) -> Draft:
    draft.job = queue.enqueue(arguments, draft.project)
    draft.save(update_fields=["job"])
    return draft


def _store(draft: Draft, draft_plan: DraftPlan) -> Draft:
    if draft_plan != draft.plan:  # What was sent to land was another plan.
        draft.pull, draft.tries = None, []
    draft.frozen_plan, draft.revision = asdict(draft_plan), draft.revision + 1
    draft.save(update_fields=["frozen_plan", "revision", "budget", "pull", "tries"])
    return Draft.objects.get(pk=draft.pk)


def _known(draft: Draft) -> dict[str, str]:
    features = draft.project.features.filter(replays=None)
    return {each.ident: f"{each.state}: {each.text.headline}" for each in features}


def _faults(draft: Draft, draft_plan: DraftPlan) -> Iterator[str]:
    yield from draft_plan.faults(_known(draft))
    gone = draft.project.features.filter(Q(state=State.CLOSED) | Q(pk=draft.splits_id or 0))
    needed = {ident for feature in draft_plan.features for ident in feature.dependencies}
    for ident in gone.filter(ident__in=needed).values_list("ident", flat=True):
        yield f"Nothing can depend on “{ident}”, which will not be built."
    if draft.splits and (draft.splits.is_landing or draft.splits.state == State.MERGED):
        yield f"{draft.splits} has been approved since, and can no longer be split."


def plan(lease: Lease, arguments: PlanJob) -> None:
    from reviews.agents import planner  # Brings in pydantic.

    project, draft, recorder = (
        lease.job.project,
        Draft.objects.get(pk=arguments.draft_id),
        Recorder(lease),
    )
    meter = DatabaseMeter(lease, Charge.Role.PLANNER, None, Decimal(limits.PLANNER_DOLLARS))
    session = Session(
        project.planner_model, meter, limits.JUDGE_TURNS, limits.PLANNER_SECONDS, recorder,
        recorder.checkpoint, context_tokens=project.context_tokens,
    )  # fmt: skip
    each = estimate.of_a_feature(project).dollars
    affordable = int(draft.budget / each) if draft.budget is not None and each else None
    plan_request = planner.PlanRequest(
        draft.goal, draft.stack, affordable, bool(draft.splits), draft.plan, arguments.request
    )
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        context = planner.PlannerContext(Change(clone, project.tip, project.tip), _known(draft))
        draft_plan = planner.plan(session, context, plan_request, project.recipe)
    recorder.flush()
    with lease.finish():
        webhooks.about_draft(_store(draft, _completed(draft, draft_plan)))


def give_up(lease: Lease, reason: str) -> None:
    if not lease.is_stop_requested():
        webhooks.about_draft(Draft.objects.get(pk=lease.job.arguments["draft_id"]), reason)


def _completed(draft: Draft, draft_plan: DraftPlan) -> DraftPlan:
    """With what is not the planner's to say, or that it left as it was."""
    before = draft.plan
    owners = {feature.id: feature.owner for feature in before.features} if before else {}
    inherited = tuple(draft.splits.dependencies) if draft.splits else ()
    # In a list that has none, the order says it all, and one would undo that for every feature.
    is_by_order = (
        draft.splits and draft.splits.source == "plan" and not has_dependencies(draft.project)
    )
    features = (
        replace(
            f,
            owner=owners.get(f.id, ""),
            dependencies=() if is_by_order else tuple(dict.fromkeys(inherited + f.dependencies)),
        )
        for f in draft_plan.features
    )
    commands = {
        name: getattr(draft_plan, name) or getattr(before or draft.project.recipe, name)
        for name in _COMMANDS
    }
    return DraftPlan(
        draft_plan.spec or (before.spec if before else ""), tuple(features), **commands
    )


def commit_plan(lease: Lease, arguments: CommitPlanJob) -> None:
    project, draft = lease.job.project, Draft.objects.get(pk=arguments.draft_id)
    draft_plan, by = draft.plan, User.objects.get(pk=arguments.user_id)
    assert draft_plan
    with clones.open_clone(project) as clone:
        landing.land(lease, clone, draft, lambda: _commit(clone, project, draft, by))
        sync.sync_project(lease, clone)
    with lease.finish():
        commands = {f"{name}_command": getattr(draft_plan, name) for name in arguments.changed}
        Project.objects.filter(pk=project.pk).update(**commands)
        old = draft.splits and transitions.locked(draft.splits.pk)
        if old and not old.is_landing and old.state != State.MERGED:
            transitions.move(old, State.CLOSED, "It was split into smaller features.")
        idents = Q(ident__in=[feature.id for feature in draft_plan.features])
        draft.run = runs.build_all(project, by, draft.budget, idents, old.run if old else None)
        draft.save(update_fields=["run"])


def _commit(clone: Clone, project: Project, draft: Draft, by: User) -> str:
    draft_plan, reading = draft.plan, plan_file.read(clone, project.tip)
    assert draft_plan
    if reading.note:
        raise Problem(f"The plan cannot be added to {PLAN_FILE}. {reading.note}")
    if faults := list(_faults(draft, draft_plan)):
        raise Problem(" ".join(faults))
    old = draft.splits
    entry = plan_file.entry_of(reading.plan, old) if reading.plan and old else None
    listing = with_features(reading.plan, draft_plan.features, entry, old.ident if old else "")
    tree = clone.with_file(clone.tree(project.tip), PLAN_FILE, listing)
    if draft_plan.spec:
        tree = clone.with_file(tree, SPEC_FILE, f"{draft_plan.spec}\n".encode())
    subject = f"Split {old}" if old else f"Plan: {shorten(draft.goal, 70, placeholder='…')}"
    parents, person = [project.tip] * (project.tip != clone.empty_commit()), landing.person(by)
    return clone.commit(tree, parents, subject, person, person)
