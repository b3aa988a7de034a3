"""What a sandbox back end is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Folders:
    """The only folders that a command may write to."""

    work: Path
    home: Path
    # Empty at the start of each command.
    temp: Path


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


@dataclass(frozen=True)
class Launch:
    # Goes in front of the command's own arguments.
    prefix: tuple[str, ...]
    # The folders as the command sees them.
    folders: Folders
    env: Mapping[str, str]


class Backend(Protocol):
    def obstacle(self) -> str:
        """Why it does not work on this machine, or nothing if it does."""

    def launch(self, folders: Folders, access: Access) -> Launch: ...


class NoSandbox:
    """An admin's choice: commands get a clean environment, but reach all that the worker can."""

    def obstacle(self) -> str:
        return ""

    def launch(self, folders: Folders, access: Access) -> Launch:
        return Launch((), folders, {})
