"""One checkout, and the commands run in it."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from importlib.resources import files as package_files
from pathlib import Path

from reviews import limits
from reviews.errors import Problem
from reviews.formats import lock_updates
from reviews.formats.paths import is_lock
from reviews.git.clone import Clone
from reviews.sandbox import host
from reviews.sandbox.base import NOMINAL, Access, Folders, Mount
from reviews.sandbox.network_bridge import NetworkBridge
from reviews.sandbox.process import Outcome, follow
from reviews.workspace import files
from reviews.workspace.checkout import Checkout
from reviews.workspace.recipe import COVERAGE, REPORT, Recipe
from reviews.workspace.secret_values import SecretValues

_START_SCRIPT = ("/bin/sh", "-c", (package_files("reviews.sandbox") / "start.sh").read_text(), "sh")
_INSTALLED = re.compile(r"(^|/)(\.?venv|[^/]+\.egg-info)/")
_MISTYPED_PLACEHOLDER = re.compile(
    r"(?<!\$)\{(?!(report|coverage)\})(?i: ?(reports?|coverage) ?)\}"
)


@dataclass(frozen=True)
class WorkspaceConfig:
    """Where one job makes its workspaces, and what it makes them from."""

    clone: Clone
    recipe: Recipe
    scratch: Path
    # The user's checkout, if it is on this machine.
    origin: Path | None = None
    data_folder: Path | None = None
    # Where the project's installation is kept, and the trusted commit whose set-up makes it.
    caches: Path | None = None
    target: str = ""
    # Called often while a command runs. It raises if the work has been stopped.
    checkpoint: Callable[[], None] = lambda: None

    def values_handed_in(self) -> tuple[object, ...]:
        """Return the copied files and the worker's variables, which the recipe only names."""
        copied = [(name, source.read_bytes()) for name, source in self.files_to_copy()]
        return copied, self.recipe.worker_variables()

    def files_to_copy(self) -> Iterator[tuple[str, Path]]:
        """Yield the name in the workspace and the source path of each file to copy in."""
        for item in self.recipe.copy_files:
            name, _, elsewhere = (part.strip() for part in item.partition("="))
            source = (self.origin or Path()) / Path(elsewhere or name).expanduser()
            if not source.is_absolute():
                raise Problem(f"With no local checkout, write “{name}” as {name}=/path/to/file.")
            if not source.is_file():
                raise Problem(f"{source} is one of the files to copy in, but it does not exist.")
            yield name, source


