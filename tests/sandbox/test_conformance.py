"""What every back end guarantees. srt is slow to start, so a command often tries several things."""

import fcntl
import os
import pickle
import shlex
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest

from reviews import limits
from reviews.errors import Interrupted
from reviews.sandbox import process
from reviews.sandbox.backends import BACKENDS, Sandbox
from reviews.sandbox.network_bridge import NetworkBridge
from reviews.workspace.opening import open_workspace
from tests.support.sandbox import fetch, put, python
from tests.support.waiting import eventually

MARKS = {Sandbox.SRT: [pytest.mark.needs("srt")]}
SANDBOXES = [
    pytest.param({"sandbox": name}, id=name.value, marks=MARKS.get(name, [])) for name in BACKENDS
]
every_sandbox = pytest.mark.parametrize("backend", SANDBOXES)
every_backend = pytest.mark.parametrize(
    "backend", [*SANDBOXES, pytest.param({"sandboxed": False}, id="no sandbox")]
)


@every_backend
class TestCommands:
    def test_one_gets_its_input_and_gives_its_output_and_exit_code(self, opened, backend):
        heard, workspace = [], opened({"a": "file\n"}, **backend)

        outcome = workspace.run(
            r"cat a -; printf '\377\0' >&2; exit 3", stdin="tâche\n", listener=heard.append
        )

        assert (outcome.summary, outcome.output) == ("exited with 3", "file\ntâche\n\ufffd␀")
        assert "".join(heard) == outcome.output

    @pytest.mark.parametrize(("name", "code"), [("KILL", 137), ("TERM", 143)])
    def test_a_signal_is_reported_as_a_shell_would(self, opened, backend, name, code):
        outcome = opened(**backend).run(f"kill -{name} $$")

        assert (outcome.exit_code, outcome.output) == (code, "")

    def test_words_variables_and_paths_arrive_as_written(self, repo, config, tmp_path, backend):
        awkward = 'it\'s "$(echo a)" `echo b` \\ ! * --debug é\n;'
        project = config(variables=(f"TEXT={awkward}",), **backend)
        project = replace(project, scratch=tmp_path / "it's [a] $folder, *")

        with open_workspace(project, repo.commit({})) as workspace:
            workspace.run(f'printf %s {shlex.quote(awkward)} "$TEXT" >{{report}}')

            assert (workspace.folders.temp / "report").read_text() == awkward * 2

    def test_the_workspace_holds_what_the_command_made_and_no_more(self, opened, backend):
        workspace = opened({".vscode/settings.json": ""}, **backend)

        outcome = workspace.run("touch .gitmodules .vscode/a && git config a.b c && ls -A")

        assert outcome.output.split() == [".git", ".gitmodules", ".vscode"]
        assert workspace.checkout.untracked() == {b".gitmodules", b".vscode/a"}

    def test_one_waits_at_a_door_until_its_port_is_open(self, opened, backend):
        workspace, servers = opened(**backend), []
        caller = (
            "import socket; socket.create_connection(('127.0.0.1', int(open('port').read())))"
            ".sendall(input().encode())"
        )

        def open_port():
            if bridge.is_ready and not servers:
                servers.append(bridge.listen(0))
                put(workspace.folders.work / "port", str(servers[0].getsockname()[1]))
                bridge.start_command()

        workspace.config = replace(workspace.config, checkpoint=open_port)
        with NetworkBridge() as bridge:
            assert not bridge.is_ready
            assert workspace.run(python(caller), stdin="hello\n", bridge=bridge).ok
            with servers[0].accept()[0] as accepted:
                assert accepted.recv(5) == b"hello"


