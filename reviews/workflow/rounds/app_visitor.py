"""Opens the pages of several commits' apps, and takes their screenshots."""

from collections.abc import Callable
from contextlib import ExitStack
from io import BytesIO

from reviews import limits
from reviews.diffs.screens import Screenshot, Visit
from reviews.errors import Problem
from reviews.text import storable
from reviews.workspace.browser import PHONE, WIDE, Browser, IsDownload
from reviews.workspace.command_runner import CommandRunner
from reviews.workspace.config import WorkspaceConfig


class AppVisitor(ExitStack):
    """Runs one app at a time, since two may need the same port. Closing it stops that app."""

    def __init__(self, config: WorkspaceConfig, store: Callable[[bytes], str]) -> None:
        """`store` keeps a PNG, and returns its key."""
        super().__init__()
        self._config, self._store = config, store
        self._running: dict[str, Browser] = {}

    def visit(self, commit: str, path: str) -> Visit:
        """Open a page of a commit's app at each width. Raise NotStarted if there is no app."""
        self._config.checkpoint()
        browser = self._browser(commit)
        try:
            return self._look_at(browser, path)
        except IsDownload:
            return Visit(is_download=True)
        except Problem as problem:
            self.close()  # A page that hangs would hold up the next ones in the same browser.
            return Visit(fault=storable(str(problem).removeprefix("Page.goto: ")))

    def _browser(self, commit: str) -> Browser:
        if commit not in self._running:
            self.close()
            self.callback(self._running.clear)
            self._running[commit] = self.enter_context(CommandRunner(self._config)).browser(commit)
            self._running[commit].hide_scroll_bars()
        return self._running[commit]

    def _look_at(self, browser: Browser, path: str) -> Visit:
        browser.forget_visits()
        status = browser.open(path, WIDE)
        links, on_desktop = browser.links(), self._screenshot(browser, WIDE)
        browser.open(path, PHONE)
        return Visit(status, (on_desktop, self._screenshot(browser, PHONE)), tuple(links))

    def _screenshot(self, browser: Browser, width: int) -> Screenshot:
        from PIL import Image

        png = browser.whole_page(width, limits.SCREENSHOT_HEIGHT_PIXELS)
        return Screenshot(self._store(png), *Image.open(BytesIO(png), formats=["PNG"]).size)
