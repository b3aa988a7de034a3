"""Finds a Chromium that works, by starting each one on this machine in the sandbox.

A name proves nothing: Ubuntu's chromium-browser only calls a snap, which cannot start there.
A search takes up to seconds, so it is for workers and commands, and never for a web request.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import glob
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from reviews import limits
from reviews.sandbox import host, probe
from reviews.sandbox.backends import BACKENDS, Sandbox, choose
from reviews.sandbox.base import Access, Mount, NoSandbox
from reviews.sandbox.permissions import real_path

# A headless shell is preferred: it is the same engine without a window, and starts faster.
_SHELL_NAMES = ("chromium-headless-shell", "chrome-headless-shell")
_BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# Playwright's names for its downloads depend on its version and on the machine.
_DOWNLOADED_SHELLS = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
)
_DOWNLOADED_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")
_FLAGS = """
    --headless --no-sandbox --no-first-run --disable-gpu --disable-dev-shm-usage --disable-quic
    --disable-background-networking --disable-component-update --disable-sync --no-proxy-server
"""
_SIGN_OF_LIFE = "DevTools listening on "
# A browser that was too slow may only have met a busy machine, so it gets another try after this.
_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Attempt:
    program: Path
    # Why the program did not start, or empty if it did.
    failure: str
    was_too_slow: bool = False
    ended_at: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        return f"{self.program} " + (f"cannot start ({self.failure})" if self.failure else "works")


@dataclass(frozen=True)
class Search:
    """The programs that were tried, in order. Only the last one can have worked."""

    attempts: tuple[Attempt, ...]

    @property
    def program(self) -> Path | None:
        return next((attempt.program for attempt in self.attempts if not attempt.failure), None)

    @property
    def unavailable_reason(self) -> str:
        return "" if self.program else str(self)

    def __str__(self) -> str:
        return "; ".join(map(str, self.attempts)) or "Chromium is not installed"


_attempts: dict[tuple[Path, Sandbox | None], Attempt] = {}
_searching = Lock()


def search(sandbox: Sandbox | None) -> Search:
    """Try the candidates in a sandbox, or in none, until one starts. Each result is remembered."""
    with _searching:
        found = _search(sandbox)
        if found.program:
            return found
        for attempt in found.attempts:
            if attempt.was_too_slow and time.monotonic() - attempt.ended_at > _RETRY_SECONDS:
                del _attempts[attempt.program, sandbox]
        return _search(sandbox)


def _search(sandbox: Sandbox | None) -> Search:
    tried = []
    for program in candidates():
        if (program, sandbox) not in _attempts:
            _attempts[program, sandbox] = _try(program, sandbox)
        tried.append(_attempts[program, sandbox])
        if not tried[-1].failure:
            break
    return Search(tuple(tried))


def usual_sandbox() -> Sandbox | None:
    """Return the sandbox to search in when there is no project to say which.

    It is None where only a project with no sandbox can have a browser, which includes macOS.
    """
    is_usable = sys.platform != "darwin" and not BACKENDS[choose()].unavailable_reason()
    return choose() if is_usable else None


def candidates() -> list[Path]:
    """Return the programs that may be a Chromium, with the best first and each only once."""
    found = (
        *_on_path(_SHELL_NAMES),
        *_downloaded(_DOWNLOADED_SHELLS),
        *_on_path(_BROWSER_NAMES),
        *_downloaded(_DOWNLOADED_BROWSERS),
    )
    by_real_path: dict[Path, Path] = {}
    for program in found:
        if os.access(program, os.X_OK) and program.is_file():
            by_real_path.setdefault(real_path(program), program)
    return list(by_real_path.values())


def _on_path(names: tuple[str, ...]) -> Iterator[Path]:
    return (folder / name for name in names for folder in host.search_path())


def _downloaded(patterns: tuple[str, ...]) -> list[Path]:
    """Return the programs that Playwright has downloaded, with the newest revision first."""
    folder = _playwright_folder()
    # Path.glob raises at a folder that cannot be entered.
    names = [name for pattern in patterns for name in glob(pattern, root_dir=folder)]  # noqa: PTH207
    names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)], reverse=True)
    return [real_path(folder / name) for name in names]


def _playwright_folder() -> Path:
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH", "")
    # To Playwright, 0 means a folder inside its own package.
    if chosen == "0" and (package := find_spec("playwright")) and package.origin:
        return Path(package.origin).parent / "driver/package/.local-browsers"
    if chosen:
        return Path(chosen)
    if sys.platform == "darwin":
        return host.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME") or host.home() / ".cache", "ms-playwright")


def installation(program: Path) -> Path:
    """Return the folder that the sandbox must mount in order to run the program."""
    return real_path(program).parent


def command(program: Path, control_port: int, host_rules: str) -> list[str]:
    """Return the command that starts Chromium, with its profile in the working folder."""
    # TMPDIR is relative because Chromium makes a socket there, whose path must be short.
    return [
        "env", "TMPDIR=.", str(program), *_FLAGS.split(), f"--host-resolver-rules={host_rules}",
        f"--remote-debugging-port={control_port}", "--user-data-dir=profile", "about:blank",
    ]  # fmt: skip


def _try(program: Path, sandbox: Sandbox | None) -> Attempt:
    """Start the program as a check would, and end it as soon as it can be controlled."""
    outcome = probe.run_until(
        _SIGN_OF_LIFE,
        BACKENDS[sandbox] if sandbox else NoSandbox(),
        command(program, control_port=0, host_rules="MAP * ~NOTFOUND"),
        Access(mounts=(Mount(installation(program)),)),
        2 * limits.BROWSER_SECONDS,
    )
    if outcome is None:
        return Attempt(program, "")
    if outcome.fault:
        return Attempt(program, f"it {outcome.fault}", was_too_slow=True)
    return Attempt(program, probe.cause_of_failure(outcome))
