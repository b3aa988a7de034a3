"""Making a workspace, with a throwaway copy of the package caches."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from reviews.errors import Problem
from reviews.formats import paths
from reviews.git.clone import Clone
from reviews.sandbox.process import Outcome
from reviews.values import stable_key
from reviews.workspace.files import remove_tree
from reviews.workspace.workspace import Workspace, WorkspaceConfig

_NOT_CODE = re.compile(
    r".*\.md|feature_list\.json|\.git(ignore|attributes)|(README|LICEN[CS]E)\S*", re.I
)


@contextmanager
def open_workspace(config: WorkspaceConfig, commit: str) -> Iterator[Workspace]:
    """Yield a clean checkout that is not yet set up, and delete it afterwards."""
    if unavailable_reason := config.recipe.backend.unavailable_reason():
        raise Problem(
            f"No sandbox works here: {unavailable_reason}. Nothing was run. Fix that, or choose "
            "“no sandbox” (in the project's settings, or with --no-sandbox)."
        )
    config.scratch.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=config.scratch)).resolve()
    try:
        workspace = Workspace(config, commit, folder)
        workspace.folders.home.mkdir()
        if config.caches and config.recipe.setup and not is_blank(config.clone, config.target):
            _copy_caches(config, config.caches, workspace.folders.home)
        workspace.checkout.create()
        workspace.copy_files_in()
        yield workspace
    finally:
        remove_tree(folder)


def sets_up(config: WorkspaceConfig, commit: str) -> bool:
    """Whether set-up works on a commit, which tells a broken project from a broken change."""
    with open_workspace(config, commit) as workspace:
        return workspace.set_up().ok


def is_blank(clone: Clone, commit: str) -> bool:
    """Whether the commit holds no code yet. If so, no failure can be blamed on the project."""
    return all(_NOT_CODE.fullmatch(path) for path in clone.files(commit))


def setup_fault(outcome: Outcome) -> str:
    """Return the message for a set-up command that failed."""
    return f"The project's set-up command {outcome.summary}.\n{outcome.ending}".strip()


def _copy_caches(config: WorkspaceConfig, caches: Path, home: Path) -> None:
    """Copy the package caches into a workspace's home folder, filling them first if need be.

    Only set-up on the target branch writes to them, so no candidate can poison the next one.
    """
    caches.mkdir(parents=True, exist_ok=True)
    warm = caches / _cache_key(config)
    with _locked(config, caches.with_suffix(".lock")):
        if not warm.exists():
            with open_workspace(replace(config, caches=None), config.target) as workspace:
                if not workspace.set_up().ok:
                    return
                for stale in caches.iterdir():
                    remove_tree(stale)
                workspace.folders.home.rename(warm)
        # Unlike shutil, cp keeps hard links and copes with sockets. If it fails, set-up just
        # downloads the packages again.
        subprocess.run(["cp", "-a", f"{warm}/.", home], capture_output=True)


def _cache_key(config: WorkspaceConfig) -> str:
    files = config.clone.files(config.target)
    manifests = [files[p].blob for p in files if paths.is_manifest(p) or paths.is_lock(p)]
    inputs = (config.recipe.setup, config.recipe.chosen_sandbox, manifests)
    return stable_key(*inputs)[:16]


@contextmanager
def _locked(config: WorkspaceConfig, path: Path) -> Iterator[None]:
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            config.checkpoint()
    try:
        yield
    finally:
        lock.release()
