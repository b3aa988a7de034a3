"""The interface of a sandbox back end."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Folders:
    """The only folders that a command may write to."""

    work: Path
    home: Path
    # Empty at the start of each command.
    temp: Path


# The folders' paths inside bubblewrap. Output is also rewritten to use them wherever it must be the
# same for every workspace and back end.
NOMINAL = Folders(work=Path("/workspace"), home=Path("/sandbox/home"), temp=Path("/tmp"))


@dataclass(frozen=True)
class Mount:
    path: Path
    writable: bool = False

    @classmethod
    def parse(cls, text: str) -> "Mount":
        path = text.removesuffix(":rw").removesuffix(":ro")
        return cls(Path(path).expanduser(), text.endswith(":rw"))


@dataclass(frozen=True)
class Access:
    """What a command may reach beyond its folders and the machine's toolchains."""

    network: bool = False
    mounts: tuple[Mount, ...] = ()
    # These stay hidden even if they lie inside a mounted folder.
    hidden: tuple[Path, ...] = ()
    # If any are listed, the network reaches only these domains.
    domains: tuple[str, ...] = ()
    # The machine's proxy, certificate and index variables.
    settings: Mapping[str, str] = field(default_factory=dict)
    # Files in the work folder whose content the command does not get.
    withheld: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Launch:
    """The process that the worker starts in order to run a command in the sandbox."""

    args: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]


class Backend(Protocol):
    def unavailable_reason(self) -> str:
        """Return why the back end does not work on this machine, or "" if it does."""

    def seen(self, folders: Folders) -> Folders:
        """Return the paths at which a command sees the folders."""

    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> AbstractContextManager[Launch]:
        """Prepare to run `args` in the work folder. Only the standard streams are passed in."""


class NoSandbox:
    """Runs commands with a clean environment but the worker's rights, if an admin chooses."""

    def unavailable_reason(self) -> str:
        return ""

    def seen(self, folders: Folders) -> Folders:
        return folders

    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> AbstractContextManager[Launch]:
        return nullcontext(Launch(tuple(args), folders.work, {**access.settings, **env}))
