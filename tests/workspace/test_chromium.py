"""The browser is found by starting it. The browsers here are scripts, and the sandbox is real."""

import shutil

import pytest

from reviews import limits
from reviews.sandbox.backends import Sandbox
from reviews.sandbox.bubblewrap import Bubblewrap
from reviews.workflow.admin import doctor
from reviews.workspace import browser, chromium
from reviews.workspace.recipe import Recipe
from tests.support.sandbox import put

WORKS = "#!/bin/sh\necho DevTools listening on ws://127.0.0.1:1/ >&2; exec sleep 60\n"
HANGS = "#!/bin/sh\nexec sleep 60\n"
SNAP = "#!/bin/sh\necho This requires the chromium snap >&2; exit 1\n"


@pytest.fixture
def programs(tmp_path, home, monkeypatch):
    """The only folder on PATH. It has no browser yet."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("bwrap", "env", "sleep"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    for name in ("PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


def found():
    return chromium.search(Sandbox.BUBBLEWRAP).program


def test_doctor_says_why_each_browser_does_not_start_and_which_does(programs):
    assert browser.unavailable_reason() == "Chromium is not installed"
    namesake = put(programs / "chromium", "#!/bin/sh\n")
    snap = put(programs / "chromium-browser", SNAP)

    [diagnosis] = doctor._browsers([])
    assert diagnosis.found == (
        f"In bubblewrap, {namesake} cannot start (it exited with 0); "
        f"{snap} cannot start (This requires the chromium snap)"
    )
    assert "playwright install" in diagnosis.fix

    chrome = put(programs / "google-chrome", WORKS)
    [diagnosis] = doctor._browsers([])
    assert diagnosis.found.endswith(f"; {chrome} works")
    assert diagnosis.fix == ""


def test_a_browser_that_starts_only_outside_serves_only_projects_with_no_sandbox(programs, home):
    put(programs / "chromium", f"#!/bin/sh\nexec {put(home / 'snap/chromium', WORKS)}\n")

    assert "cannot start" in browser.unavailable_reason(Recipe())
    assert browser.unavailable_reason(Recipe(sandboxed=False)) == ""


def test_a_broken_sandbox_is_no_reason_to_leave_a_check_out(programs, monkeypatch):
    monkeypatch.setattr(Bubblewrap, "unavailable_reason", lambda self: "it is broken")
    assert browser.unavailable_reason(Recipe()) == ""


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("", ".cache/ms-playwright/chromium-1148/chrome-linux/chrome"),
        (
            "XDG_CACHE_HOME",
            "ms-playwright/chromium_headless_shell-1148/chrome-linux/headless_shell",
        ),
        ("PLAYWRIGHT_BROWSERS_PATH", "chromium-1200/chrome-linux64/chrome"),
        (
            "PLAYWRIGHT_BROWSERS_PATH",
            "chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell",
        ),
    ],
)
def test_playwrights_own_download_counts(programs, home, monkeypatch, variable, place):
    put(programs / "chromium-browser", SNAP)
    folder = home / "elsewhere" if variable else home
    if variable:
        monkeypatch.setenv(variable, str(folder))
    downloaded = put(folder / place, WORKS)

    assert found() == downloaded


def test_shells_and_new_revisions_come_first_and_a_link_is_not_tried_twice(programs, home):
    downloads = home / ".cache/ms-playwright"
    expected = [
        put(downloads / "chromium_headless_shell-1100/chrome-linux/headless_shell"),
        put(programs / "chromium"),
        put(downloads / "chromium-1100/chrome-linux/chrome"),
        put(downloads / "chromium-999/chrome-linux/chrome"),
    ]
    (programs / "chromium-browser").symlink_to("chromium")

    assert chromium.candidates() == expected


def test_each_answer_is_remembered(programs):
    first, second = put(programs / "chromium", SNAP), put(programs / "google-chrome", WORKS)
    assert found() == second

    put(first, WORKS)
    put(second, SNAP)
    assert found() == second


def test_a_browser_that_was_too_slow_gets_another_try_later(programs, monkeypatch):
    program = put(programs / "chromium", HANGS)
    with monkeypatch.context() as hurried:
        hurried.setattr(limits, "BROWSER_SECONDS", 0.05)
        assert "did not finish in 0.1 s" in browser.unavailable_reason()
    assert browser.unavailable_reason(Recipe()) == "", "The check would be left out."

    put(program, WORKS)
    assert found() is None
    monkeypatch.setattr(chromium, "_RETRY_SECONDS", 0)
    assert found() == program
