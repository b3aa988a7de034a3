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
from reviews.formats.plan_location import SPEC_FILE, spec_path
from reviews.formats.plan_writing import DraftPlan, with_features
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Charge, Draft, Feature, Project, State, states
from reviews.workflow.features import estimate, plan_commands, plan_file, runs, sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import CommitPlanJob, JobArguments, PlanJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.merging import landing
from reviews.workflow.people import accounts, history, team, webhooks
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import feedback
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workflow.state import allowed, table, transitions
from reviews.workflow.state.seen import (
    Outdated,
)
from reviews.workflow.state.stack import has_dependencies
from reviews.workflow.state.table import Action, SystemAction


@transaction.atomic
def request(
    project: Project, by: User, goal: str, stack: str = "", budget: Decimal | None = None
) -> Draft:
    draft = project.drafts.create(author=by, goal=clean_text(goal), stack=stack, budget=budget)
    return _start_job(draft, PlanJob(draft.pk))


@transaction.atomic
def request_split(feature: Feature, by: User) -> Draft:
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.SPLIT)
    log = feedback.log_of(feature)
    files = ", ".join(feature.files) or "any file"
    parts = (describe(feature.text), f"It may touch {files}.", "How its rounds went:")
    goal = "\n\n".join([*parts, log + feature.reason])
    draft = feature.project.drafts.create(author=by, goal=goal.strip(), splits=feature)
    transitions.apply(feature, Action.SPLIT, "asked the planner to split it", by=by)
    return _start_job(draft, PlanJob(draft.pk))


@transaction.atomic
def edit(
    draft: Draft,
    revision: int,
    draft_plan: DraftPlan,
    budget: Decimal | None,
    commands_seen: dict[str, str] | None = None,
) -> Draft:
    """Save a person's edits. `commands_seen` are the project's commands as their page had them."""
    try:
        draft = _locked_for_editing(draft, revision)
    except Outdated as outdated:
        news = _differences(Draft.objects.get(pk=draft.pk), draft_plan, budget)
        raise Outdated("\n".join([str(outdated), *news])) from None
    if faults := list(_faults(draft, draft_plan)):
        raise Problem(" ".join(faults))
    draft.budget, draft.commands_seen = budget, commands_seen or draft.commands_seen
    return _store(draft, draft_plan)


@transaction.atomic
def revise(draft: Draft, revision: int, request: str) -> Draft:
    """Ask the planner to change the plan or, if there is none yet, to try again."""
    draft = _locked_for_editing(draft, revision)
    return _start_job(draft, PlanJob(draft.pk, clean_text(request) if draft.plan else ""))


@transaction.atomic
def approve(draft: Draft, revision: int, by: User) -> Draft:
    draft = _locked_for_editing(draft, revision)
    if draft.plan is None:
        raise Problem("There is no plan to approve yet.")
    if conflicts := plan_commands.conflicts(draft):
        raise Outdated("\n".join(conflicts))
    changed = plan_commands.changed_by(draft)
    if changed:
        team.require_admin(draft.project, by, "approve a plan that changes the project's commands")
    history.record(draft.splits or draft.project, by, f"approved plan {draft.pk}")
    return _start_job(draft, CommitPlanJob(draft.pk, by.pk, tuple(changed)))


@transaction.atomic
def discard(draft: Draft, by: User) -> None:
    """Delete a plan that has not been approved."""
    draft = _locked_for_editing(draft, draft.revision)
    history.record(draft.splits or draft.project, by, f"discarded plan {draft.pk}", draft.goal)
    draft.delete()


def _locked_for_editing(draft: Draft, revision: int) -> Draft:
    draft = Draft.objects.select_for_update().get(pk=draft.pk)
    if draft.run_id:
        raise Problem("This plan has been approved.")
    if draft.job and draft.job.is_under_way:
        raise Problem("The plan is being worked on. Wait for that to end.")
    if draft.revision != revision:
        raise Outdated("Somebody has changed the plan since you opened it.")
    return draft


def _differences(draft: Draft, edited: DraftPlan, budget: Decimal | None) -> Iterator[str]:
    """Yield a sentence on each way in which the saved plan differs from a person's edit."""
    saved = draft.plan
    assert saved
    if draft.budget != budget:
        amount = "no budget" if draft.budget is None else f"a budget of ${draft.budget:,.2f}"
        yield f"The saved plan has {amount}."
    for name, command in plan_commands.of(saved).items():
        if command != getattr(edited, name):
            yield f"The saved plan's {name} command is “{command}”."
    if saved.spec != edited.spec:
        yield f"The saved plan has another {SPEC_FILE}."
    yield from _differences_in_features(saved, edited)


def _differences_in_features(saved: DraftPlan, edited: DraftPlan) -> Iterator[str]:
    theirs, ours = ({each.id: each for each in plan.features} for plan in (saved, edited))
    if [each for each in theirs if each in ours] != [each for each in ours if each in theirs]:
        yield f"The saved plan's order is: {', '.join(theirs)}."
    for ident, feature in theirs.items():
        if ident not in ours:
            yield f"The saved plan has “{feature.title}”, and yours does not."
            continue
        for name, value in vars(feature).items():
            if value != getattr(ours[ident], name):
                text = value if isinstance(value, str) else "; ".join(value)
                yield f"In the saved plan, “{ident}” has as its {name}: “{text[:300]}”"
    for ident in ours.keys() - theirs.keys():
        yield f"The saved plan does not have “{ours[ident].title}”."


