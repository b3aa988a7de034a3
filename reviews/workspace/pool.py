"""The set-up workspaces of one evaluation. Each command finds one as set-up left it."""

import os
import re
import stat
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock

from reviews.workspace import files
from reviews.workspace.checkout import Overlay
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.installation import Installation, SetUp
from reviews.workspace.opening import empty_workspace, open_workspace, target_installation
from reviews.workspace.workspace import Workspace

# These are left as a command left them. The compilers' caches are checked against the source by
# their own tools, and without them each run would build everything again.
_KEPT = re.compile(r"temp|passwd|group|work/\.git/index|home/(\.npm/_logs|\.cache/go-build)")
_CARGO_CACHE = "work/target"


class Lent:
    """A workspace that has been set up, and that can be put back as it was then."""

    def __init__(self, workspace: Workspace, set_up: SetUp, cleanup: ExitStack) -> None:
        self.workspace, self.set_up, self.cleanup = workspace, set_up, cleanup
        self._root = workspace.folders.work.parent
        self._is_cargo = (workspace.folders.work / "Cargo.toml").is_file()
        self._original = self._stamps()

    def restore(self, overlay: Overlay) -> bool:
        """Undo an overlay and delete new files. Return False if anything else has been changed."""
        checkout = self.workspace.checkout
        if overlay.keys() & self.set_up.altered.keys():
            return False
        tracked = checkout.clone.files(checkout.commit)
        rewritten = {f"work/{name}" for name in overlay if name in tracked}
        try:
            if overlay:
                checkout.apply_overlay({name: tracked.get(name) for name in overlay})
            now = self._stamps()
            for name in sorted(now.keys() - self._original.keys(), reverse=True):
                (os.rmdir if stat.S_ISDIR(now.pop(name)[0]) else os.unlink)(self._root / name)
        except OSError:
            return False
        differing = {name for name, stamp in self._original.items() if now.get(name) != stamp}
        self._original = now
        return differing <= rewritten

    def _stamps(self) -> dict[str, tuple[int, int]]:
        """Return each path's mode and, for a file, its time of change, which cannot be forged."""
        found = files.walk(self._root, self._is_kept)
        return {
            name: (status.st_mode, 0 if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns)
            for name, status in found.items()
        }

    def _is_kept(self, name: str) -> bool:
        return bool(_KEPT.fullmatch(name)) or (self._is_cargo and name == _CARGO_CACHE)


class WorkspacePool:
    """Sets each commit up at most once. It can be used from several threads."""

    def __init__(self, config: WorkspaceConfig, reuses_target: bool = True) -> None:
        """With `reuses_target`, a commit is not set up at all if the target's installation fits."""
        self._config, self._reuses_target = config, reuses_target
        # By commit, and by whether agents use them.
        self._idle: dict[tuple[str, bool], list[Lent]] = defaultdict(list)
        self._locks: dict[str, Lock] = {}
        self._own: dict[str, Installation] = {}
        self._failed: dict[str, SetUp] = {}
        self._cleanup = ExitStack()

    def close(self) -> None:
        for lent in (lent for idle in self._idle.values() for lent in idle):
            lent.cleanup.close()
        self._cleanup.close()

    @contextmanager
    def borrow(
        self, commit: str, overlay: Overlay, is_fresh: bool = False, by_agent: bool = False
    ) -> Iterator[tuple[Workspace | None, SetUp]]:
        """Yield a workspace with the overlay on it, or None if set-up fails on the commit.

        With `is_fresh`, it is one that no command has used. An agent never shares one with the
        project's commands, since a compiler's cache may hold held-out tests, or be tampered with.
        """
        idle = self._idle[commit, by_agent]
        lent = None if is_fresh else _pop(idle)
        if (lent := lent or self._make(commit)) is None:
            yield None, self._failed[commit]
            return
        is_reusable = False
        try:
            if overlay:
                lent.workspace.checkout.apply_overlay(overlay)
            yield lent.workspace, lent.set_up
            is_reusable = lent.restore(overlay)
        finally:
            if is_reusable:
                idle.append(lent)
            else:
                lent.cleanup.close()

    def take(self, commit: str) -> tuple[Workspace | None, SetUp]:
        """Like `borrow`, but the workspace is fresh, and is the caller's until the pool closes."""
        if (lent := self._make(commit)) is None:
            return None, self._failed[commit]
        self._cleanup.enter_context(lent.cleanup)
        return lent.workspace, lent.set_up

    def _make(self, commit: str) -> Lent | None:
        config = self._config
        with ExitStack() as cleanup:
            if config.recipe.setup and config.recipe.has_movable_workspaces:
                workspace = cleanup.enter_context(empty_workspace(config, commit))
                set_up = self._fill(workspace)
            elif commit in self._failed:
                return None
            else:
                workspace = cleanup.enter_context(open_workspace(config, commit))
                set_up = SetUp.run_in(workspace)
            if not set_up.outcome.ok:
                self._failed[commit] = set_up
                return None
            return Lent(workspace, set_up, cleanup.pop_all())

    def _fill(self, workspace: Workspace) -> SetUp:
        """Copy into an empty workspace an installation that fits, making one if there is none."""
        config, commit = self._config, workspace.checkout.commit
        with self._locks.setdefault(commit, Lock()):
            if commit in self._failed:
                return self._failed[commit]
            if commit not in self._own and self._reuses_target:
                with target_installation(config, wanted_for=commit) as shared:
                    if shared and shared.fits(config.clone, commit):
                        shared.copy_to(workspace)
                        return shared.set_up
            if commit not in self._own and not (set_up := self._install(commit)).outcome.ok:
                return self._failed.setdefault(commit, set_up)
        self._own[commit].copy_to(workspace)
        return self._own[commit].set_up

    def _install(self, commit: str) -> SetUp:
        with open_workspace(self._config, commit) as workspace:
            set_up = SetUp.run_in(workspace)
            if set_up.outcome.ok:
                folder = Path(tempfile.mkdtemp(dir=self._config.scratch))
                self._cleanup.callback(files.remove_tree, folder)
                self._own[commit] = Installation.take_from(workspace, set_up, folder / "installed")
            return set_up


def _pop(idle: list[Lent]) -> Lent | None:
    """Take the last one. Another thread may take it first, so the list is not looked at before."""
    try:
        return idle.pop()
    except IndexError:
        return None
