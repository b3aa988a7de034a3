"""Tools with which an agent uses the running app. No argument can make them reach another host."""

from dataclasses import dataclass, field
from difflib import unified_diff
from http.client import HTTPException
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

from pydantic import Field

from reviews import limits
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.git.process import decode
from reviews.text import clipped, storable
from reviews.values import Picture
from reviews.workspace import browser
from reviews.workspace.command_runner import CommandRunner

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

_PAGE_CHARS = 12_000
_STALE = "[This is the app from before your last edit. Call open to start it again.]"


@dataclass
class AppSession:
    """An agent's use of one commit's app: the text that it saw and the screenshots it took."""

    command_runner: CommandRunner
    commit: str
    seen: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    # Whether the agent has changed its files since the app was started.
    is_stale: bool = False
    _last_outline: str = ""

    @property
    def browser(self) -> browser.Browser:
        return self.command_runner.browser(self.commit)

    def record(self, text: str) -> str:
        """Keep text that the agent is shown, so that its quotes can be checked later."""
        self.seen.append(text := clipped(storable(text), _PAGE_CHARS))
        return f"{_STALE}\n{text}" if self.is_stale else text

    def page(self, only_changes: bool = False) -> str:
        """Describe the page. With `only_changes`, leave out what is as it was at the last look."""
        url, outline = self.browser.do(
            lambda page: (page.url, page.locator("body").aria_snapshot())
        )
        errors = [f"Console error: {error}" for error in self.browser.new_errors()]
        outline, before = self.browser.masked(outline), self._last_outline
        changes = list(unified_diff(before.split("\n"), outline.split("\n"), n=1, lineterm=""))[2:]
        in_short = (
            "\n".join(["What changed in the outline:", *changes]) if changes else "No change."
        )
        shown = min(outline, in_short, key=len) if only_changes else outline
        self._last_outline = outline
        self.seen.append(outline)
        text = "\n".join([f"At {url.removeprefix(self.browser.origin)}", *errors, shown])
        return self.record(self.browser.masked(text))


class AppContext(Protocol):
    @property
    def app_session(self) -> AppSession: ...

    def update_app(self) -> None:
        """Have the app start again if its code has changed."""


class Open(Tool[AppContext]):
    """Open a page of the running app in a browser. It answers with an outline of the page, and any
    console errors. The other actions answer with what has changed in that outline."""

    name: ClassVar[str] = "open"
    path: str = Field(description="Beginning with /")
    width: Literal[375, 768, 1280] = 1280

    @property
    def subject(self) -> str:
        return self.path

    def use(self, context: AppContext) -> str:
        context.update_app()
        status = context.app_session.browser.open(self.path, self.width)
        now = context.app_session.browser.do(lambda page: page.evaluate("new Date().toString()"))
        opening = context.app_session.record(f"HTTP {status}. The browser's time is {now!s:.80}\n")
        return opening + context.app_session.page()


class _OnElement(Tool[AppContext]):
    role: str = Field(description="As in the outline: button, link, textbox, … or text")
    label: str = Field("", description="Its name in the outline, or for text the words themselves")
    nth: int = Field(1, description="Which, if several match")

    @property
    def subject(self) -> str:
        return f"{self.role} {self.label}"

    def element(self, page: "Page") -> "Locator":
        role: Any = self.role
        found = (
            page.get_by_text(self.label)
            if role == "text"
            else page.get_by_role(role, name=self.label or None)
        )
        if found.count() < max(self.nth, 1):
            raise Problem(f"The page has {found.count()} of {self.subject}.")
        return found.nth(max(self.nth, 1) - 1)


class Click(_OnElement):
    """Click something on the page."""

    name: ClassVar[str] = "click"

    def use(self, context: AppContext) -> str:
        context.app_session.browser.do(lambda page: self.element(page).click())
        context.app_session.browser.do(browser.settle)
        return context.app_session.page(only_changes=True)


class Type(_OnElement):
    """Put text in a field, in place of what it holds, or choose an option of a list by its text."""

    name: ClassVar[str] = "type"
    text: str = Field(description="A date field takes YYYY-MM-DD")
    key: str = Field("", description="One to press afterwards, such as Enter")

    def use(self, context: AppContext) -> str:
        def fill(page: "Page") -> None:
            element = self.element(page)
            if element.evaluate("e => e.tagName") == "SELECT":
                element.select_option(label=self.text)
            else:
                element.fill(self.text)
            if self.key:
                element.press(self.key)
            browser.settle(page)

        context.app_session.browser.do(fill)
        return context.app_session.page(only_changes=True)


class Look(Tool[AppContext]):
    """Read the page's whole outline again, as after something slow."""

    name: ClassVar[str] = "look"

    def use(self, context: AppContext) -> str:
        context.app_session.browser.do(browser.settle)
        return context.app_session.page()


class Screenshot(Tool[AppContext]):
    """See the page as a user does."""

    name: ClassVar[str] = "screenshot"

    def use(self, context: AppContext) -> str:
        app_session = context.app_session
        if len(app_session.pictures) >= limits.SCREENSHOTS:
            raise Problem(f"You have taken all {limits.SCREENSHOTS} screenshots.")
        app_session.pictures.append(app_session.browser.picture())
        return app_session.record(f"Screenshot of {app_session.pictures[-1].caption}")

    def picture(self, context: AppContext) -> bytes:
        return context.app_session.pictures[-1].png


class Http(Tool[AppContext]):
    """Send the running app one HTTP request, without the browser's cookies."""

    name: ClassVar[str] = "http"
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    path: str = Field(description="Beginning with /")
    headers: list[str] = Field([], description="Each as Name: value")
    body: str = ""

    @property
    def subject(self) -> str:
        return f"{self.method} {self.path}"

    def use(self, context: AppContext) -> str:
        context.update_app()
        app_session = context.app_session
        headers = {
            name.strip(): value.strip()
            for name, _, value in (h.partition(":") for h in self.headers)
        }
        try:
            reply = app_session.command_runner.app(app_session.commit).ask(
                self.method, self.path, storable(self.body).encode(), headers
            )
        except (HTTPException, ValueError) as error:
            raise Problem(app_session.record(f"The request failed: {error!r}")) from None
        return app_session.record(f"HTTP {reply.status}\n{reply.headers}{decode(reply.body)}")


def tools() -> list[type[Tool[AppContext]]]:
    return [Http] if browser.unavailable_reason() else [Open, Click, Type, Look, Screenshot, Http]
