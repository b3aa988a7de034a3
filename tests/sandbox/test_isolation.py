import os
import socket
import sys

import pytest

from reviews.errors import Problem
from reviews.sandbox import bubblewrap


def put(path, text="private\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def connect():
    """A command that succeeds only if it reaches a listener on this machine's loopback."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        yield f'{sys.executable} -c "import socket; socket.create_connection({address}, 5)"'


@pytest.mark.parametrize("sandboxed", [True, False])
def test_the_workers_variables_reach_neither_set_up_nor_tests(opened, monkeypatch, sandboxed):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-made-up")
    workspace = opened(setup="env", sandboxed=sandboxed)

    for outcome in (workspace.set_up(), workspace.run("env")):
        assert "CI=true" in outcome.output
        assert "sk-made-up" not in outcome.output


@pytest.mark.parametrize("mounted", [False, True], ids=["by default", "inside a mount"])
def test_the_home_folder_the_data_folder_and_the_checkout_are_hidden(opened, tmp_path, mounted):
    workspace = opened(mounts=(str(tmp_path),) if mounted else ())
    for folder in ("home", "data", "repo", "other"):
        put(tmp_path / folder / "file", f"Text of {folder}\n")

    output = workspace.run(f"cat {tmp_path}/*/file 2>/dev/null").output

    assert output == ("Text of other\n" if mounted else "")


def test_a_toolchain_under_home_works_and_the_credentials_beside_it_do_not_show(
    opened, home, monkeypatch
):
    put(home / ".tool/bin/greet", f"#!/bin/sh\ncat {home}/.tool/lib/greeting\n")
    put(home / ".tool/lib/greeting", "hello\n")
    secrets = [put(home / ".tool/credentials"), put(home / ".netrc")]
    monkeypatch.setenv("PATH", f"{home}/.tool/bin:{home}", prepend=os.pathsep)

    outcome = opened().run(f"greet; cat {secrets[0]} {secrets[1]} 2>/dev/null")

    assert outcome.output == "hello\n"


def test_a_toolchain_that_is_only_linked_from_the_path_works(opened, home, monkeypatch):
    (home / "links").mkdir()
    (home / "links/deno").symlink_to(put(home / "opt/deno/bin/deno", "#!/bin/sh\necho here\n"))
    monkeypatch.setenv("PATH", f"{home}/links", prepend=os.pathsep)

    assert opened().run("deno").output == "here\n"


def test_a_program_named_by_the_project_comes_in_but_not_one_named_by_an_agent(opened, tmp_path):
    script, workspace = put(tmp_path / "check.sh", "#!/bin/sh\necho checked\n"), opened()

    assert workspace.run(f"{script} --all").output == "checked\n"
    assert workspace.run(f"sh {script}").output == "checked\n"
    assert workspace.run(f"{script} --all", by_agent=True).exit_code == 127


def test_commands_are_not_root_and_can_write_only_to_their_own_folders(opened):
    outcome = opened().run(
        'id -un; grep CapEff /proc/self/status; for d in / /usr /etc . "$HOME" "$TMPDIR"; '
        'do test -w "$d" && echo "$d"; done'
    )

    assert outcome.output.split() == [
        "sandbox", "CapEff:", "0000000000000000", ".", "/sandbox/home", "/tmp",
    ]  # fmt: skip


def test_the_candidates_libraries_are_not_loaded_into_the_sandbox_program(opened):
    workspace = opened({"lib/libcap.so.2": "not a library"}, variables=("LD_LIBRARY_PATH=lib",))

    assert workspace.run("echo $LD_LIBRARY_PATH").output == "lib\n"


def test_the_network_is_on_for_set_up_only(opened, connect):
    workspace = opened(setup=connect)

    assert workspace.set_up().ok
    assert "ConnectionRefusedError" in workspace.run(connect).output


def test_a_project_can_leave_the_network_on(opened, connect):
    assert opened(network=True).run(connect).ok


def test_a_unix_socket_of_the_machine_is_out_of_reach(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's name has to be short.
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")

        assert opened().run(f"test -S {tmp_path}/socket").exit_code == 1


def test_set_up_gets_proxy_and_index_settings_without_their_passwords(opened, home, monkeypatch):
    for name in ("PIP_INDEX_URL", "npm_config_registry"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", "ada:hunter2@proxy.invalid:3128")
    monkeypatch.setenv("SSL_CERT_FILE", str(put(home / "ca.pem", "A certificate\n")))
    put(home / ".config/pip/pip.conf", "[global]\nindex-url = https://ada:hunter2@pip.invalid\n")
    put(home / ".npmrc", "registry=https://npm.invalid\n_authToken=hunter2\n")
    workspace = opened(setup='env; cat "$SSL_CERT_FILE"')

    output = workspace.set_up().output

    assert "hunter2" not in output
    assert set(output.splitlines()) >= {
        "https_proxy=proxy.invalid:3128",
        "PIP_INDEX_URL=https://pip.invalid",
        "npm_config_registry=https://npm.invalid",
        "A certificate",
    }
    assert ".invalid" not in workspace.run("env").output


def test_set_up_sees_the_files_of_an_index_on_disk_and_no_more(opened, home, monkeypatch):
    for name in ("simple/index.html", "packages/a.whl", "private/key"):
        put(home / "mirror" / name, "")
    monkeypatch.setenv("PIP_INDEX_URL", f"file://{home}/mirror/simple/")

    assert opened(setup=f"ls {home}/mirror").set_up().output.split() == ["packages", "simple"]


@pytest.fixture
def no_programs(tmp_path, monkeypatch):
    """A folder that is the only place where bubblewrap is looked for."""
    folder, which = tmp_path / "programs", bubblewrap.shutil.which
    monkeypatch.setattr(bubblewrap.shutil, "which", lambda name: which(name, path=folder))
    bubblewrap._probe.cache_clear()
    yield folder
    bubblewrap._probe.cache_clear()


def test_without_bubblewrap_nothing_runs_until_no_sandbox_is_chosen(opened, no_programs):
    with pytest.raises(Problem, match=r"bubblewrap is not installed.*--no-sandbox"):
        opened()

    assert opened(sandboxed=False).run("echo ran").output == "ran\n"


def test_a_bubblewrap_that_cannot_start_is_quoted(opened, no_programs):
    put(no_programs / "bwrap", "#!/bin/sh\necho No user namespaces >&2; exit 1\n")

    with pytest.raises(Problem, match=r"No sandbox works here: .*\(No user namespaces\)"):
        opened()
