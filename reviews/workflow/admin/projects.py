"""Adding a project, changing it, and keeping up with its repository."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from reviews.errors import Problem
from reviews.evaluator.presets import DEFAULT_LINES
from reviews.models import Job, Project, Rubric, Step
from reviews.text import listed
from reviews.workflow import decide
from reviews.workflow.features import runs
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.merging import pull_cleanup
from reviews.workflow.people import accounts, history
from reviews.workflow.state import transitions, turns
from reviews.workspace.files import remove_tree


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
    """Return the machine to tie a project to. A path exists only where it was typed."""
    return str(settings.MACHINE) if project.origin.path else ""


def discard_unreached(name: str) -> None:
    """Delete a project of this name whose first fetch never found its branch."""
    for project in Project.objects.filter(name=name, tip=""):
        _delete(project)


@transaction.atomic
def remove(project: Project) -> list[str]:
    """Forget a project and all its rounds. Returns the pull requests that could not be closed."""
    if jobs := list(project.jobs.active().exclude(step__in=[Step.FETCH, Step.COMPARE_PAGES])):
        work = listed([_describe(job) for job in jobs])
        raise Problem(f"{project} has work under way: {work}. Stop it, or wait for it to end.")
    left_open = pull_cleanup.forget_open(project)
    _delete(project)
    return left_open


def _describe(job: Job) -> str:
    return f"the {Step(job.step).noun}" + (f" of {job.feature}" if job.feature else "")


def _delete(project: Project) -> None:
    transaction.on_commit(partial(remove_tree, clones.cache_folder(project)))
    project.delete()


@transaction.atomic
def change(project: Project, fields: Sequence[str], by: User | None = None) -> None:
    """Save these fields of the project, and start whatever follows from them."""
    before = Project.objects.get(pk=project.pk)
    if _destination(project) != _destination(before):
        pull_cleanup.forget_open(before)
        before.incoming_pulls.all().delete()  # Their numbers mean something else on another host.
    if (str(project.origin), project.branch) != (str(before.origin), before.branch):
        # Whoever approved a merge meant the target as it was then.
        why = " by changing the target"
        decide.withdraw_each(before.features.all(), by or accounts.owner(), why)
    if by and fields:
        # The values are left out, since some of them are secrets.
        history.record(
            project, by, f"changed the settings for {listed(fields, 50).replace('_', ' ')}"
        )
    if "machine" not in fields and project.origin.path != before.origin.path:
        project.machine = ""
    project.machine = project.machine or _machine_of(project)
    project.save(update_fields=[*fields, "machine"])
    if {
        "repository",
        "folder",
        "machine",
        "branch",
        "watched_branches",
        "plan_file",
        "takes_pull_requests",
    } & set(fields):
        queue.enqueue(FetchJob(), project)
    if {"budget", "daily_budget"} & set(fields):
        runs.resume_affordable(project.runs.all())
    if {"code_owners", "owner_aliases", "self_approval"} & set(fields):
        turns.follow_rules(project.pk)
    transitions.schedule(project.pk)


def _destination(project: Project) -> tuple[str, ...]:
    """Return where its pull requests go. Credentials are left out, since they may change freely."""
    return str(project.origin), project.branch, project.landing, project.forge_address
