"""Keeps the web server and the workers running, and ends them together."""

import errno
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

from reviews.errors import Problem

logger = logging.getLogger(__name__)

_SUPERVISED = "HARNESSWEB_SUPERVISED"
_SECONDS_TO_END = 8
# Stop restarting a child that dies this many times in a row, each within this many seconds.
_EARLY_DEATHS, _EARLY_SECONDS = 3, 5


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Problem(f"Port {port} is already in use. Choose another with --port.") from None
        raise Problem(f"Cannot listen on {host}, port {port}: {error}") from None


class Child:
    """One of our modules, run in a process of its own."""

    def __init__(self, name: str, *arguments: str, keep: Sequence[int] = ()) -> None:
        self.name, self._arguments, self._keep = name, arguments, keep
        self._early_deaths = 0
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            # -P keeps the working folder, which may be a candidate's, off the import path.
            [sys.executable, "-P", "-m", *self._arguments],
            env={**os.environ, _SUPERVISED: "1"},
            stdin=subprocess.PIPE,
            pass_fds=self._keep,
            # In its own session the child misses Ctrl-C, so the supervisor can end it cleanly.
            start_new_session=True,
        )

    def revive(self) -> None:
        """Start the process again if it has died."""
        if self.process.poll() is None:
            return
        early = time.monotonic() - self._started < _EARLY_SECONDS
        self._early_deaths = self._early_deaths + 1 if early else 0
        if self._early_deaths >= _EARLY_DEATHS:
            raise Problem(f"The {self.name} keeps exiting. See its messages above.")
        logger.warning("The %s ended with %s; starting it again", self.name, self.process.poll())
        self.kill()
        self._start()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def end(children: Sequence[Child]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_END
    for child in children:
        child.process.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(deadline - time.monotonic(), 0))
        child.kill()


def is_supervised() -> bool:
    return _SUPERVISED in os.environ


def end_with_supervisor() -> None:
    """Have this child exit when its supervisor dies, which closes its standard input."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_SECONDS_TO_END)
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(_SUPERVISED, ""):
        Thread(target=watch, daemon=True).start()
