"""A project's clone and workspaces on this host. Both are caches, and may be deleted."""

from pathlib import Path

from django.conf import settings

from reviews.errors import Problem
from reviews.git import bundles
from reviews.git.clone import Clone
from reviews.git.process import GitError
from reviews.models import Project, Round
from reviews.workflow.jobs.lease import Lease
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import Recipe


def caches_folder() -> Path:
    return Path(settings.DATA_FOLDER, "cache", "projects")


def cache_folder(project: Project) -> Path:
    return caches_folder() / project.key.hex


def scratch_folder() -> Path:
    """Return the folder in which each running job has a folder for its workspaces."""
    return Path(settings.DATA_FOLDER, "cache", "workspaces")


def open_clone(project: Project) -> Clone:
    clone = Clone.create(cache_folder(project) / "clone.git")
    cache_folder(project).touch()  # Housekeeping takes this time as that of the last use.
    return clone


def restore(clone: Clone, round: Round) -> None:
    """See that the clone has a round's commits, from the store if need be."""
    if clone.has(round.head):
        return
    round.feature.project.origin.fetch(clone, round.feature.project.branch)
    # Earlier rounds come first, since this one's base may be the head of one of them.
    for earlier in round.feature.rounds.filter(number__lte=round.number):
        try:
            bundles.unpack(clone, earlier.whole_bundle())
        except GitError as error:
            if earlier == round:
                raise Problem(
                    f"Round {round.number} builds on {round.base[:10]}, which the repository "
                    "no longer has. Push that commit back to any branch, then try again."
                ) from error


def tip(lease: Lease, clone: Clone) -> str:
    """Return the target's tip as it was last seen, or as it is now if this clone lacks that."""
    project = lease.job.project
    if not clone.has(project.tip):
        project.tip = project.origin.tip(
            project.origin.fetch(clone, project.branch), project.branch
        )
    return project.tip


def workspace_config(lease: Lease, clone: Clone, recipe: Recipe) -> WorkspaceConfig:
    project = lease.job.project
    return WorkspaceConfig(
        clone,
        recipe,
        scratch=scratch_folder() / str(lease.job.lease),
        origin=project.origin,
        data_folder=settings.DATA_FOLDER,
        caches=cache_folder(project) / "packages",
        target=tip(lease, clone),
        checkpoint=lease.checkpoint,
    )
