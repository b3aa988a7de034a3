"""Runs git with hooks, filters and anything else that a repository could trigger switched off."""

import os
import shlex
import signal
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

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
_CALL_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG_COUNT",
)  # fmt: skip


class GitError(Problem):
    pass


class TargetMoved(Problem):
    """Someone else moved the target branch while a merge was being made."""


class MissingContent(Problem):
    """A change points at a submodule's commit or an LFS file that nobody could fetch."""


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

    @property
    def settings(self) -> dict[str, str]:
        """The last value of each key in the output of `git config -z`."""
        pairs = (os.fsdecode(record).partition("\n") for record in self.records)
        return {key: value if has_value else "true" for key, has_value, value in pairs}


def decode(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def decode_path(name: bytes) -> str:
    """Decode a file name, escaping bytes that are not UTF-8.

    A name that literally contains such an escape is escaped too, so that two names never collide.
    """
    return decode(name.replace(b"\\x", b"\\x5cx"))


def config_variables(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the variables that add settings to a call of git. No command line then shows them."""
    variables, count = dict[str, str](), int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    for key, value in settings:
        variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return variables | {"GIT_CONFIG_COUNT": str(count)}


def as_the_user(command: str) -> str:
    """Return a shell command that runs with the user's own git settings, and none of a call's."""
    ours = [*NO_USER_CONFIG, *_CALL_VARIABLES]
    theirs = (f"{name}={os.environ[name]}" for name in NO_USER_CONFIG if name in os.environ)
    return (
        f"unset {' '.join(ours)}; export {shlex.join(['GIT_NO_LAZY_FETCH=0', *theirs])}; {command}"
    )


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
            # Some messages are recognised by their words.
            "LANGUAGE": "en",
            **({} if as_user else NO_USER_CONFIG),
            **(env or {}),
        },
        istream=subprocess.PIPE,
        as_process=True,
        **_own_process_group(),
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


@cache
def _own_process_group() -> dict[str, Any]:
    """Return the arguments that start git in a group of its own, and without a terminal.

    Without one, ssh fails at once instead of waiting for a passphrase. A new session is made only
    to be rid of a terminal, since on Linux it may also shed a worker's low priority.
    """
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return {"process_group": 0}
    return {"start_new_session": True}


def settings(folder: Path, pattern: str) -> dict[str, str]:
    """Return the user's git settings in a folder whose keys match a regular expression."""
    return run(folder, "config", "-z", "--get-regexp", pattern, as_user=True, check=False).settings
