"""Runs Chromium in a sandbox of its own, from which it can reach one app and nothing else."""

import json
import shlex
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from reviews import limits
from reviews.errors import Problem
from reviews.sandbox.backends import Sandbox
from reviews.sandbox.network_bridge import NetworkBridge, free_port, relaying
from reviews.values import Picture
from reviews.workspace import chromium
from reviews.workspace.app import NotStarted, Server, serving
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.files import remove_tree
from reviews.workspace.recipe import Recipe
from reviews.workspace.workspace import Workspace

if TYPE_CHECKING:
    from playwright.sync_api import ConsoleMessage, Page

Value = TypeVar("Value")

WIDE, PHONE, HEIGHT = 1280, 375, 800
_LINKS_READ, _LINK_CHARS = 200, 200


class IsDownload(Problem):
    """The address gives a file to save, and no page."""


def unavailable_reason(recipe: Recipe | None = None) -> str:
    """Return why a project's app cannot be opened in a browser, or "" if it can.

    Without a recipe, the answer is for this machine's usual sandbox.
    """
    if not has_libraries():
        return "harnessweb[browser] is not installed"
    if recipe is None:
        return chromium.search(chromium.usual_sandbox()).unavailable_reason
    # A broken sandbox or a busy machine must end a check in an error, and not get it left out.
    if recipe.backend.unavailable_reason():
        return ""
    found = chromium.search(recipe.chosen_sandbox)
    return "" if any(each.was_too_slow for each in found.attempts) else found.unavailable_reason


def has_libraries() -> bool:
    return bool(find_spec("playwright") and find_spec("axe_playwright_python"))


class Browser:
    """One page in Chromium.

    Playwright runs on a thread of its own, because Django refuses to use the database on a thread
    that has an event loop.
    """

    def __init__(
        self, app: Server, thread: ThreadPoolExecutor, page: "Page", checkpoint: Callable[[], None]
    ) -> None:
        self._thread, self._page, self._checkpoint = thread, page, checkpoint
        self.origin = f"http://localhost:{app.port}"
        self.masked = app.secrets.masked
        self._errors: list[str] = []
        # The other hosts that the page tried to load something from.
        self.refused: set[str] = set()
        self.do(self._configure)

    def _configure(self, page: "Page") -> None:
        page.set_default_timeout(limits.BROWSER_SECONDS * 1000 / 3)
        page.set_default_navigation_timeout(limits.BROWSER_SECONDS * 1000)
        page.on("pageerror", lambda error: self._errors.append(f"Uncaught: {error.message}"))
        page.on("console", self._on_console_message)
        page.on("dialog", lambda dialog: dialog.accept())

    def _on_console_message(self, message: "ConsoleMessage") -> None:
        url = message.location["url"]
        if message.type != "error" or url.endswith("/favicon.ico"):
            return
        if "ERR_NAME_NOT_RESOLVED" in message.text:
            self.refused.add(urlsplit(url).netloc)
        else:
            self._errors.append(
                f"{message.text} ({url.removeprefix(self.origin)})".removesuffix(" ()")
            )

    def do(self, work: Callable[["Page"], Value]) -> Value:
        """Call `work` with the page on Playwright's thread, and turn its errors into Problems."""
        from playwright.sync_api import Error

        call = self._thread.submit(work, self._page)
        deadline = time.monotonic() + 2 * limits.BROWSER_SECONDS
        while wait([call], timeout=0.1).not_done and time.monotonic() < deadline:
            self._checkpoint()
        try:
            return call.result(timeout=0)
        except Error as error:
            raise Problem(
                self.masked(error.message).partition("\nCall log")[0].replace(self.origin, "")
            ) from None
        except TimeoutError:
            raise Problem("The page has stopped answering.") from None

    def open(self, path: str, width: int = WIDE) -> int:
        """Open a path in the app, and return the page's HTTP status."""
        if not path.startswith("/"):
            raise Problem("Give a path in the app, beginning with /.")

        def go(page: "Page") -> int:
            page.set_viewport_size({"width": width, "height": HEIGHT})
            reply = page.goto(self.origin + path)
            settle(page)
            return reply.status if reply else 200

        try:
            return self.do(go)
        except Problem as problem:
            if "Download is starting" in str(problem):
                raise IsDownload(f"{path} is a file to download, and not a page.") from None
            raise

    def forget_visits(self) -> None:
        """Leave the page and drop the cookies, so that the next page opens as a first one."""
        self.do(lambda page: page.goto("about:blank"))
        self.do(lambda page: page.context.clear_cookies())

    def hide_scroll_bars(self) -> None:
        """Give pages the window's whole width, as a phone does."""

        def hide(page: "Page") -> None:
            session = page.context.new_cdp_session(page)
            session.send("Emulation.setScrollbarsHidden", {"hidden": True})

        self.do(hide)

    def links(self) -> list[str]:
        """Return the paths in the app that the page links to, except any with a secret value."""
        addresses = self.do(
            lambda page: page.locator("a[href]:not([download])").evaluate_all(
                "links => links.map(link => link.href)"
            )
        )
        # The page's own scripts could have answered with anything.
        paths = (
            _without_anchor(address.removeprefix(self.origin))
            for address in (addresses if isinstance(addresses, list) else ())
            if isinstance(address, str) and address.startswith(f"{self.origin}/")
        )
        usable = (path for path in paths if len(path) <= _LINK_CHARS and path.isprintable())
        return [path for path in dict.fromkeys(usable) if self.masked(path) == path][:_LINKS_READ]

    def new_errors(self) -> list[str]:
        """Return the console and script errors since the last call."""
        errors, self._errors = self._errors, []
        return [self.masked(error)[:500] for error in dict.fromkeys(errors)][:20]

    def picture(self) -> Picture:
        def take(page: "Page") -> Picture:
            width = page.viewport_size["width"] if page.viewport_size else WIDE
            path = self.masked(page.url.removeprefix(self.origin))
            return Picture(f"{path[:200]} at {width} px", page.screenshot())

        return self.do(take)

    def whole_page(self, width: int, max_height: int) -> bytes:
        """Return a PNG of the page from its top, with animations brought to their end."""
        return self.do(
            lambda page: page.screenshot(
                full_page=True,
                clip={"x": 0, "y": 0, "width": width, "height": max_height},
                animations="disabled",
                timeout=limits.BROWSER_SECONDS * 1000,
            )
        )


