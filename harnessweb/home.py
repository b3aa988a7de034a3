"""The data folder: the caches and, unless they are on servers, the database and the queue."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from reviews.errors import Problem

FOLDER = Path(os.environ.get("HARNESSWEB_HOME") or user_data_path("harnessweb")).expanduser()
FOLDER = FOLDER.resolve()


def make() -> Path:
    """Make the folder if need be, and see that other users of the machine can read none of it."""
    try:
        FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_private()
    except OSError as error:
        raise Problem(
            f"The data folder {FOLDER} cannot be made, or made private: {error.strerror}. "
            "Set HARNESSWEB_HOME to another folder."
        ) from None
    return FOLDER


def _make_private() -> None:
    # A folder that is somebody else's, as a volume may be, or that is shared like /tmp, stays as it
    # is. Then each thing of ours in it is closed instead.
    status = FOLDER.stat()
    if status.st_uid == os.geteuid() and not status.st_mode & stat.S_ISVTX:
        _close_to_others(FOLDER)
    else:
        for name in ("cache", "demo", "repositories"):
            (FOLDER / name).mkdir(mode=0o700, exist_ok=True)
            _close_to_others(FOLDER / name)
    private_file("harnessweb.sqlite3")
    for file in FOLDER.glob("*.sqlite3*"):
        with suppress(FileNotFoundError):  # A journal can go at any moment.
            _close_to_others(file)


def private_file(name: str) -> Path:
    """Return a file that only this user can read. SQLite gives its journals the same mode."""
    if not (FOLDER / name).exists():
        (FOLDER / name).touch(mode=0o600)
    return FOLDER / name


def _close_to_others(path: Path) -> None:
    if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        path.chmod(mode & ~0o077)