def _start_job(draft: Draft, arguments: JobArguments) -> Draft:
    draft.job = queue.enqueue(arguments, draft.project)
    draft.save(update_fields=["job"])
    return draft


def _store(draft: Draft, draft_plan: DraftPlan) -> Draft:
    if draft_plan != draft.plan:  # Forget the pull request and commits of the old plan.
        draft.pull, draft.tries = None, []
    draft.frozen_plan, draft.revision = asdict(draft_plan), draft.revision + 1
    draft.save(
        update_fields=["frozen_plan", "revision", "budget", "pull", "tries", "commands_seen"]
    )
    return Draft.objects.get(pk=draft.pk)


def _existing_features(draft: Draft) -> dict[str, str]:
    features = draft.project.features.filter(replays=None)
    return {each.ident: f"{each.public_state}: {each.text.headline}" for each in features}


def _faults(draft: Draft, draft_plan: DraftPlan) -> Iterator[str]:
    yield from draft_plan.faults(_existing_features(draft))
    gone = draft.project.features.filter(Q(state=State.CLOSED) | Q(pk=draft.splits_id or 0))
    needed = {ident for feature in draft_plan.features for ident in feature.dependencies}
    for ident in gone.filter(ident__in=needed).values_list("ident", flat=True):
        yield f"Nothing can depend on “{ident}”, which will not be built."
    if draft.splits and draft.splits.state in (*states.LANDING, *states.ON_TARGET):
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
        recorder.checkpoint, context_tokens=project.context_tokens, reply=project.planner_reply,
    )  # fmt: skip
    each = estimate.of_a_feature(project).dollars
    affordable = int(draft.budget / each) if draft.budget is not None and each else None
    plan_request = planner.PlanRequest(
        draft.goal, draft.stack, affordable, bool(draft.splits), draft.plan, arguments.request
    )
    with clones.open_clone(project) as clone:
        sync.sync_project(lease, clone)
        plan_request = replace(plan_request, plan_path=project.plan_path)
        context = planner.PlannerContext(
            Change(clone, project.tip, project.tip), session.answer_chars, _existing_features(draft)
        )
        draft_plan = planner.plan(session, context, plan_request, project.recipe)
    recorder.flush()
    with lease.finish():
        if draft.plan is None:
            draft.commands_seen = plan_commands.of(project.recipe)
        webhooks.about_draft(_store(draft, _completed(draft, draft_plan)))


def give_up(lease: Lease, reason: str) -> None:
    if not lease.is_stop_requested():
        webhooks.about_draft(Draft.objects.get(pk=lease.job.arguments["draft_id"]), reason)


def _completed(draft: Draft, draft_plan: DraftPlan) -> DraftPlan:
    """Return the planner's plan with what it left out: owners, inherited dependencies, commands."""
    before = draft.plan
    owners = {feature.id: feature.owner for feature in before.features} if before else {}
    inherited = tuple(draft.splits.dependencies) if draft.splits else ()
    # A plan with no dependencies is built in its order. Adding one would end that for all of it.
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
    earlier = plan_commands.of(before or draft.project.recipe)
    commands = {
        name: given or earlier[name] for name, given in plan_commands.of(draft_plan).items()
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
    with lease.finish(), transitions.batch():
        plan_commands.save(draft, arguments.changed)
        old = draft.splits and transitions.locked(draft.splits.pk)
        if old and table.following(old.state, SystemAction.RETIRE):
            reason = "It was split into smaller features."
            transitions.apply(old, SystemAction.RETIRE, "closed the feature", reason=reason)
        idents = Q(ident__in=[feature.id for feature in draft_plan.features])
        draft.run = runs.build_all(project, by, draft.budget, idents, old.run if old else None)
        draft.save(update_fields=["run"])


def _commit(clone: Clone, project: Project, draft: Draft, by: User) -> str:
    draft_plan, reading = draft.plan, plan_file.read(clone, project, project.tip)
    assert draft_plan
    path = plan_file.path_for_new_features(clone, project, reading)
    if faults := list(_faults(draft, draft_plan)):
        raise Problem(" ".join(faults))
    old = draft.splits
    entry = plan_file.entry_of(reading.plan, old) if reading.plan and old else None
    listing = with_features(reading.plan, draft_plan.features, entry, old.ident if old else "")
    tree = clone.with_file(clone.tree(project.tip), path, listing)
    if draft_plan.spec:
        tree = clone.with_file(tree, spec_path(project.folder), f"{draft_plan.spec}\n".encode())
    subject = f"Split {old}" if old else f"Plan: {shorten(draft.goal, 70, placeholder='…')}"
    parents = [] if project.tip == clone.empty_commit() else [project.tip]
    person = accounts.in_git(by)
    return clone.commit(tree, parents, subject, person, person, signing=project.origin.signing())
