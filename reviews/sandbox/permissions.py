"""Tells which of the machine's paths a sandbox has the permission to use. Nothing here raises."""

import os
import stat
from pathlib import Path


def real_path(path: Path) -> Path:
    """Resolve the links in a path. Unlike Path.resolve, this accepts a loop of links."""
    return Path(os.path.realpath(path))


def is_reachable(path: Path) -> bool:
    """Return whether the path exists, and a sandbox may pass through the folders above it."""
    if not os.access(path, os.F_OK):
        return False
    # The check above has settled it for everybody but root.
    return os.geteuid() != 0 or all(map(_may_enter, {*path.parents, *real_path(path).parents}))


def is_folder(path: Path) -> bool:
    """Return whether the path is a folder that a sandbox can reach, if not enter."""
    return is_reachable(path) and path.is_dir()


def is_usable(path: Path) -> bool:
    """Return whether the path is a file that a sandbox can reach, or a folder that it can enter."""
    return _may_enter(path) if is_folder(path) else is_reachable(path)


def _may_enter(folder: Path) -> bool:
    if not os.access(folder, os.X_OK):
        return False
    if os.geteuid() != 0:
        return True
    # In a user namespace, root has no special rights over other people's folders.
    status = folder.stat()
    if status.st_uid == 0:
        return bool(status.st_mode & stat.S_IXUSR)
    is_in_group = status.st_gid in (os.getegid(), *os.getgroups())
    return bool(status.st_mode & (stat.S_IXGRP if is_in_group else stat.S_IXOTH))
