"""Where the templates and static files are, and which version of the static files this is."""

import hashlib
from importlib.resources import files
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds the templates and static files inside this package; a checkout, beside it.
FOLDER = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def static_version(*folders: Path) -> str:
    """Return a short hash of the files in these folders. It changes whenever any of them does."""
    digest = hashlib.sha256()
    for folder in folders:
        for file in sorted(each for each in folder.rglob("*") if each.is_file()):
            digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:10]


def static_folders() -> list[Path]:
    return [FOLDER / "static", Path(str(files("django_htmx")), "static")]