class TestSecrets:
    @every_backend
    def test_the_workers_variables_reach_neither_set_up_nor_tests(
        self, opened, monkeypatch, backend
    ):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-made-up")
        shows_all = "env; cat /proc/[0-9]*/environ" if "sandbox" in backend else "env"
        workspace = opened(setup=shows_all, **backend)

        for outcome in (workspace.set_up(), workspace.run(shows_all)):
            assert "CI=true" in outcome.output
            assert "sk-made-up" not in outcome.output

    @every_sandbox
    @pytest.mark.parametrize("mounted", [False, True], ids=["by default", "inside a mount"])
    def test_home_data_checkout_and_other_workspaces_are_hidden(
        self, opened, tmp_path, backend, mounted
    ):
        workspace = opened(mounts=(str(tmp_path),) if mounted else (), **backend)
        folders = [tmp_path / name for name in ("home", "data", "repo", "other")]
        folders.append(opened().folders.work)
        files = [put(folder / "file", f"Text of {folder.name}\n") for folder in folders]

        outcome = workspace.run(f"cat {' '.join(map(str, files))} 2>/dev/null; touch made")

        assert (outcome.ok, outcome.output) == (True, "Text of other\n" if mounted else "")

    @every_sandbox
    def test_they_are_hidden_in_a_mount_that_is_named_through_a_link(
        self, opened, tmp_path, tmp_path_factory, backend
    ):
        (link := tmp_path_factory.mktemp("links") / "link").symlink_to(tmp_path)
        workspace, names = opened(mounts=(str(link),), **backend), ("data", "repo", "other")
        for name in names:
            put(tmp_path / name / "file", f"Text of {name}\n")
        files = " ".join(f"{top}/{name}/file" for top in (link, tmp_path) for name in names)

        outcome = workspace.run(f"cat {files} 2>/dev/null")

        assert set(outcome.output.splitlines()) == {"Text of other"}

    @every_sandbox
    def test_toolchains_under_home_work_and_the_credentials_beside_them_do_not_show(
        self, opened, home, monkeypatch, backend
    ):
        put(home / ".tool/bin/greet", f"#!/bin/sh\ncat {home}/.tool/lib/greeting\n")
        put(home / ".tool/lib/greeting", "hello\n")
        (home / "links").mkdir()
        (home / "links/deno").symlink_to(put(home / "opt/deno/bin/deno", "#!/bin/sh\necho here\n"))
        names = (".tool/credentials", ".tool/src/private.go", ".tool/conf/settings.xml", ".netrc")
        secrets = " ".join(str(put(home / name)) for name in names)
        monkeypatch.setenv("PATH", f"{home}/.tool/bin:{home}/links:{home}", prepend=os.pathsep)

        outcome = opened(**backend).run(f"greet; deno; cat {secrets} 2>/dev/null")

        assert outcome.output == "hello\nhere\n"

    @every_sandbox
    def test_go_finds_what_it_needs_to_build_its_own_library(
        self, opened, home, monkeypatch, backend
    ):
        names = ("pkg/tool/compile", "pkg/include/textflag.h", "src/fmt/print.go")
        needed = " ".join(str(put(home / "go" / name, f"{name}\n")) for name in names)
        put(home / "go/bin/go", f"#!/bin/sh\ncat {needed}\n")
        monkeypatch.setenv("PATH", f"{home}/go/bin", prepend=os.pathsep)

        assert tuple(opened(**backend).run("go").output.split()) == names

    @every_sandbox
    def test_a_program_named_by_the_project_comes_in_but_not_one_named_by_an_agent(
        self, opened, tmp_path, backend
    ):
        script = put(tmp_path / "check.sh", "#!/bin/sh\necho checked\n")
        workspace = opened(**backend)

        assert workspace.run(f"{script} --all").output == "checked\n"
        assert workspace.run(f"sh {script}").output == "checked\n"
        assert workspace.run(f"{script} --all", by_agent=True).exit_code == 127

    @every_sandbox
    def test_set_up_gets_index_settings_and_files_without_their_passwords(
        self, opened, home, monkeypatch, backend
    ):
        for name in ("PIP_INDEX_URL", "npm_config_registry"):
            monkeypatch.delenv(name, raising=False)
        for name in ("simple/index.html", "packages/a.whl", "private/key"):
            put(home / "mirror" / name, "")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"file://{home}/mirror/simple/")
        monkeypatch.setenv("https_proxy", "ada:hunter2@proxy.invalid:3128")
        monkeypatch.setenv("SSL_CERT_FILE", str(put(home / "ca.pem", "A certificate\n")))
        put(home / ".pip/pip.conf", "[global]\nindex-url = https://ada:hunter2@pip.invalid\n")
        put(home / ".npmrc", "registry=https://npm.invalid\n_authToken=hunter2\n")
        workspace = opened(setup=f'env; cat "$SSL_CERT_FILE"; echo $(ls {home}/mirror)', **backend)

        output = workspace.set_up().output

        assert "hunter2" not in output
        assert set(output.splitlines()) >= {
            "PIP_INDEX_URL=https://pip.invalid",
            "npm_config_registry=https://npm.invalid",
            "A certificate",
            "packages simple",
        }
        assert ".invalid" not in workspace.run("env").output


