"""What a sandbox back end is given, and what it gives back."""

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


# What the folders are called wherever it must not matter which workspace or back end it was.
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
    # Kept out of sight even where they lie inside something that is mounted.
    hidden: tuple[Path, ...] = ()
    # All that the network reaches, if any are listed.
    domains: tuple[str, ...] = ()
    # The machine's proxy, certificate and index variables.
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Launch:
    """The process to start, outside the sandbox."""

    args: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]


class Backend(Protocol):
    def unavailable_reason(self) -> str:
        """Why it does not work on this machine, or nothing if it does."""

    def seen(self, folders: Folders) -> Folders:
        """The folders as a command sees them."""

    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> AbstractContextManager[Launch]:
        """How to run `args` in the work folder. Only the three standard streams get through."""


class NoSandbox:
    """An admin's choice: commands get a clean environment, but reach all that the worker can."""

    def unavailable_reason(self) -> str:
        return ""

    def seen(self, folders: Folders) -> Folders:
        return folders

    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> AbstractContextManager[Launch]:
        return nullcontext(Launch(tuple(args), folders.work, {**access.settings, **env}))