def _without_anchor(path: str) -> str:
    """Drop a link's fragment, unless that is the route of a single-page app, as in /#/about."""
    page, _, fragment = path.partition("#")
    return path if fragment.lstrip("!").startswith("/") and fragment.strip("!/") else page


def settle(page: "Page") -> None:
    """Wait briefly for scripts and requests to finish. It is no error if they never do."""
    from playwright.sync_api import Error

    page.wait_for_timeout(250)
    with suppress(Error):
        page.wait_for_load_state("networkidle", timeout=2_000)


@contextmanager
def browsing(config: WorkspaceConfig, app: Server) -> Iterator[Browser]:
    from playwright.sync_api import sync_playwright

    # These close in reverse order. Chromium ends before Playwright, which frees a hanging call.
    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        playwright = thread.submit(lambda: sync_playwright().start()).result()
        stack.callback(lambda: thread.submit(playwright.stop).result())
        address = stack.enter_context(_run_chromium(config, app))
        connected = thread.submit(playwright.chromium.connect_over_cdp, address).result()
        page = thread.submit(connected.new_page, accept_downloads=False).result()
        yield Browser(app, thread, page, config.checkpoint)


@contextmanager
def _run_chromium(config: WorkspaceConfig, app: Server) -> Iterator[str]:
    """Start Chromium, and yield the WebSocket address at which to control it."""
    found = chromium.search(config.recipe.chosen_sandbox)
    if not (program := found.program):
        raise Problem(f"There is no browser, because {found.unavailable_reason}.")
    app_port = free_port()
    control_port = free_port(app_port)
    folder = Path(tempfile.mkdtemp(dir=config.scratch)).resolve()
    recipe = Recipe(
        mounts=(str(chromium.installation(program)),),
        sandboxed=config.recipe.sandboxed,
        sandbox=config.recipe.chosen_sandbox or Sandbox.AUTO,
    )
    workspace = Workspace(replace(config, recipe=recipe), "", folder)
    workspace.folders.work.mkdir()
    workspace.folders.home.mkdir()
    only_the_app = f"MAP localhost:{app.port} 127.0.0.1:{app_port}, MAP * ~NOTFOUND"
    command = chromium.command(program, control_port, only_the_app)
    with ExitStack() as stack:
        stack.callback(remove_tree, folder)

        def open_ports(bridge: NetworkBridge) -> None:
            stack.enter_context(relaying(bridge.listen(app_port), lambda client: app.connect()))

        try:
            server = stack.enter_context(
                serving(workspace, shlex.join(command), control_port, open_ports)
            )
        except NotStarted as error:
            raise Problem(f"Chromium did not start. {error}") from None
        control_relay = socket.create_server(("127.0.0.1", 0))
        stack.enter_context(relaying(control_relay, lambda client: server.connect()))
        url = json.loads(server.ask("GET", "/json/version").body)["webSocketDebuggerUrl"]
        yield f"ws://127.0.0.1:{control_relay.getsockname()[1]}{urlsplit(url).path}"
