"""Making a workspace, with a throwaway copy of what the target's set-up has installed."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

from filelock import FileLock, Timeout

from reviews import limits
from reviews.errors import Problem
from reviews.formats import paths
from reviews.formats.plan import parse_plan
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.sandbox.process import Outcome
from reviews.values import stable_key
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.files import remove_tree
from reviews.workspace.installation import Installation, SetUp
from reviews.workspace.workspace import Workspace

_NOT_CODE = re.compile(
    r".*\.md|feature_list\.json|\.git(ignore|attributes)|(README|LICEN[CS]E)\S*", re.I
)


@contextmanager
def open_workspace(config: WorkspaceConfig, commit: str) -> Iterator[Workspace]:
    """Yield a clean checkout that is not yet set up, and delete it afterwards."""
    with empty_workspace(config, commit) as workspace:
        with target_installation(config) as installation:
            if installation:
                installation.copy_home_to(workspace)
        _check_out(workspace)
        yield workspace


@contextmanager
def empty_workspace(config: WorkspaceConfig, commit: str) -> Iterator[Workspace]:
    """Yield a workspace that has no files yet, and delete it afterwards."""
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
        yield workspace
    finally:
        remove_tree(folder)


def _check_out(workspace: Workspace) -> None:
    workspace.checkout.create()
    workspace.copy_files_in()


def sets_up(config: WorkspaceConfig, commit: str) -> bool:
    """Whether set-up works on a commit, which tells a broken project from a broken change."""
    with open_workspace(config, commit) as workspace:
        return workspace.set_up().ok


def is_blank(clone: Clone, commit: str) -> bool:
    """Whether the commit holds no code yet. If so, no failure can be blamed on the project."""
    others = list(islice(filterfalse(_NOT_CODE.fullmatch, clone.files(commit)), 2))
    return not others or (len(others) == 1 and _is_plan(clone, commit, others[0]))


def _is_plan(clone: Clone, commit: str, path: str) -> bool:
    """Return whether the file lists features. A project may give its plan any name."""
    if clone.files(commit)[path].size <= limits.PLAN_BYTES:
        with suppress(Problem):
            return bool(parse_plan(clone.read(commit, path) or b"").entries)
    return False


def setup_fault(outcome: Outcome) -> str:
    """Return the message for a set-up command that failed."""
    return f"The project's set-up command {outcome.summary}.\n{outcome.ending}".strip()


@contextmanager
def target_installation(
    config: WorkspaceConfig, wanted_for: str = ""
) -> Iterator[Installation | None]:
    """Yield the project's installation, making it first if need be. Nobody replaces it meanwhile.

    Only set-up on the target branch ever writes to it, so no candidate can poison the next one. It
    is made again when the target's dependencies change, and also if that lets it fit `wanted_for`.
    """
    if not (config.caches and config.recipe.setup) or is_blank(config.clone, config.target):
        yield None
        return
    config.caches.mkdir(parents=True, exist_ok=True)
    folder = config.caches / _cache_key(config)
    with _locked(config, config.caches.with_suffix(".lock")):
        installation = Installation.load(folder)
        if installation is None or _is_worth_renewing(config, installation, wanted_for):
            installation = _install_target(config, folder, installation) or installation
        yield installation


def _is_worth_renewing(config: WorkspaceConfig, installation: Installation, commit: str) -> bool:
    if (
        not commit
        or installation.commit == config.target
        or installation.fits(config.clone, commit)
    ):
        return False
    return commit == config.target or installation.ignores(
        Change(config.clone, config.target, commit)
    )


def _install_target(
    config: WorkspaceConfig, folder: Path, earlier: Installation | None
) -> Installation | None:
    with empty_workspace(config, config.target) as workspace:
        if earlier:
            earlier.copy_home_to(workspace)
        _check_out(workspace)
        set_up = SetUp.run_in(workspace)
        if not set_up.outcome.ok:
            return None
        for stale in folder.parent.iterdir():
            Installation.discard(stale)
        return Installation.take_from(workspace, set_up, folder)


def _cache_key(config: WorkspaceConfig) -> str:
    files = config.clone.files(config.target)
    manifests = [files[p].blob for p in files if paths.is_manifest(p) or paths.is_lock(p)]
    # The other commands are left out, since set-up cannot see them.
    recipe = replace(config.recipe, test="", e2e="", start="", service="", service_ready="")
    return stable_key(recipe, config.values_handed_in(), manifests)[:16]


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
