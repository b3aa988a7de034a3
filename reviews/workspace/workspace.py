"""One checkout, and the commands run in it."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from importlib.resources import files as package_files
from pathlib import Path

from reviews import limits
from reviews.errors import Problem
from reviews.formats import lock_updates
from reviews.formats.paths import is_lock
from reviews.sandbox import host
from reviews.sandbox.backends import Sandbox
from reviews.sandbox.base import NOMINAL, Access, Folders, Mount
from reviews.sandbox.egress import Egress
from reviews.sandbox.network_bridge import NetworkBridge
from reviews.sandbox.process import Outcome, follow
from reviews.sandbox.usage import Caps
from reviews.text import listed
from reviews.workspace import files
from reviews.workspace.checkout import Checkout
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import COVERAGE, FOR_SETUP, REPORT
from reviews.workspace.secret_values import SecretValues
from reviews.workspace.source import Source

_START_SCRIPT = ("/bin/sh", "-c", (package_files("reviews.sandbox") / "start.sh").read_text(), "sh")
_INSTALLED = re.compile(r"(^|/)(\.?venv|[^/]+\.egg-info)/")
_MISTYPED_PLACEHOLDER = re.compile(
    r"(?<!\$)\{(?!(report|coverage)\})(?i: ?(reports?|coverage) ?)\}"
)


@dataclass(frozen=True)
class _Start:
    """All that one command is started with."""

    command: str
    access: Access
    variables: Mapping[str, str]
    # The service that runs beside it, and the command that says when that is ready.
    service: tuple[str, str] = ("", "")
    seconds: float | None = None
    stdin: str = ""
    listener: Callable[[str], None] = lambda text: None
    bridge: NetworkBridge | None = None
    shows_result: Callable[[str], bool] | None = None
    # Called often while it runs.
    poll: Callable[[], None] = lambda: None


class Workspace:
    def __init__(self, config: WorkspaceConfig, commit: str, folder: Path) -> None:
        self.config = config
        self.folders = Folders(folder / "work", folder / "home", folder / "temp")
        self.checkout = Checkout(
            Source(config.clone, config.origin, config.target), commit, self.folders.work
        )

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
        """Run the set-up command. Snapshots leave out what it creates."""
        if not self.config.recipe.setup:
            return Outcome(0, "", 0)
        with self.checkout.excluding_new_files(lambda path: False):
            return self.run_as_setup(self.config.recipe.setup, listener)

    def update_dependencies(self) -> Outcome:
        """Run set-up for a builder, updating the lock files where it would refuse to."""
        frozen = self.config.recipe.setup
        command = lock_updates.updating(frozen)
        with self.checkout.excluding_new_files(lambda path: command != frozen and is_lock(path)):
            return self.run_as_setup(command)

    def update_dependencies_meanwhile(self, checkpoint: Callable[[], None]) -> Outcome:
        """Do the same in a second sandbox, while a builder's program runs in the first.

        A new file may then be the program's, so snapshots leave out only Python's installations.
        """
        second = copy(self)
        second.config = replace(self.config, checkpoint=checkpoint)
        second.folders = replace(self.folders, temp=self.folders.temp.with_name("second-temp"))
        with self.checkout.excluding_new_files(lambda path: not _INSTALLED.search(path)):
            return second.run_as_setup(lock_updates.updating(self.config.recipe.setup))

    def run_as_setup(
        self, command: str, listener: Callable[[str], None] = lambda text: None
    ) -> Outcome:
        """Run a command with the internet, and without the secrets that are not marked for it."""
        recipe, work = self.config.recipe, self.folders.work
        copied = {name for name, _ in self.config.files_to_copy()} - recipe.files_for_setup
        secret = self.secrets.variables - recipe.variables_for_setup
        paths = (files.inside(work, name) for name in sorted(copied))
        access = replace(
            self._access(command, network=True),
            withheld=tuple(path.relative_to(work) for path in paths if path.is_file()),
        )
        variables = {k: value for k, value in recipe.environment().items() if k not in secret}
        outcome = self._follow_with_internet(
            _Start(self._in_folder(command), access, variables, listener=listener)
        )
        # Only a sandbox can keep a file from a command.
        withheld = sorted(secret | copied if recipe.sandboxed else secret)
        if outcome.ok or not withheld:
            return outcome
        hint = (
            f"harnessweb: set-up was not given {listed(withheld)}. "
            f"If it needs one, write it as {FOR_SETUP}{withheld[0]} in the settings."
        )
        return replace(outcome, output=f"{outcome.output.rstrip()}\n{hint}\n")

    def _follow_with_internet(self, start: _Start) -> Outcome:
        recipe = self.config.recipe
        if recipe.network or recipe.chosen_sandbox is not Sandbox.BUBBLEWRAP:
            return self._follow(start)
        with Egress(start.access.settings) as egress:
            access = replace(start.access, network=False, settings=egress.variables)
            return self._follow(
                replace(start, access=access, bridge=egress.bridge, poll=egress.poll)
            )

    def run(
        self,
        command: str,
        *,
        by_agent: bool = False,
        at_top: bool = False,
        seconds: float | None = None,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        listener: Callable[[str], None] = lambda text: None,
        bridge: NetworkBridge | None = None,
        shows_result: Callable[[str], bool] | None = None,
    ) -> Outcome:
        """Run a shell command in the sandbox, beside the project's service.

        It runs in the project's folder, unless it is an agent's or `at_top`. If a project's command
        names a program by its absolute path, that program is mounted. An agent's cannot do that.
        """
        recipe = self.config.recipe
        access = self._access("" if by_agent else command, recipe.network or not recipe.sandboxed)
        if not by_agent and (typo := _MISTYPED_PLACEHOLDER.search(command)):
            raise Problem(f"The command has {typo[0]}. Write {REPORT} or {COVERAGE}.")
        # In an agent's command, replace a placeholder only if the project's test commands use it.
        # Otherwise it may be part of a format string.
        for name in (REPORT, COVERAGE):
            if not by_agent or name in recipe.test + recipe.e2e:
                command = command.replace(name, shlex.quote(str(self.seen.temp / name[1:-1])))
        # Otherwise an agent would see Python's output after a traceback that followed it.
        variables = {"PYTHONUNBUFFERED": "1"} if by_agent else {}
        variables |= {**recipe.environment(), **(env or {})}
        command = command if by_agent or at_top else self._in_folder(command)
        service = (self._in_folder(recipe.service), self._in_folder(recipe.service_ready))
        return self._follow(
            _Start(
                command, access, variables, service, seconds=seconds, stdin=stdin,
                listener=listener, bridge=bridge, shows_result=shows_result,
            )
        )  # fmt: skip

    def _in_folder(self, command: str) -> str:
        folder = self.config.recipe.folder
        return (
            f"cd {shlex.quote(f'./{folder}')} || exit\n{command}" if folder and command else command
        )

    def _follow(self, start: _Start) -> Outcome:
        recipe, seen, command = self.config.recipe, self.seen, start.command
        files.remove_tree(self.folders.temp)
        self.folders.temp.mkdir()
        if start.bridge:
            (self.folders.temp / ".input").write_bytes(start.stdin.encode())
            command = start.bridge.wrap_command(command, seen.temp / ".input")
        # Only in a namespace of its own does the kernel count a command's threads by themselves.
        threads = (
            str(limits.COMMAND_THREADS) if recipe.sandboxed and sys.platform == "linux" else ""
        )
        waiting = str(limits.SERVICE_SECONDS)
        args = [*_START_SCRIPT, command, *start.service, waiting, str(seen.temp), threads]
        variables = {**_basic_variables(seen), **start.variables}

        def checkpoint() -> None:
            start.poll()
            self.config.checkpoint()

        with (
            self.secrets.masking(start.listener) as masked_listener,
            recipe.backend.launch(args, variables, self.folders, start.access) as launch,
        ):
            outcome = follow(
                launch.args,
                cwd=launch.cwd,
                env=launch.env,
                shows_result=start.shows_result,
                stdin=start.bridge.channel if start.bridge else start.stdin,
                seconds=start.seconds or recipe.seconds,
                caps=Caps(recipe.memory_mb, astuple(self.folders)),
                checkpoint=checkpoint,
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

    def _access(self, command: str, network: bool) -> Access:
        recipe, settings = self.config.recipe, host.network_variables() if network else {}
        named = tuple(map(Mount.parse, recipe.mounts))
        if relative := [mount.path for mount in named if not mount.path.is_absolute()]:
            raise Problem(f"The project mounts “{relative[0]}”. Give the folder's full path.")
        if missing := [mount.path for mount in named if not os.access(mount.path, os.F_OK)]:
            raise Problem(f"The project mounts {missing[0]}, but there is no such folder to read.")
        needed = [*host.paths_in(settings), *host.program(command), *host.program(recipe.service)]
        hidden = tuple(
            filter(None, (self.config.data_folder, self.config.checkout, self.config.scratch))
        )
        return Access(network, (*map(Mount, needed), *named), hidden, recipe.domains, settings)

    @cached_property
    def secrets(self) -> SecretValues:
        return self.config.secrets()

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
