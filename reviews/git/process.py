"""Runs git with hooks, filters and anything else that a repository could trigger switched off."""

import os
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from git import Git

from reviews import limits
from reviews.errors import Problem
from reviews.secrecy import without_credentials

_SAFE_CONFIG = {
    "core.hooksPath": os.devnull,
    # Git treats a larger file as binary, and spends no time comparing it.
    "core.bigFileThreshold": str(limits.DIFF_FILE_BYTES),
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
# Hides the user's configuration, since a candidate's .gitattributes could run any filter in it.
NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    # Git looks here for the user's ignore and attributes files, even with no configuration.
    "XDG_CONFIG_HOME": os.devnull,
}


class GitError(Problem):
    pass


@dataclass(frozen=True)
class Output:
    status: int
    data: bytes
    error: str

    @property
    def text(self) -> str:
        return decode(self.data).rstrip("\n")

    @property
    def records(self) -> list[bytes]:
        """The NUL-terminated records in the output of a command that was given -z."""
        return self.data.split(b"\0")[:-1]


def decode(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def decode_path(name: bytes) -> str:
    """Decode a file name, escaping bytes that are not UTF-8.

    A name that literally contains such an escape is escaped too, so that two names never collide.
    """
    return decode(name.replace(b"\\x", b"\\x5cx"))


def run(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    as_user: bool = False,
    check: bool = True,
) -> Output:
    """Run git in a folder. `as_user` brings in the user's configuration and credentials."""
    options = [part for key, value in _SAFE_CONFIG.items() for part in ("-c", f"{key}={value}")]
    handle = Git().execute(
        ["git", "-C", str(folder), *options, *args],
        env={
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            **({} if as_user else NO_USER_CONFIG),
            **(env or {}),
        },
        istream=subprocess.PIPE,
        as_process=True,
        # Without a terminal, ssh fails at once instead of waiting for a passphrase.
        start_new_session=True,
    )
    process = handle.proc
    assert process is not None
    try:
        data, error = process.communicate(stdin, timeout=limits.GIT_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        raise GitError(f"git {args[0]} did not finish in {limits.GIT_SECONDS} s.") from None
    output = Output(process.returncode, data, without_credentials(decode(error)).strip())
    if check and output.status:
        raise GitError(f"git {args[0]} failed: {output.error}")
    return output
