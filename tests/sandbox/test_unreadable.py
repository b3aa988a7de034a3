"""A toolchain folder or a settings file that cannot be read is passed over."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reviews.sandbox import host
from reviews.sandbox.bubblewrap import Bubblewrap
from reviews.sandbox.probe import start_failure
from tests.support.sandbox import put

START = """
from reviews.sandbox import backends, host
from reviews.workspace import chromium

chromium.candidates()
print(backends.Bubblewrap().unavailable_reason() or "started")
print(*host.toolchain_variables().values(), *host.network_variables().values())
"""
NOBODY = 65534


def start_without_privileges(env):
    """Start a sandbox from a process that file modes apply to, even if the tests run as root."""
    as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    command = [*(as_user if os.geteuid() == 0 else []), sys.executable, "-c", START]
    checkout = Path(__file__).parents[2]
    return subprocess.run(command, env=env, cwd=checkout, capture_output=True, text=True)


@pytest.mark.parametrize(
    "closed",
    [
        ".",
        ".pyenv .cache .config tools venv/pyvenv.cfg .npmrc",
        ".cache/ms-playwright/chromium-1 .config/pip/pip.conf tools/bin venv",
    ],
)
def test_the_sandbox_starts_whatever_cannot_be_read(home, closed):
    for name in (".pyenv/shims/python3", "tools/bin/node", "venv/bin/python", "venv/pyvenv.cfg"):
        put(home / name)
    put(home / ".cache/ms-playwright/chromium-1/chrome-linux/chrome")
    put(home / ".config/pip/pip.conf", "[global]\nindex-url = https://closed.invalid\n")
    put(home / ".npmrc", "registry=https://npm.invalid\n")
    folders = [home / ".pyenv/shims", home / "tools/bin", home / "venv/bin", *os.get_exec_path()]
    for name in closed.split():
        (home / name).chmod(0)

    done = start_without_privileges({"HOME": str(home), "PATH": ":".join(map(str, folders))})

    for name in closed.split():
        (home / name).chmod(0o700)
    assert done.stdout.startswith("started\n"), done.stdout + done.stderr
    assert "closed.invalid" not in done.stdout
    is_the_rest_open = closed.endswith(" venv")
    assert (".pyenv" in done.stdout) == is_the_rest_open
    assert ("npm.invalid" in done.stdout) == is_the_rest_open


def test_root_passes_over_another_persons_private_folder(tmp_path, monkeypatch):
    program = put(tmp_path / "theirs/bin/node")
    (tmp_path / "theirs").chmod(0o700)
    if os.geteuid() == 0:
        shutil.chown(tmp_path / "theirs", NOBODY, NOBODY)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")

    assert start_failure(Bubblewrap()) == ""


@pytest.mark.parametrize(
    "content", [b"no section\n", b"[global]\ncert = /a\nbroken\n", b"\xff\xfe[\0g\0", b"# caf\xe9"]
)
def test_a_malformed_settings_file_does_not_spoil_the_others(home, monkeypatch, content):
    monkeypatch.delenv("PIP_TRUSTED_HOST", raising=False)
    put(home / ".pip/pip.conf", "[global]\ntrusted-host = good.invalid\n")
    for name in (".config/pip/pip.conf", ".npmrc"):
        put(home / name).write_bytes(content)

    assert host.network_variables()["PIP_TRUSTED_HOST"] == "good.invalid"


def test_loops_and_a_missing_account_do_not_stop_the_sandbox(tmp_path, monkeypatch):
    (tmp_path / "loop").symlink_to("loop")
    put(tmp_path / "a/pyvenv.cfg", f"home = {tmp_path}/b/bin\n")
    put(tmp_path / "b/pyvenv.cfg", f"home = {tmp_path}/a/bin\n")
    monkeypatch.setenv("PATH", f"{tmp_path}/loop:{tmp_path}/a/bin:{os.environ['PATH']}")
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)

    assert start_failure(Bubblewrap()) == ""
