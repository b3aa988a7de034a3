"""Tries out a back end or a program in it, since one that is installed may be unable to start."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reviews import limits
from reviews.sandbox import host
from reviews.sandbox.base import Access, Backend, Folders
from reviews.sandbox.process import Outcome, follow


class _HasStarted(Exception):
    """Ends a program that has shown its sign of life."""


def start_failure(backend: Backend) -> str:
    """Run a trivial command in the back end. Return the error, or "" if it ran."""
    with _empty_folders() as folders:
        args = ["/bin/sh", "-c", ": >ran"]
        outcome = _run(backend, args, {}, folders, Access(), limits.SANDBOX_START_SECONDS)
        if outcome.ok and (folders.work / "ran").exists():
            return ""
    return cause_of_failure(outcome)


def run_until(
    sign_of_life: str, backend: Backend, args: Sequence[str], access: Access, seconds: float
) -> Outcome | None:
    """Run a program until it prints the sign. Return None if it did, and otherwise how it ended."""
    output = ""

    def listen(text: str) -> None:
        nonlocal output
        output += text
        if sign_of_life in output:
            raise _HasStarted

    with _empty_folders() as folders:
        env = {
            "HOME": str(backend.seen(folders).home),
            "PATH": os.pathsep.join(map(str, host.search_path())),
        }
        by_shell = ["/bin/sh", "-c", shlex.join(["exec", *args])]
        try:
            return _run(backend, by_shell, env, folders, access, seconds, listen)
        except _HasStarted:
            return None


def cause_of_failure(outcome: Outcome) -> str:
    """Return, on one line, the last thing that a program said, or else how it ended."""
    return " ".join(outcome.ending.split()) or f"it {outcome.summary}"


@contextmanager
def _empty_folders() -> Iterator[Folders]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "empty").resolve()
        folder.mkdir()
        yield Folders(folder, folder, folder)


def _run(
    backend: Backend,
    args: Sequence[str],
    env: Mapping[str, str],
    folders: Folders,
    access: Access,
    seconds: float,
    listener: Callable[[str], None] = lambda text: None,
) -> Outcome:
    with backend.launch(args, env, folders, access) as launch:
        return follow(
            launch.args, cwd=launch.cwd, env=launch.env, stdin="", seconds=seconds,
            checkpoint=lambda: None, listener=listener,
        )  # fmt: skip
