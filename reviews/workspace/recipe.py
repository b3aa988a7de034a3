"""How a project's code is run. It comes from the project, never from a candidate."""

import os
from dataclasses import dataclass, field

from reviews import limits
from reviews.errors import Problem
from reviews.sandbox.backends import BACKENDS, Sandbox, choose
from reviews.sandbox.base import Backend, Mount, NoSandbox
from reviews.values import IN_KEY_IF_SET, Kind, Line

# Placeholders in a command. Each is replaced by a path for the command to write to.
REPORT, COVERAGE = "{report}", "{coverage}"
# Begins a variable or a file to copy in that set-up gets too.
FOR_SETUP = "setup:"


@dataclass(frozen=True)
class Recipe:
    setup: str = ""
    test: str = ""
    e2e: str = ""
    # Serves the app until it is stopped. $PORT holds `port`, or a free port if that is None.
    start: str = ""
    port: int | None = None
    service: str = ""
    service_ready: str = ""
    # NAME=value, or NAME alone to take the worker's value.
    variables: tuple[str, ...] = ()
    # A path in the user's checkout, or PATH=SOURCE for a file kept elsewhere.
    copy_files: tuple[str, ...] = ()
    # PATH, or PATH:rw.
    mounts: tuple[str, ...] = ()
    network: bool = False
    # If any are listed, the network reaches only these domains whenever it is on.
    domains: tuple[str, ...] = ()
    sandboxed: bool = True
    sandbox: Sandbox = Sandbox.AUTO
    seconds: int = limits.COMMAND_SECONDS
    memory_mb: int = limits.COMMAND_MEMORY_MB
    # The folder of a monorepo in which the commands run. It is empty for the top.
    folder: str = field(default="", metadata={IN_KEY_IF_SET: True})

    @property
    def chosen_sandbox(self) -> Sandbox | None:
        """The sandbox that will be used, with "auto" resolved. None if there is no sandbox."""
        return choose(self.sandbox, self.domains) if self.sandboxed else None

    @property
    def backend(self) -> Backend:
        return BACKENDS[self.chosen_sandbox] if self.chosen_sandbox else NoSandbox()

    @property
    def has_movable_workspaces(self) -> bool:
        """Whether commands see every workspace at the same path, so that a copy of one works."""
        return self.chosen_sandbox is Sandbox.BUBBLEWRAP

    @property
    def keeps_commands_apart(self) -> bool:
        """Whether two commands can run at once without sharing a port, a server or a folder."""
        shares_a_folder = any(Mount.parse(mount).writable for mount in self.mounts)
        return self.has_movable_workspaces and not (self.network or shares_a_folder)

    def command_for(self, line: Line) -> str:
        commands = {Kind.TEST: self.test, Kind.E2E: self.e2e, Kind.COMMAND: line.command}
        return commands.get(line.kind, "")

    def environment(self) -> dict[str, str]:
        items = (item.removeprefix(FOR_SETUP) for item in self.variables)
        return dict(item.split("=", 1) for item in items if "=" in item) | self.worker_variables()

    @property
    def commands(self) -> tuple[str, ...]:
        return self.setup, self.test, self.e2e, self.start, self.service, self.service_ready

    @property
    def variables_for_setup(self) -> set[str]:
        return _marked_for_setup(self.variables)

    @property
    def files_for_setup(self) -> set[str]:
        return _marked_for_setup(self.copy_files)

    def worker_variables(self) -> dict[str, str]:
        """Return the variables whose values come from the worker's own environment."""
        names = [item.removeprefix(FOR_SETUP) for item in self.variables if "=" not in item]
        if missing := [name for name in names if name not in os.environ]:
            raise Problem(
                f"The project needs {missing[0]}, which is not set where the worker runs."
            )
        return {name: os.environ[name] for name in names}


def _marked_for_setup(items: tuple[str, ...]) -> set[str]:
    marked = (item.removeprefix(FOR_SETUP) for item in items if item.startswith(FOR_SETUP))
    return {item.partition("=")[0].strip() for item in marked}
