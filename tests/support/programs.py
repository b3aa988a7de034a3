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
from reviews.workspace import chromium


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
    if name == "chromium":
        return chromium.search(chromium.usual_sandbox()).unavailable_reason
    return "" if _find(name) else f"{name} is not installed"


def _find(name):
    if name == "chromium":
        return str(chromium.search(chromium.usual_sandbox()).program)
    # `make programs` puts Gitea in .venv/bin, and Debian keeps PostgreSQL's programs off PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*os.get_exec_path(), Path(sys.prefix, "bin"), *postgres]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


if __name__ == "__main__":
    sys.exit("\n".join(filter(None, map(unavailable_reason, sys.argv[1:]))) or 0)
