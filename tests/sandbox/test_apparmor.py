"""The profile that Ubuntu needs. The kernel, sudo and AppArmor's parser are all stand-ins here."""

import os
import shutil
import subprocess
import sys

import pytest

from reviews.management.commands import serve
from reviews.sandbox import apparmor, apparmor_offer, bubblewrap, runtime
from reviews.workflow.admin import doctor
from tests.support.sandbox import put


class Ubuntu:
    """A machine whose bubblewrap starts only once a profile has been loaded."""

    def __init__(self, folder):
        self.bin, self.profiles, self.loaded = folder / "bin", folder / "a d", folder / "loaded"
        self.restriction = put(folder / "restriction", "1\n")
        self.file = self.profiles / "harnessweb-bwrap"
        put(self.profiles / "abi/4.0")
        self.add("sudo", 'exec "$@"')
        self.add("apparmor_parser", f'[ "$1" = --replace ] && cp "$2" {self.loaded}')
        self.bwrap = self.add(
            "bwrap",
            f'[ -e {self.loaded} ] && exec {shutil.which("bwrap")} "$@"\n'
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
        )

    def add(self, name, script):
        return put(self.bin / name, f"#!/bin/sh\n{script}\n")


@pytest.fixture
def ubuntu(tmp_path, monkeypatch):
    machine = Ubuntu(tmp_path.resolve())
    monkeypatch.setenv("PATH", f"{machine.bin}:{os.environ['PATH']}")
    monkeypatch.setattr(apparmor, "RESTRICTION", machine.restriction)
    monkeypatch.setattr(apparmor, "PROFILES", machine.profiles)
    monkeypatch.setattr(bubblewrap, "_probe", bubblewrap._probe.__wrapped__)
    # Otherwise later tests would remember that srt could not start with this bubblewrap.
    monkeypatch.setattr(runtime, "_probe", lambda: "srt is not installed")
    return machine


@pytest.fixture
def offer(monkeypatch, capsys):
    """Makes the offer to somebody who types an answer, and returns what they were told."""

    def make(typed, at_terminal=True):
        reading, writing = reversed(os.openpty()) if at_terminal else os.pipe()
        with open(reading) as stdin, open(writing, "w") as keyboard:  # noqa: PTH123
            print(typed, end="", file=keyboard, flush=True)
            monkeypatch.setattr(sys, "stdin", stdin)
            monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            apparmor_offer.offer()
        return capsys.readouterr().out

    return make


def test_a_yes_loads_the_profile_that_was_shown(ubuntu, offer):
    shown, _, result = offer("y\n").partition("Run this now? [y/N]")

    lines = ubuntu.loaded.read_text().splitlines()
    assert f'profile harnessweb-bwrap "{ubuntu.bwrap}" flags=(unconfined) {{' in lines
    assert all(line in shown for line in lines)
    assert str(ubuntu.file) in shown
    assert "the sandbox works" in result
    assert offer("y\n") == ""


@pytest.mark.parametrize(
    ("typed", "at_terminal"), [("\n", True), ("no\n", True), ("\x04", True), ("y\n", False)]
)
def test_nothing_changes_without_a_yes_at_a_terminal(ubuntu, offer, typed, at_terminal):
    assert "Nothing was changed." in offer(typed, at_terminal)
    assert not ubuntu.file.exists()
    assert not ubuntu.loaded.exists()


@pytest.mark.parametrize(
    ("parser", "said"), [("exit 1", "is not loaded"), ("exit 0", "still cannot start")]
)
def test_a_profile_that_did_not_help_is_not_called_a_success(ubuntu, offer, parser, said):
    ubuntu.add("apparmor_parser", parser)
    assert said in offer("yes\n")


def test_apparmor_is_not_blamed_where_it_restricts_nothing(ubuntu, offer):
    ubuntu.restriction.write_text("0\n")
    assert offer("y\n") == ""
    ubuntu.restriction.unlink()
    assert apparmor.advice() == ""


def test_a_container_is_sent_to_its_host(ubuntu, offer):
    shutil.rmtree(ubuntu.profiles)
    assert offer("y\n") == ""
    assert "on the host" in apparmor.advice()


def test_a_profile_that_is_there_already_is_loaded_and_gets_no_rival(ubuntu):
    theirs = put(
        ubuntu.profiles / "theirs", f"profile bwrap {ubuntu.bwrap} flags=(complain) {{\n}}"
    )
    put(ubuntu.profiles / "caller", f"profile app /usr/bin/app {{\n  {ubuntu.bwrap} ix,\n}}")

    [command] = apparmor.commands()
    assert command.endswith(f"apparmor_parser --replace '{theirs}'")

    put(ubuntu.profiles / "disable/theirs")
    assert str(ubuntu.file) in apparmor.commands()[0]


def test_a_path_that_apparmor_would_read_as_a_pattern_gets_no_profile(ubuntu):
    ubuntu.bwrap.symlink_to(ubuntu.bwrap.rename(ubuntu.bin / "*"))
    assert apparmor.commands() == []
    assert "first on PATH" in apparmor.advice()


def test_the_commands_that_doctor_prints_can_be_pasted(ubuntu, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    commands = next(doctor._sandboxes([])).fix.partition("\n")[2]

    assert commands.count("sudo ") == 2
    subprocess.run(["/bin/sh", "-ec", commands], check=True)
    assert next(doctor._sandboxes([])).found == "bubblewrap works"


def test_the_message_at_start_up_has_the_commands(ubuntu, harness, capsys):
    serve.Command()._greet()

    said = capsys.readouterr().err
    assert "setting up uid map" in said
    assert all(command in said for command in apparmor.commands())