@every_sandbox
class TestWrites:
    def test_only_the_commands_own_folders_and_a_writable_mount_are_changed(
        self, opened, repo, home, tmp_path, backend
    ):
        shown, given = (put(tmp_path / name / "file").parent for name in ("shown", "given"))
        workspace = opened(mounts=(str(shown), f"{given}:rw"), **backend)
        own = workspace.folders
        others = [tmp_path, home, repo.path, tmp_path / "data", own.work.parent, shown, given]

        workspace.run(
            f'for d in . .. "$HOME" "$TMPDIR" {" ".join(map(str, others))}; do touch $d/mark; done'
        )

        folders = {own.work, own.home, own.temp, *others}
        marked = {folder for folder in folders if (folder / "mark").exists()}
        assert marked == {own.work, own.home, own.temp, given}

    def test_a_command_has_no_privileges_and_the_system_is_read_only(self, opened, backend):
        outcome = opened(**backend).run(
            "grep CapEff /proc/self/status; "
            f"for d in / /usr /etc/passwd {sys.prefix} .; do test -w $d && echo $d; done"
        )

        assert outcome.output.split() == ["CapEff:", "0000000000000000", "."]

    def test_neither_files_nor_variables_act_on_the_sandbox_program(
        self, opened, home, tmp_path, backend
    ):
        secret = put(tmp_path / "secret")
        lax = '{"network": {"allowedDomains": [], "deniedDomains": []}, "filesystem": '
        lax += '{"denyRead": [], "allowWrite": [], "denyWrite": []}}'
        variables = (
            "LD_LIBRARY_PATH=lib", "NODE_OPTIONS=--no-such-option", "PYTHONHOME=nowhere",
            "BASH_ENV=$(echo early >&2)", "SRT_DEBUG=1",
        )  # fmt: skip
        files = {"lib/libcap.so.2": "not a library", ".srt-settings.json": lax}
        workspace = opened(files, variables=variables, **backend)
        for folder in (home, workspace.folders.home):
            put(folder / ".srt-settings.json", lax)

        outcome = workspace.run(f'echo $LD_LIBRARY_PATH "$NODE_OPTIONS"; cat {secret} 2>/dev/null')

        assert outcome.output == "lib [NODE_OPTIONS]\n"


@every_sandbox
class TestNetwork:
    def test_it_is_on_for_set_up_only(self, opened, server, monkeypatch, backend):
        index = server()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{index.address}/simple")
        workspace = opened(setup=fetch(index, path="/set-up"), **backend)

        assert workspace.set_up().ok
        assert workspace.run(fetch(index, path="/test")).ok
        assert index.asked == ["/set-up"]

    def test_a_project_can_leave_it_on(self, opened, server, monkeypatch, backend):
        index = server()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{index.address}/simple")

        opened(network=True, **backend).run(fetch(index))

        assert index.asked == ["/"]

    def test_the_machines_unix_sockets_are_out_of_reach_but_its_own_work(
        self, opened, tmp_path, monkeypatch, backend
    ):
        monkeypatch.chdir(tmp_path)  # A socket's name has to be short.
        abstract = f"harnessweb-test-{os.getpid()}"
        reach = (
            "import os, socket, sys\n"
            "own = socket.create_server('own', family=socket.AF_UNIX)\n"
            "for name in ('own', '\\0' + sys.argv[1]):\n"
            "    print(socket.socket(socket.AF_UNIX).connect_ex(name) == 0)\n"
            "print(os.path.exists(sys.argv[2]))"
        )
        with (
            socket.create_server("socket", family=socket.AF_UNIX),
            socket.create_server(f"\0{abstract}", family=socket.AF_UNIX),
        ):
            outcome = opened(**backend).run(python(reach, abstract, tmp_path / "socket"))

        assert outcome.output.split() == ["True", "False", "False"]


# It leaves its parent and its session. The lock is free again only once it has ended.
DAEMON = (
    "exec 9>lock; flock 9; (setsid sh -c 'touch up; exec sleep 600' &); "
    "until test -e up; do sleep 0.01; done; echo started"
)
WORKER = """
import pickle, sys
from pathlib import Path
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.workspace import Workspace
recipe, folder, command = pickle.load(sys.stdin.buffer)
Workspace(WorkspaceConfig(None, recipe, folder.parent), "", folder).run(
    command, listener=lambda text: print(text, flush=True)
)
"""


