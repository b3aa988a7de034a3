"""Finds the outside programs that some tests need, and that not every machine can install.

A test whose program is missing is skipped, with a reason that names the program. Under CI it fails
instead, so that CI never passes with tests left out.

`python -m tests.support.programs NAME ...` prints the reasons, and exits with 1 if there are any.
"""

import os
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest

from reviews.sandbox.backends import BACKENDS, Sandbox
from reviews.workspace.browser import find_chromium


def require(name):
    """Skip the current test, or fail it under CI, unless the program can be used."""
    if not (reason := unavailable_reason(name)):
        return
    if os.environ.get("CI"):
        pytest.fail(f"{reason}. Under CI, a missing program is a failure.", pytrace=False)
    pytest.skip(reason)


def locate(name):
    """Return the path of a program that the current test requires."""
    require(name)
    return _find(name)


@cache
def unavailable_reason(name):
    """Return why the program cannot be used on this machine, or "" if it can."""
    if name == "srt":
        # It is tried out, since npm installs it even where Node.js is too old to run it.
        return BACKENDS[Sandbox.SRT].unavailable_reason()
    if not (path := _find(name)):
        return f"{name} is not installed"
    if name == "chromium" and _is_snap(Path(path)):
        return f"chromium is not installed ({path} only starts a snap, which the tests cannot use)"
    return ""


def _find(name):
    if name == "chromium":
        return find_chromium()
    # `make programs` puts Gitea in .venv/bin, and Debian keeps PostgreSQL's programs off PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*os.get_exec_path(), Path(sys.prefix, "bin"), *postgres]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def _is_snap(program):
    """Return whether this is a snap's launcher, or Ubuntu's script that calls one.

    Containers have the script without the snap, and a snap cannot start inside our sandbox.
    """
    with program.open("rb") as file:
        start = file.read(4096)
    return program.resolve().name == "snap" or (start.startswith(b"#!") and b"/snap/bin/" in start)


if __name__ == "__main__":
    sys.exit("\n".join(filter(None, map(unavailable_reason, sys.argv[1:]))) or 0)
