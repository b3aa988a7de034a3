"""Checks that open the running app in a browser. They need no model."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from reviews.checks.base import Check, CheckInput, Option
from reviews.errors import Problem
from reviews.text import listed
from reviews.values import Finding, Line, Result, Status
from reviews.workspace import browser
from reviews.workspace.app import NotStarted
from reviews.workspace.browser import Browser
from reviews.workspace.opening import is_blank

_PAGES = Option(
    "pages",
    "Pages",
    "/",
    "Paths, separated by spaces.",
    shape=(r"(/\S*\s*){1,20}", "up to 20 paths"),
)
Inspector = Callable[[Browser, str, int], Iterator[Finding]]


def paths_of(line: Line) -> list[str]:
    """Return the pages that one of these checks opens."""
    return line.options.get(_PAGES.name, _PAGES.default).split()


def _unavailable_reason(subject: CheckInput) -> str:
    assert subject.command_runner
    if not subject.command_runner.config.recipe.start:
        return "there is no start command"
    return browser.unavailable_reason(subject.command_runner.config.recipe)


def _visit(subject: CheckInput, inspect: Inspector, width: int, noun: str) -> Result:
    """Open each of the line's pages at this width, inspect it, and take a screenshot."""
    assert subject.command_runner
    try:
        page = subject.command_runner.browser(subject.change.head)
    except NotStarted as error:
        return _not_started(subject, error)
    paths = subject.options["pages"].split()
    findings: list[Finding] = []
    pictures = []
    for path in paths:
        page.new_errors()  # Discard the errors of earlier pages.
        try:
            findings += inspect(page, path, page.open(path, width))
            pictures.append(page.picture())
        except Problem as problem:  # For example, the page's script never ends.
            findings.append(Finding(f"{path} cannot be opened.", detail=str(problem)))
    result = Result.of(findings, f"no {noun}", noun)
    reason = f"Opened {listed(paths, len(paths))} at {width} px, and found {result.reason}"
    outside = f"The browser has no network, so nothing came from {listed(sorted(page.refused))}."
    log = subject.command_runner.app(subject.change.head).log
    remarks = (outside,) if page.refused else ()
    figures = {"pages": float(len(paths))}
    return replace(
        result, reason=reason, figures=figures, pictures=tuple(pictures), remarks=remarks, log=log
    )


def _not_started(subject: CheckInput, error: NotStarted) -> Result:
    """Fail an app that does not start. If the base's app does not start either, return an error."""
    assert subject.command_runner
    change = subject.change
    if change.base != change.head and not is_blank(change.clone, change.base):
        try:
            subject.command_runner.app(change.base)
        except NotStarted:
            return Result(
                Status.ERROR, f"The app starts on the base no better. {error}", log=error.log
            )
    finding = Finding(
        f"The app does not start. {error.reason}", detail=error.log[-800:], digest=change.head
    )
    return Result(Status.FAIL, error.reason, (finding,), error.log)


def _errors(page: Browser, path: str, status: int) -> Iterator[Finding]:
    errors = page.new_errors()
    if status >= 400:
        yield Finding(f"{path} answers with {status}.")
    else:
        yield from (
            Finding(f"The console of {path} shows an error.", quote=error) for error in errors
        )


def _violations(page: Browser, path: str, status: int) -> Iterator[Finding]:
    from axe_playwright_python.sync_playwright import Axe

    for violation in page.do(lambda tab: Axe().run(tab)).response["violations"]:
        if violation["impact"] in ("serious", "critical"):
            elements = "\n".join(page.masked(node["html"])[:200] for node in violation["nodes"][:5])
            yield Finding(f"{path}: {violation['help']} ({violation['id']}).", quote=elements)


def _overflow(page: Browser, path: str, status: int) -> Iterator[Finding]:
    width = page.do(lambda tab: tab.evaluate("document.documentElement.scrollWidth"))
    if width > browser.PHONE:
        yield Finding(
            f"{path} scrolls sideways at {browser.PHONE} px.", detail=f"It is {width} px wide."
        )


def _check(key: str, text: str, inspect: Inspector, width: int, noun: str) -> Check:
    def run(subject: CheckInput) -> Result:
        return _visit(subject, inspect, width, noun)

    return Check(key, text, 1, run, _unavailable_reason, (_PAGES,), executes=True)


CHECKS = (
    _check("page-loads", "The app loads without console errors", _errors, browser.WIDE, "error"),
    _check("accessible", "axe finds no serious violation", _violations, browser.WIDE, "violation"),
    _check(
        "fits-phone",
        f"Nothing scrolls sideways at {browser.PHONE} px",
        _overflow,
        browser.PHONE,
        "overflow",
    ),
)
