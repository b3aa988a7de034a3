"""Reads runner and CI configuration, which can stop a test without touching its code."""

from reviews.checks.integrity.runners import builds, ci, javascript, python, tasks
from reviews.checks.integrity.runners.settings import Reader
from reviews.formats import paths

_READERS = [
    (paths.matcher(names.split()), reader)
    for module in (python, javascript, builds, ci, tasks)
    for names, reader in module.READERS
]


def readers_of(path: str) -> list[Reader]:
    """Return the readers that can find settings in the file at this path."""
    return [reader for applies_to, reader in _READERS if applies_to(path)]
