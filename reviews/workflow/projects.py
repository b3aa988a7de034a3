"""Adding a project, changing it, and keeping up with its repository."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.presets import DEFAULT_LINES
from reviews.formats.plan import SPEC_FILE
from reviews.formats.rubric import RUBRIC_FILE
from reviews.formats.toolchains import Tree, propose
from reviews.git.clone import Clone
from reviews.models import Blob, Job, Project, Rubric, Step
from reviews.values import listed
from reviews.workflow import history, idle_pulls, jobs, plan, repository, runs, schedule
from reviews.workflow.lease import Lease
from reviews.workspace.files import remove_tree
from reviews.workspace.opening import is_blank

_NAMES_KEPT = 500


@transaction.atomic
def add(project: Project) -> Project:
    discard_unreached(project.name)
    if Project.objects.filter(name__iexact=project.name).exists():
        raise Problem(f"There is already a project called {project.name}.")
    project.machine = project.machine or _machine_of(project)
    project.save()
    Rubric.objects.create(project=project, version=1, frozen_lines=list(map(asdict, DEFAULT_LINES)))
    return project


def _machine_of(project: Project) -> str:
    """A path means something only where it was typed."""
    return str(settings.MACHINE) if project.origin.path else ""


def discard_unreached(name: str) -> None:
    for project in Project.objects.filter(name=name, tip=""):
        _delete(project)


@transaction.atomic
def remove(project: Project) -> list[str]:
    """Forget a project and all its rounds. Returns the pull requests that could not be closed."""
    if project.jobs.active().exclude(step=Step.FETCH).exists():
        raise Problem(f"{project} has work under way. Stop it, or wait for it to end.")
    left_open = idle_pulls.let_go(project)
    _delete(project)
    return left_open


def _delete(project: Project) -> None:
    transaction.on_commit(partial(remove_tree, repository.cache_folder(project)))
    project.delete()


@transaction.atomic
def change(project: Project, fields: Sequence[str], by: User | None = None) -> None:
    before = Project.objects.get(pk=project.pk)
    if _destination(project) != _destination(before):
        idle_pulls.let_go(before)
    if by and fields:
        # Not the values, some of which are secrets.
        history.note(
            project, by, f"changed the settings for {listed(fields, 50).replace('_', ' ')}"
        )
    if "machine" not in fields and project.origin.path != before.origin.path:
        project.machine = ""
    project.machine = project.machine or _machine_of(project)
    project.save(update_fields=[*fields, "machine"])
    if {"repository", "machine", "branch", "watched_branches"} & set(fields):
        jobs.enqueue(Step.FETCH, project)
    if {"budget", "daily_budget"} & set(fields):
        runs.resume_for_money(project.runs.all())
    schedule.advance(project)


def _destination(project: Project) -> tuple[str, ...]:
    """Without credentials, which may change at any time."""
    return str(project.origin), project.branch, project.landing, project.forge_address


@transaction.atomic
def refresh(project: Project) -> Job:
    # One that is running may have looked before whatever prompts this.
    waiting = project.jobs.filter(step=Step.FETCH, status=Job.Status.QUEUED).first()
    return waiting or jobs.enqueue(Step.FETCH, project)


def catch_up(lease: Lease, clone: Clone) -> dict[str, str]:
    """Fetch, take in the target's plan, and return each branch's tip."""
    project, origin, began = lease.job.project, lease.job.project.origin, timezone.now()
    row = Project.objects.filter(pk=project.pk)
    try:
        tips = origin.fetch(clone, project.branch)
        branch = project.branch or origin.default_branch(clone, tips)
        tip = origin.tip(tips, branch)
    except Problem as problem:
        with lease.write():
            row.update(fetch_error=str(problem), fetched_at=began)
        raise
    seen = {
        "tip": tip,
        "branch_tips": {name: tips[name] for name in list(tips)[:_NAMES_KEPT] if name != branch},
        "uncommitted": origin.uncommitted()[:_NAMES_KEPT],
        "proposals": [asdict(proposal) for proposal in propose(_tree(clone, tip))],
        "is_blank": is_blank(clone, tip),
        "has_spec": SPEC_FILE in clone.files(tip),
        "fetch_error": "",
        "fetched_at": began,
    }
    reading = plan.read(clone, tip)
    offered = (clone.read(tip, RUBRIC_FILE) or b"")[: limits.RUBRIC_BYTES + 1]
    with lease.write():
        seen["offered_rubric"] = Blob.put(project.pk, offered) if offered else ""
        row.filter(branch="").update(branch=branch)
        # Of two fetches that overlap, the one that began later knows better.
        if row.exclude(fetched_at__gt=began).update(**seen, plan_note=reading.note):
            plan.take_in(project, reading)
    project.branch, project.tip = branch, tip
    return tips


def _tree(clone: Clone, commit: str) -> Tree:
    files = clone.files(commit)

    def text(path: str) -> str:
        small = path in files and files[path].size < limits.SOURCE_FILE_BYTES
        return clone.content(files[path]).decode("utf-8-sig", errors="replace") if small else ""

    return Tree(files, text)
