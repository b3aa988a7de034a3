"""Tries out a back end, since one that is installed may still be unable to start."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reviews import limits
from reviews.sandbox.base import Access, Backend, Folders
from reviews.sandbox.process import follow


def start_failure(backend: Backend) -> str:
    """Run a trivial command in the back end. Return the error, or "" if it ran."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "empty").resolve()
        folder.mkdir()
        folders = Folders(folder, folder, folder)
        with backend.launch(["/bin/sh", "-c", ": >ran"], {}, folders, Access()) as launch:
            outcome = follow(
                launch.args, cwd=launch.cwd, env=launch.env, stdin="",
                seconds=limits.SANDBOX_START_SECONDS,
                checkpoint=lambda: None, listener=lambda text: None,
            )  # fmt: skip
        if outcome.ok and (folder / "ran").exists():
            return ""
    return " ".join(outcome.ending.split()) or f"it {outcome.summary}"
