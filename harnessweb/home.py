"""The data folder: the caches and, unless they are on servers, the database and the queue."""

import os
from pathlib import Path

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
            "Set HARNESSWEB_HOME to another folder."
        ) from None
    return FOLDER
