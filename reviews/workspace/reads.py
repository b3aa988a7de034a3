"""Finds out which files of a checkout the set-up command depends on, from their access times.

A set-up that only installs packages reads the manifests, while one that builds reads the source.
Its result can stand in for that of another commit only if the two differ in nothing that it read.
"""

import os
import posixpath
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from reviews.formats import paths
from reviews.git.change import Change, FileChange
from reviews.git.clone import SUBMODULE
from reviews.workspace.files import walk

# An access time that is older than any file. Even with `relatime`, the next read replaces it.
_LONG_AGO = 10**9
# A command that reads these can learn of any change from git.
_HISTORY = (".git/objects/", ".git/refs/", ".git/index")


@dataclass(frozen=True)
class Reads:
    """The files that a command read or changed, and the folders that it listed."""

    command: str
    files: frozenset[str]
    folders: frozenset[str]

    def are_affected_by(self, change: Change) -> bool:
        """Return whether the command might do something else after this change."""
        before, after = (change.clone.files(commit) for commit in (change.base, change.head))
        lasting_folders = _folders_of(before) & _folders_of(after)
        if any(map(_changes_other_files, change.files)):
            return True
        for path in (path for file in change.files for path in file.paths):
            if path in self.files or paths.is_manifest(path) or paths.is_lock(path):
                return True
            if (path in before) != (path in after) and self._notices(path, lasting_folders):
                return True
        return self._names_any(change, before.keys() ^ after.keys())

    def _names_any(self, change: Change, come_or_gone: set[str]) -> bool:
        """Return whether the command, or a file that it read, names one of these files.

        Asking for a file that does not exist leaves no trace.
        """
        names = {posixpath.basename(path) for path in come_or_gone}
        if any(name in self.command for name in names):
            return True
        return not self.files.isdisjoint(change.clone.files_mentioning(change.base, names))

    def _notices(self, path: str, lasting_folders: set[str]) -> bool:
        """Return whether the command might notice that this file has come or gone."""
        # A tool asks for a file of settings by name, which leaves no trace if there is none.
        if "/" not in path or "/." in f"/{path}":
            return True
        folder = posixpath.dirname(path)
        while folder and folder not in lasting_folders:
            folder = posixpath.dirname(folder)
        return not folder or folder in self.folders


def _changes_other_files(file: FileChange) -> bool:
    """Return whether the change to a file alters how others are checked out."""
    is_submodule = any(side and side.mode == SUBMODULE for side in (file.old, file.new))
    return is_submodule or any(p.endswith((".gitattributes", ".gitmodules")) for p in file.paths)


def _folders_of(files: Iterable[str]) -> set[str]:
    return {path[:at] for path in files for at, sign in enumerate(path) if sign == "/"}


class ReadWatch:
    """Create one just before a command runs in a folder, and ask it afterwards."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._before = folder, {}
        for name, status in walk(folder).items():
            os.utime(folder / name, ns=(_LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
            self._before[name] = (folder / name).lstat()

    def reads(self, command: str, copied_in: Iterable[str]) -> Reads | None:
        """Return what was read, or None if that was the git history too or cannot be told.

        The files that were `copied_in` count as read, so that no commit's own can replace them.
        """
        if not _records_access(self._folder.parent):
            return None
        files, folders = set(map(posixpath.normpath, copied_in)), set[str]()
        for name, before in self._before.items():
            is_folder = stat.S_ISDIR(before.st_mode)
            try:
                now = (self._folder / name).lstat()
            except OSError:
                (folders if is_folder else files).add(name)
                continue
            # Making a hard link does not read a file, but it does change its status.
            if now.st_atime_ns != _LONG_AGO or now.st_ctime_ns != before.st_ctime_ns:
                (folders if is_folder else files).add(name)
        if any(name.startswith(_HISTORY) for name in files):
            return None
        return Reads(command, frozenset(files), frozenset(folders))


def _records_access(folder: Path) -> bool:
    """Return whether this file system records reads. One that is mounted `noatime` does not."""
    trial = folder / "access-trial"
    trial.mkdir()
    (file := trial / "file").write_text("x")
    for path in (file, trial):
        os.utime(path, ns=(_LONG_AGO, path.stat().st_mtime_ns))
    file.read_text()
    list(trial.iterdir())
    return all(path.stat().st_atime_ns != _LONG_AGO for path in (file, trial))