def daemon_has_ended(workspace):
    with (workspace.folders.work / "lock").open() as lock, suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@every_backend
class TestNoProcessSurvives:
    def test_the_end_of_the_command(self, opened, backend):
        workspace = opened(**backend)

        assert workspace.run(DAEMON).ok
        assert daemon_has_ended(workspace)

    def test_a_stop(self, opened, backend):
        heard, workspace = [], opened(**backend)

        def stop_once_started():
            if heard:
                assert not daemon_has_ended(workspace)
                raise Interrupted

        workspace.config = replace(workspace.config, checkpoint=stop_once_started)
        with pytest.raises(Interrupted):
            workspace.run(f"{DAEMON}; sleep 600", listener=heard.append)

        assert daemon_has_ended(workspace)

    def test_the_killing_of_the_worker(self, opened, backend):
        workspace = opened(**backend)
        order = (workspace.config.recipe, workspace.folders.work.parent, f"{DAEMON}; sleep 600")

        with subprocess.Popen(
            [sys.executable, "-c", WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as worker:
            pickle.dump(order, worker.stdin)
            worker.stdin.close()
            said = worker.stdout.readline()
            was_running = not daemon_has_ended(workspace)
            worker.kill()

        assert said == b"started\n"
        assert was_running
        eventually(lambda: daemon_has_ended(workspace))


@every_backend
class TestBounds:
    @pytest.mark.parametrize("command", ["sleep 600", "exec >&- 2>&-; sleep 600"])
    def test_a_command_that_hangs_is_ended(self, opened, monkeypatch, backend, command):
        heard, workspace = [], opened(**backend)
        # Its time is up as soon as it has started, however long that takes.
        monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: 61 * len(heard)))

        outcome = workspace.run(f"{DAEMON}; {command}", seconds=60, listener=heard.append)

        assert (outcome.exit_code, outcome.summary) == (None, "did not finish in 60 s")
        assert outcome.output == "started\n"
        assert daemon_has_ended(workspace)

    def test_a_flood_of_output_is_ended(self, opened, backend):
        heard = []

        outcome = opened(**backend).run("yes", listener=heard.append)

        assert (outcome.exit_code, outcome.summary) == (None, "printed more than 64 MB")
        assert len(outcome.output) < limits.OUTPUT_KEPT_BYTES + 100
        assert len("".join(heard)) < 2 * limits.MB

    def test_long_output_keeps_its_start_and_its_end(self, opened, backend):
        outcome = opened(**backend).run("seq 200000")

        assert outcome.ok
        assert outcome.output.startswith("1\n2\n")
        assert "bytes left out" in outcome.output
        assert outcome.ending.endswith("199999\n200000")

    def test_memory_is_summed_over_all_processes_daemons_included(self, opened, backend):
        hold = python("import time; held = b'x' * 110 * 2**20; time.sleep(600)")

        outcome = opened(memory_mb=200, **backend).run(f"(setsid {hold} &); {hold}", seconds=60)

        assert (outcome.exit_code, outcome.summary) == (None, "used more than 200 MB of memory")

    def test_memory_that_is_only_reserved_or_is_shared_does_not_add_up(
        self, opened, monkeypatch, backend
    ):
        monkeypatch.setattr(limits, "USAGE_WATCH_SECONDS", 0.02)
        share = (
            "import mmap, os, time; reserved = mmap.mmap(-1, 2**30); held = b'x' * 60 * 2**20; "
            "os.fork(); os.fork(); time.sleep(0.6)"
        )

        assert opened(memory_mb=200, **backend).run(python(share)).ok

    def test_processes_and_files_are_capped(self, opened, monkeypatch, backend):
        monkeypatch.setattr(limits, "COMMAND_PROCESSES", 30)
        monkeypatch.setenv("HARNESSWEB_WORKSPACE_GB", "0.02")
        workspace = opened(**backend)

        many = workspace.run("for n in $(seq 40); do sleep 60 & done; wait", seconds=60)
        large = workspace.run(
            "for n in $(seq 60); do head -c 5000000 /dev/zero > $n; sleep 0.3; done", seconds=60
        )

        assert many.summary == "ran more than 30 processes at once"
        assert large.summary == "filled its workspace with more than 0.02 GB"
