import sys

import pytest

from reviews import limits

# The service takes any free port, and says which.
SERVER = """
    import pathlib, socket, time
    time.sleep(0.3)
    server = socket.create_server(("127.0.0.1", 0))
    pathlib.Path("port").write_text(str(server.getsockname()[1]))
    time.sleep(600)
"""
CLIENT = "import socket; socket.create_connection(('127.0.0.1', int(open('port').read())))"


def test_the_command_waits_until_the_service_listens(opened):
    files = {"server.py": SERVER, "client.py": CLIENT}
    workspace = opened(files, service=f"{sys.executable} server.py")

    assert workspace.run(f"{sys.executable} client.py").ok


def test_the_command_waits_for_the_projects_own_readiness_check(opened):
    service = "echo noise; sleep 0.3; echo up >/tmp/state; sleep 600"
    workspace = opened(service=service, service_ready="test -s /tmp/state")

    assert workspace.run("cat /tmp/state").output == "up\n"


def test_a_service_that_puts_itself_in_the_background_is_ready_when_it_returns(opened):
    workspace = opened(service="sleep 600 & echo $! >/tmp/pid")

    assert workspace.run("kill -0 $(cat /tmp/pid)").ok


@pytest.mark.parametrize(
    ("service", "cause"),
    [("printf trouble; exit 3", "exited with 3"), ("echo trouble; sleep 600", "was not ready")],
)
def test_a_service_that_does_not_start_is_no_failure_of_the_command(
    opened, monkeypatch, service, cause
):
    monkeypatch.setattr(limits, "SERVICE_SECONDS", 2)

    outcome = opened(service=service).run("echo ran")

    assert outcome.exit_code is None
    assert outcome.fault.startswith(f"could not start (The service {cause}")
    assert outcome.output.startswith("trouble")
    assert "ran" not in outcome.output


def test_set_up_runs_without_the_service_that_it_may_have_to_install(opened):
    assert opened(setup="true", service="exit 1").set_up().ok
