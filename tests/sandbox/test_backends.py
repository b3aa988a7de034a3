"""Which back end a project gets, and what is particular to each."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from reviews.errors import Problem
from reviews.sandbox import bubblewrap, domains, reaper, runtime
from reviews.sandbox.backends import Sandbox, choose, unavailable_reasons
from reviews.sandbox.base import Access, Mount
from reviews.sandbox.view import visible_paths
from tests.support.sandbox import fetch, put


@pytest.mark.parametrize(
    ("platform", "wanted", "listed", "chosen"),
    [
        ("linux", "auto", [], "bubblewrap"),
        ("linux", "auto", ["*.example.com", "localhost:3141", "[::1]:80"], "srt"),
        ("linux", "srt", [], "srt"),
        ("darwin", "auto", [], "srt"),
    ],
)
def test_the_choice(monkeypatch, platform, wanted, listed, chosen):
    monkeypatch.setattr(sys, "platform", platform)

    assert choose(Sandbox(wanted), listed) == chosen


@pytest.mark.parametrize("typed", ["*", "*.com", "https://a.example", "a.example:70000", "a b.c"])
def test_what_is_not_a_domain_is_refused(typed):
    with pytest.raises(Problem, match="is not a domain"):
        choose(domains=[typed])


def test_bubblewrap_does_not_pretend_to_keep_to_a_list(opened):
    with pytest.raises(Problem, match="cannot keep to a list"):
        opened(sandbox=Sandbox.BUBBLEWRAP, domains=("example.com",))


@pytest.fixture
def no_programs(tmp_path, monkeypatch):
    """A folder that is the only place where the sandbox programs are looked for."""
    folder, which = tmp_path / "programs", shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, path=None: which(name, path=folder))
    for module in (bubblewrap, runtime):
        monkeypatch.setattr(module, "_probe", module._probe.__wrapped__)
    return folder


def test_without_a_sandbox_nothing_runs_until_no_sandbox_is_chosen(opened, no_programs):
    assert unavailable_reasons()["srt"].startswith("srt is not installed (npm install")
    with pytest.raises(Problem, match=r"bubblewrap is not installed.*--no-sandbox"):
        opened()

    assert opened(sandboxed=False).run("echo ran").output == "ran\n"


def test_a_sandbox_that_cannot_start_is_quoted_and_a_namesake_is_found_out(no_programs):
    put(no_programs / "bwrap", "#!/bin/sh\necho No user namespaces >&2; exit 1\n")
    put(no_programs / "srt", "#!/bin/sh\necho Subtitles\n")

    assert unavailable_reasons() == {
        "bubblewrap": "bubblewrap cannot start (No user namespaces)",
        "srt": "srt cannot start (Subtitles)",
    }


def test_under_bubblewrap_nobody_is_root_and_set_up_gets_our_proxy(opened, monkeypatch):
    monkeypatch.setenv("https_proxy", "ada:hunter2@proxy.invalid:3128")

    outcome = opened(setup="id -un; pwd; echo $https_proxy").set_up()

    assert outcome.output.split() == ["sandbox", "/workspace", "http://127.0.0.1:43128"]


@pytest.mark.needs("srt")
def test_a_list_is_all_that_is_reached_and_only_while_the_network_is_on(
    opened, server, monkeypatch
):
    listed, index = server(), server()
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{index.address}/simple")
    around_the_proxy = f"env -i {fetch(listed, index, path='/direct')}"
    setup = f"{fetch(listed, index, path='/set-up')} && {around_the_proxy}"
    workspace = opened(setup=setup, domains=(listed.address,))

    assert workspace.set_up().ok
    assert workspace.run(fetch(listed, path="/test")).ok
    assert (listed.asked, index.asked) == (["/set-up"], [])


@pytest.mark.needs("srt")
def test_with_no_list_srt_reaches_indexes_only_and_through_the_machines_proxy(
    opened, server, monkeypatch
):
    proxy, other = server(), server()
    for name in ("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://{proxy.address}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", "http://index.invalid/simple")
    setup = f"{fetch(other)} http://other.invalid/ http://index.invalid/simple"

    assert opened(setup=setup, sandbox=Sandbox.SRT).set_up().ok
    assert (proxy.asked, other.asked) == (["http://index.invalid/simple"], [])


def test_the_usual_list_adds_the_machines_indexes_to_the_public_ones():
    added = domains.default_domains(
        {
            "PIP_EXTRA_INDEX_URL": "file:///wheels https://a.invalid:8443/simple http://bare/",
            "npm_config_registry": "https://b.invalid",
            "GOPROXY": "https://c.invalid,direct",
            "https_proxy": "http://proxy.invalid",
        }
    )

    assert added == [*domains.default_domains({}), "a.invalid:8443", "b.invalid", "c.invalid"]


def test_on_macos_srt_is_told_to_allow_no_unix_socket_but_the_commands_own(opened, monkeypatch):
    folders = opened().folders
    monkeypatch.setattr(sys, "platform", "darwin")

    with runtime.Runtime().launch(["true"], {}, folders, Access()) as launch:
        settings = json.loads(folders.temp.with_name("srt.json").read_text())

    assert not launch.cwd.exists()
    assert settings["network"] == {
        "allowedDomains": [],
        "deniedDomains": [],
        "allowLocalBinding": True,
        "allowUnixSockets": [str(folders.work), str(folders.home), str(folders.temp)],
    }
    assert {"path": str(folders.work), "literal": True} in settings["filesystem"]["allowRead"]


def test_the_reaper_finds_descendants_without_proc_too(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        monkeypatch.setattr(sys, "platform", "darwin")
        found = reaper._descendants()

    assert child.pid in found
    assert not {os.getpid(), os.getppid()} & set(found)


def test_a_link_to_the_root_shows_no_more_than_the_root_does(tmp_path):
    (link := tmp_path / "all").symlink_to("/")
    (data := tmp_path / "data").mkdir()

    showing = visible_paths(Access(mounts=(Mount(link),), hidden=(data,)))

    assert showing[link / data.relative_to("/")] is None
