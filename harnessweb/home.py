"""The data folder: the database, the queue, the secret key and the caches."""

import os
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from reviews.errors import Problem

FOLDER = Path(os.environ.get("HARNESSWEB_HOME") or user_data_path("harnessweb")).expanduser()
FOLDER = FOLDER.resolve()


def make() -> Path:
    try:
        FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Problem(
            f"The data folder {FOLDER} cannot be made: {error.strerror}. "
            "Set HARNESSWEB_HOME to another."
        ) from None
    return FOLDER


@cache
def secret_key() -> str:
    file = make() / "secret-key"
    with FileLock(FOLDER / "secret-key.lock"):
        file.touch(mode=0o600)
        if not file.read_text():
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()
