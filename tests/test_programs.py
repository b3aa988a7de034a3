"""A program that cannot be installed is skipped by name, except under CI, where it is a failure."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PACKAGED = (
    "git",
    "bwrap",
    "ps",
    "redis-server",
    "initdb",
    "chromium-headless-shell",
    "socat",
    "git-lfs",
    "ssh-keygen",
)
TESTS = """
import pytest
from tests.support import programs

@pytest.mark.needs("no-such-program")
def test_marked(): pass

def test_located(): programs.locate("another-missing-program")

@pytest.mark.needs("git")
def test_installed(): pass
"""


class Machine:
    """A copy of the set-up scripts, with stand-in programs and no package manager on PATH."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        for name in ("scripts", ".ci"):
            shutil.copytree(CHECKOUT / name, folder / name)
        for name in ("dirname", "grep", "id", "ls", "mktemp", "rmdir"):
            (self.bin / name).symlink_to(shutil.which(name))
        for name in (*PACKAGED, "npm", "srt", "gitea"):
            self.add(name)

    def add(self, name, script=""):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def remove(self, name):
        (self.bin / name).unlink()

    def run(self, script, **env):
        env = {"PATH": str(self.bin), "TMPDIR": str(self.folder), **env}
        return subprocess.run([self.folder / script], env=env, capture_output=True, text=True)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_set_up_says_nothing_when_every_program_is_there(machine):
    done = machine.run("scripts/need-for-tests", CI="true")
    assert done.returncode == 0
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("program", "named"),
    [
        ("gitea", "gitea"),
        ("srt", "srt"),
        ("chromium-headless-shell", "chromium"),
        ("redis-server", "redis-server"),
    ],
)
def test_set_up_goes_on_without_a_program_except_under_ci(machine, program, named):
    machine.remove(program)
    machine.add("npm", "exit 1")

    done = machine.run("scripts/need-for-tests")
    assert done.returncode == 0
    assert f"Could not install {named}" in done.stderr
    assert "will be skipped" in done.stderr

    done = machine.run("scripts/need-for-tests", CI="true")
    assert done.returncode == 1
    assert f"Could not install {named}" in done.stderr


def test_set_up_stops_without_bubblewrap_since_most_tests_need_it(machine):
    machine.remove("bwrap")
    done = machine.run("scripts/need-for-tests")
    assert done.returncode == 1
    assert "bubblewrap" in done.stderr


def test_the_ci_script_sets_ci_even_when_a_person_runs_it(machine):
    machine.add("make", 'echo "CI=$CI"; exit 1')
    assert machine.run(".ci/run").stdout == "CI=true\n"


@pytest.mark.parametrize(
    ("ci", "code", "summary"),
    [("", 0, "1 passed, 2 skipped"), ("true", 1, "1 failed, 1 passed, 1 error")],
)
def test_a_test_without_its_program_is_skipped_by_name_except_under_ci(tmp_path, ci, code, summary):
    (tmp_path / "test_it.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text("from tests.conftest import pytest_runtest_setup")
    options = ["-c", "pyproject.toml", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, tmp_path / "test_it.py"],
        cwd=CHECKOUT,
        env=os.environ | {"CI": ci},
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert summary in done.stdout
    assert "no-such-program is not installed" in done.stdout
    assert "another-missing-program is not installed" in done.stdout
