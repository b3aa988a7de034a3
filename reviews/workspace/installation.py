"""What the set-up command left behind on one commit, kept so that it need not run again."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from reviews.errors import Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.sandbox.process import Outcome
from reviews.workspace import files
from reviews.workspace.reads import Reads, ReadWatch
from reviews.workspace.workspace import Workspace

_RECORD = "record.json"


@dataclass(frozen=True)
class SetUp:
    """How the set-up command went in one workspace."""

    outcome: Outcome
    # The tracked files that it changed, as from `Checkout.altered_files`.
    altered: dict[str, str]
    # None if the result must not be used for any other commit.
    reads: Reads | None = None

    @classmethod
    def run_in(cls, workspace: Workspace) -> Self:
        command = workspace.config.recipe.setup
        if not command:
            return cls(Outcome(0, "", 0), {})
        watch = ReadWatch(workspace.folders.work)
        since = workspace.checkout.stamps()
        outcome = workspace.run_as_setup(command)
        if not outcome.ok:
            return cls(outcome, {})
        # This comes first, since looking for alterations reads every file.
        reads = watch.reads(command, (name for name, _ in workspace.config.files_to_copy()))
        return cls(outcome, workspace.checkout.altered_files(since), reads)


@dataclass(frozen=True)
class Installation:
    """A folder with the work and home folders of a workspace whose set-up succeeded."""

    folder: Path
    commit: str
    set_up: SetUp

    @classmethod
    def take_from(cls, workspace: Workspace, set_up: SetUp, folder: Path) -> Self:
        """Move a workspace's files into `folder`. The workspace cannot be used afterwards."""
        folder.mkdir()
        workspace.folders.work.rename(folder / "work")
        workspace.folders.home.rename(folder / "home")
        reads = set_up.reads and asdict(set_up.reads)
        record = {"commit": workspace.checkout.commit, "altered": set_up.altered, "reads": reads}
        # The record comes last and whole, so that a folder without one is known to be unfinished.
        (draft := folder / f"{_RECORD}.new").write_text(json.dumps(record, default=sorted))
        draft.rename(folder / _RECORD)
        return cls(folder, workspace.checkout.commit, set_up)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / _RECORD).exists():
            return None
        record = json.loads((folder / _RECORD).read_text())
        reads = record["reads"]
        if reads:
            reads = Reads(reads["command"], frozenset(reads["files"]), frozenset(reads["folders"]))
        return cls(folder, record["commit"], SetUp(Outcome(0, "", 0), record["altered"], reads))

    @staticmethod
    def discard(folder: Path) -> None:
        (folder / _RECORD).unlink(missing_ok=True)  # A crash must not leave half of one for whole.
        files.remove_tree(folder)

    def fits(self, clone: Clone, commit: str) -> bool:
        """Return whether set-up would do just the same on this commit."""
        if commit == self.commit:
            return True
        if not (
            clone.has(self.commit) and self.ignores(change := Change(clone, self.commit, commit))
        ):
            return False
        added = (file.path for file in change.files if file.path not in clone.files(self.commit))
        return not any(map(self._is_in_the_way, added))

    def ignores(self, change: Change) -> bool:
        """Return whether the change leaves alone all that set-up depended on."""
        return self.set_up.reads is not None and not self.set_up.reads.are_affected_by(change)

    def _is_in_the_way(self, path: str) -> bool:
        """Return whether set-up has made a file or a link where a commit adds this file."""
        work = self.folder / "work"
        parents = (work / parent for parent in Path(path).parents[:-1])
        file = work / path
        return file.exists() or any(each.is_symlink() for each in (file, *parents))

    def copy_home_to(self, workspace: Workspace) -> None:
        """Give a workspace the package caches. If that fails, set-up downloads them again."""
        files.copy_tree(self.folder / "home", workspace.folders.home)

    def copy_to(self, workspace: Workspace) -> None:
        """Fill an empty workspace, whose commit this installation fits, as set-up would have."""
        for name, target in (("work", workspace.folders.work), ("home", workspace.folders.home)):
            if not files.copy_tree(self.folder / name, target):
                raise Problem("What set-up had installed could not be copied. Is the disk full?")
        workspace.checkout.exclude(
            os.fsencode(name) for name, _ in workspace.config.files_to_copy()
        )
        if workspace.checkout.commit != self.commit:
            workspace.checkout.switch_from(self.commit)
