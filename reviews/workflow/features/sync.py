"""Fetching a project's repository, and storing what pages need to know of it."""

from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.formats import code_owners
from reviews.formats.paths import is_within
from reviews.formats.plan_location import spec_path
from reviews.formats.plan_preview import preview
from reviews.formats.rubric import RUBRIC_FILE
from reviews.formats.toolchains import Tree, propose
from reviews.git.clone import Clone
from reviews.models import Blob, Job, Project, Step
from reviews.workflow.features import plan_file
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.state import turns
from reviews.workspace.opening import is_blank


@transaction.atomic
def refresh(project: Project) -> Job:
    """Queue a fetch, unless one is queued. One that is running may have looked too early."""
    waiting = project.jobs.filter(step=Step.FETCH, status=Job.Status.QUEUED).first()
    return waiting or queue.enqueue(FetchJob(), project)


def refresh_if_due(project: Project) -> None:
    """Queue a fetch if the last one is too old, and none is under way."""
    pause = limits.WATCH_PATH_SECONDS if project.origin.path else limits.WATCH_URL_SECONDS
    is_due = project.fetched_at and (timezone.now() - project.fetched_at).total_seconds() > pause
    if is_due and not project.jobs.active().filter(step=Step.FETCH).exists():
        refresh(project)


def sync_project(lease: Lease, clone: Clone) -> dict[str, str]:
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
        "branch_tips": {
            name: tips[name] for name in list(tips)[: limits.NAMES_KEPT] if name != branch
        },
        "uncommitted": origin.uncommitted()[: limits.NAMES_KEPT],
        "proposals": [asdict(proposal) for proposal in propose(_tree(clone, tip, project.folder))],
        "is_blank": is_blank(clone, tip),
        "has_spec": spec_path(project.folder) in clone.files(tip),
        "fetch_error": "",
        "fetched_at": began,
    }
    reading = plan_file.read(clone, project, tip)
    if project.folder and not any(is_within(path, project.folder) for path in clone.files(tip)):
        note = f"{branch} has no folder {project.folder}. Check the project's settings."
        reading = plan_file.Reading(reading.path, note=note, broken=True)
    seen["plan_path"] = reading.path
    seen["frozen_plan_preview"] = asdict(preview(reading.plan)) if reading.plan else None
    offered = (clone.read(tip, RUBRIC_FILE) or b"")[: limits.RUBRIC_BYTES + 1]
    owners_path = next((path for path in code_owners.PATHS if path in clone.files(tip)), "")
    owners = (clone.read(tip, owners_path) or b"")[: limits.CODE_OWNERS_BYTES + 1]
    with lease.write():
        seen["code_owners_path"] = owners_path
        seen["code_owners_key"] = Blob.put(project.pk, owners) if owners else ""
        seen["offered_rubric"] = Blob.put(project.pk, offered) if offered else ""
        has_same_owners = row.filter(code_owners_key=seen["code_owners_key"]).exists()
        row.filter(branch="").update(branch=branch)
        # Store the result only if no later fetch has been stored, and the settings are unchanged.
        unchanged = row.filter(branch=branch, plan_file=project.plan_file, folder=project.folder)
        if unchanged.exclude(fetched_at__gt=began).update(**seen):
            row.update(plan_note=plan_file.take_in(project, reading))
            if project.code_owners and not has_same_owners:
                turns.follow_rules(project.pk)
    project.branch, project.tip, project.plan_path = branch, tip, reading.path
    return tips


def _tree(clone: Clone, commit: str, folder: str) -> Tree:
    """Return the files of the project's folder, by their paths within it."""
    every = clone.files(commit)
    files = {
        path.removeprefix(f"{folder}/"): every[path] for path in every if is_within(path, folder)
    }

    def text(path: str) -> str:
        small = path in files and files[path].size < limits.SOURCE_FILE_BYTES
        return clone.content(files[path]).decode("utf-8-sig", errors="replace") if small else ""

    return Tree(files, text)
