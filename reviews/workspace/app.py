"""A commit's app, running in the sandbox."""

import socket
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPException, HTTPResponse
from threading import Event

from reviews import limits
from reviews.errors import Interrupted, Problem
from reviews.sandbox.network_bridge import NetworkBridge, free_port
from reviews.sandbox.process import Outcome
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.opening import open_workspace, setup_fault
from reviews.workspace.secret_values import SecretValues
from reviews.workspace.workspace import Workspace

_MAX_LIFETIME_SECONDS = 24 * 60 * 60


class NotStarted(Problem):
    """The app could not be set up or started."""

    def __init__(self, message: str, log: str) -> None:
        super().__init__(f"{message}\n{log[-800:]}".strip())
        self.reason, self.log = message, log


@dataclass(frozen=True)
class Reply:
    status: int
    headers: str
    body: bytes


@dataclass
class Server:
    """An HTTP server running in the sandbox. It can be reached only through its bridge."""

    bridge: NetworkBridge
    port: int
    _outcome: Future[Outcome]
    _output: list[str] = field(default_factory=list)
    secrets: SecretValues = field(default_factory=SecretValues)

    @property
    def has_ended(self) -> bool:
        return self._outcome.done()

    @property
    def log(self) -> str:
        return "".join(self._output)

    def connect(self) -> socket.socket:
        if self.has_ended:
            raise ConnectionRefusedError("The app has ended.")
        return self.bridge.connect(self.port)

    def ask(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        read_body: bool = True,
    ) -> Reply:
        """Send the server one HTTP request, and return the reply with secret values masked."""
        with closing(HTTPConnection("localhost", self.port)) as connection:
            connection.sock = self.connect()
            connection.sock.settimeout(limits.BROWSER_SECONDS)
            connection.request(method, path, body or None, dict(headers or {}))
            with connection.getresponse() as reply:
                content = self.secrets.masked_bytes(_read_body(reply)) if read_body else b""
                return Reply(reply.status, self.secrets.masked(str(reply.headers)), content)


def _read_body(reply: HTTPResponse) -> bytes:
    """Read the body up to a limit on size and time, since an event stream never ends."""
    body, deadline = b"", time.monotonic() + limits.BROWSER_SECONDS
    with suppress(TimeoutError):
        while len(body) < limits.OUTPUT_KEPT_BYTES and time.monotonic() < deadline:
            if not (part := reply.read1()):
                break
            body += part
    return body


@contextmanager
def serving(
    workspace: Workspace,
    command: str,
    port: int,
    open_ports: Callable[[NetworkBridge], None] = lambda bridge: None,
) -> Iterator[Server]:
    """Run a server command in the background, and yield the server once it answers."""
    config, closed, output = workspace.config, Event(), list[str]()

    def checkpoint() -> None:
        if closed.is_set():
            raise Interrupted

    def wait_until(condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            config.checkpoint()
            if outcome.done():
                raise NotStarted(f"The start command {outcome.result().summary}.", server.log)
            if time.monotonic() > deadline:
                raise NotStarted(f"Nothing answered on $PORT within {seconds:g} s.", server.log)
            time.sleep(0.05)

    workspace.config = replace(config, checkpoint=checkpoint)
    with NetworkBridge() as bridge, ThreadPoolExecutor(1) as thread, ExitStack() as cleanup:
        cleanup.callback(closed.set)
        outcome = thread.submit(
            workspace.run, command, seconds=_MAX_LIFETIME_SECONDS, env={"PORT": str(port)},
            listener=output.append, bridge=bridge,
        )  # fmt: skip
        server = Server(bridge, port, outcome, output, workspace.secrets)
        wait_until(lambda: bridge.is_ready, limits.SERVICE_SECONDS + 5)
        open_ports(bridge)
        bridge.start_command()
        wait_until(lambda: _is_answering(server), limits.APP_START_SECONDS)
        yield server


def _is_answering(server: Server) -> bool:
    with suppress(OSError, HTTPException):
        return bool(server.ask("GET", "/", read_body=False))
    return False


@contextmanager
def running(config: WorkspaceConfig, commit: str) -> Iterator[Server]:
    """Check out a commit, set it up, and run its app with the project's start command."""
    with open_workspace(config, commit) as workspace:
        if not (setup := workspace.set_up()).ok:
            raise not_set_up(setup)
        with running_in(workspace) as app:
            yield app


def running_in(workspace: Workspace) -> AbstractContextManager[Server]:
    recipe = workspace.config.recipe
    return serving(workspace, recipe.start, recipe.port or free_port())


def not_set_up(outcome: Outcome) -> NotStarted:
    return NotStarted(setup_fault(outcome).partition("\n")[0], outcome.output)