class Workspace:
    def __init__(self, config: WorkspaceConfig, commit: str, folder: Path) -> None:
        self.config = config
        self.folders = Folders(folder / "work", folder / "home", folder / "temp")
        self.checkout = Checkout(config.clone, commit, self.folders.work)

    @property
    def seen(self) -> Folders:
        """The workspace's folders, at the paths that commands see inside the sandbox."""
        return self.config.recipe.backend.seen(self.folders)

    def with_nominal_paths(self, text: str) -> str:
        """Replace this workspace's real paths in text by ones that all workspaces share."""
        for real, name in zip(astuple(self.folders), astuple(NOMINAL), strict=True):
            text = text.replace(str(real), str(name))
        return text

    def copy_files_in(self) -> None:
        for name, source in self.config.files_to_copy():
            files.write(self.folders.work, name, source.read_bytes())
            written = files.inside(self.folders.work, name).relative_to(self.folders.work)
            self.checkout.exclude([os.fsencode(written)])

    def set_up(self, listener: Callable[[str], None] = lambda text: None) -> Outcome:
        """Run the set-up command with the network on. Snapshots leave out what it creates."""
        if not self.config.recipe.setup:
            return Outcome(0, "", 0)
        with self.checkout.excluding_new_files(lambda path: False):
            return self.run(
                self.config.recipe.setup, network=True, service=False, listener=listener
            )

    def update_dependencies(self) -> Outcome:
        """Run set-up for a builder, updating the lock files where it would refuse to."""
        frozen = self.config.recipe.setup
        command = lock_updates.updating(frozen)
        with self.checkout.excluding_new_files(lambda path: command != frozen and is_lock(path)):
            return self.run(command, network=True, service=False)

    def update_dependencies_meanwhile(self, checkpoint: Callable[[], None]) -> Outcome:
        """Do the same in a second sandbox, while a builder's program runs in the first.

        A new file may then be the program's, so snapshots leave out only Python's installations.
        """
        second = copy(self)
        second.config = replace(self.config, checkpoint=checkpoint)
        second.folders = replace(self.folders, temp=self.folders.temp.with_name("second-temp"))
        command = lock_updates.updating(self.config.recipe.setup)
        with self.checkout.excluding_new_files(lambda path: not _INSTALLED.search(path)):
            return second.run(command, network=True, service=False)

    def run(
        self,
        command: str,
        *,
        by_agent: bool = False,
        network: bool = False,
        service: bool = True,
        seconds: float | None = None,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        listener: Callable[[str], None] = lambda text: None,
        bridge: NetworkBridge | None = None,
        shows_result: Callable[[str], bool] | None = None,
    ) -> Outcome:
        """Run a shell command in the sandbox.

        If a project's command names a program by its absolute path, that program is mounted. An
        agent's command (`by_agent`) cannot mount anything that way.
        """
        recipe, seen = self.config.recipe, self.seen
        network = network or recipe.network or not recipe.sandboxed
        settings = host.network_variables() if network else {}
        access = self._access("" if by_agent else command, network, settings)
        files.remove_tree(self.folders.temp)
        self.folders.temp.mkdir()
        if not by_agent and (typo := _MISTYPED_PLACEHOLDER.search(command)):
            raise Problem(f"The command has {typo[0]}. Write {REPORT} or {COVERAGE}.")
        # In an agent's command, replace a placeholder only if the project's test commands use it.
        # Otherwise it may be part of a format string.
        for name in (REPORT, COVERAGE):
            if not by_agent or name in recipe.test + recipe.e2e:
                command = command.replace(name, shlex.quote(str(seen.temp / name[1:-1])))
        service_args = [
            recipe.service if service else "",
            recipe.service_ready,
            str(limits.SERVICE_SECONDS),
        ]
        if bridge:
            (self.folders.temp / ".input").write_bytes(stdin.encode())
            command = bridge.wrap_command(command, seen.temp / ".input")
        args = [*_START_SCRIPT, command, *service_args, str(seen.temp)]
        variables = {**_basic_variables(seen), **recipe.environment(), **(env or {})}
        if by_agent:  # Otherwise Python's output comes after a traceback that followed it.
            variables.setdefault("PYTHONUNBUFFERED", "1")
        with (
            self.secrets.masking(listener) as masked_listener,
            recipe.backend.launch(args, variables, self.folders, access) as launch,
        ):
            outcome = follow(
                launch.args,
                cwd=launch.cwd,
                env=launch.env,
                shows_result=shows_result,
                stdin=bridge.channel if bridge else stdin,
                seconds=seconds or recipe.seconds,
                memory_mb=recipe.memory_mb,
                checkpoint=self.config.checkpoint,
                listener=masked_listener,
            )
        outcome = replace(outcome, output=self.masked(outcome.output))
        if not outcome.fault and not os.path.lexists(self.folders.temp / ".started"):
            cause = outcome.output.strip().rpartition("\n")[2].rstrip(".")
            return replace(outcome, exit_code=None, fault=f"could not start ({cause})")
        return outcome

    def written(self, placeholder: str) -> dict[Path, bytes]:
        """Return the files that the last command wrote at a placeholder, with any suffix."""
        temp = self.folders.temp
        return files.gather(temp, temp.glob(f"{placeholder[1:-1]}*"), limits.REPORT_BYTES)

    def _access(self, command: str, network: bool, settings: Mapping[str, str]) -> Access:
        recipe = self.config.recipe
        named = tuple(map(Mount.parse, recipe.mounts))
        if relative := [mount.path for mount in named if not mount.path.is_absolute()]:
            raise Problem(f"The project mounts “{relative[0]}”. Give the folder's full path.")
        if missing := [mount.path for mount in named if not mount.path.exists()]:
            raise Problem(f"The project mounts {missing[0]}, but there is no such folder.")
        needed = [*host.paths_in(settings), *host.program(command), *host.program(recipe.service)]
        hidden = tuple(
            filter(None, (self.config.data_folder, self.config.origin, self.config.scratch))
        )
        return Access(network, (*map(Mount, needed), *named), hidden, recipe.domains, settings)

    @cached_property
    def secrets(self) -> SecretValues:
        config = self.config
        return SecretValues.find(config.recipe, config.files_to_copy(), config.clone, config.target)

    def masked(self, text: str) -> str:
        """Replace the secret values that the project hands to the sandbox by their names."""
        return self.secrets.masked(text)


def _basic_variables(folders: Folders) -> dict[str, str]:
    return {
        "HOME": str(folders.home),
        "TMPDIR": str(folders.temp),
        "PATH": os.pathsep.join(map(str, (*host.search_path(), folders.home / ".local/bin"))),
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "NO_COLOR": "1",
        # Test runners wait for keys, or write missing snapshots, unless they think they are in CI.
        "CI": "true",
        # Update notices are printed last, where they would hide the cause of a failure.
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "npm_config_update_notifier": "false",
        **host.toolchain_variables(),
    }
