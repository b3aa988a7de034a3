"""Reads and writes files in an untrusted folder, from outside the sandbox."""

import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from reviews import limits
from reviews.errors import Problem
from reviews.sandbox.base import NOMINAL


class OutsideWorkspace(Problem):
    """A path leads out of the workspace."""


def inside(root: Path, name: str) -> Path:
    """Resolve `name` under `root`, following links. Refuse it if it leads out or into .git."""
    if "\0" in name:
        raise Problem("A path cannot hold a NUL character.")
    given = PurePosixPath(name)
    if given.is_relative_to(NOMINAL.work) and not given.is_relative_to(root):
        given = given.relative_to(NOMINAL.work)
    path = Path(os.path.realpath(root / given))
    # Resolve twice: at a loop of links, realpath gives up and leaves later links unresolved.
    if not path.is_relative_to(root) or Path(os.path.realpath(path)) != path:
        raise OutsideWorkspace(f"{name} is outside the workspace.")
    if ".git" in path.relative_to(root).parts:
        raise Problem(f"{name} is inside .git. Use git through the shell.")
    return path


def read(root: Path, name: str, most_bytes: int = limits.SOURCE_FILE_BYTES) -> bytes:
    path = inside(root, name)
    # Only regular files are read, since opening a named pipe would block for ever.
    if not path.is_file():
        raise Problem(f"There is no file {name}.")
    if path.stat().st_size > most_bytes:
        raise Problem(f"{name} is larger than {most_bytes // limits.MB} MB.")
    return path.read_bytes()


def read_while_in_use(root: Path, name: str, most_bytes: int) -> tuple[int, bytes] | None:
    """Return a file's mode and content, or a link's mode and target. None if it is neither.

    A running command could swap any folder on the path for a link that leads out. So each one is
    opened relative to the one before it, and no link is followed.
    """
    *folders, last = name.split("/")
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with ExitStack() as opened, suppress(FileNotFoundError, NotADirectoryError):
        parent = None
        for folder in (str(root), *folders):
            parent = os.open(folder, flags | os.O_DIRECTORY, dir_fd=parent)
            opened.callback(os.close, parent)
        mode = os.lstat(last, dir_fd=parent).st_mode
        if stat.S_ISLNK(mode):
            return mode, os.readlink(os.fsencode(last), dir_fd=parent)
        if stat.S_ISREG(mode):
            with os.fdopen(os.open(last, flags, dir_fd=parent), "rb") as file:
                if len(content := file.read(most_bytes + 1) or b"") > most_bytes:
                    raise Problem(f"{name} is larger than {most_bytes // limits.MB} MB.")
                return mode, content
    return None


def gather(root: Path, places: Iterable[Path], most_bytes: int) -> dict[Path, bytes]:
    """Read every regular file at or below these paths, without following links."""
    found: dict[Path, bytes] = {}
    bytes_left, pending = most_bytes, sorted(places, reverse=True)
    while pending:
        path = pending.pop()
        if path.is_symlink():
            continue
        if path.is_dir():
            pending += sorted(path.iterdir(), reverse=True)
        elif path.is_file():
            bytes_left -= path.stat().st_size
            if bytes_left < 0:
                raise Problem(f"It is larger than {most_bytes // limits.MB} MB.")
            found[path.relative_to(root)] = path.read_bytes()
    return found


def write(root: Path, name: str, content: bytes) -> None:
    path = inside(root, name)
    if path.exists() and not path.is_file():
        raise Problem(f"{name} exists, and is not a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Some folders are read-only, such as Go's module cache. chmod -R follows no links.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def copy_tree(source: Path, target: Path) -> bool:
    """Copy a folder's content into another folder, and return whether that worked.

    Unlike shutil, cp keeps hard links and copes with sockets.
    """
    target.mkdir(exist_ok=True)
    return subprocess.run(["cp", "-a", f"{source}/.", target], capture_output=True).returncode == 0


def walk(
    root: Path, skips: Callable[[str], bool] = lambda name: False
) -> dict[str, os.stat_result]:
    """Return the status of everything in a folder, by its path there, without following links."""
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if not skips(name := folder + entry.name):
                    found[name] = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{name}/")
    return found
