import fcntl
import time
from dataclasses import replace

import pytest

from reviews import limits
from reviews.errors import Interrupted

either_way = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "no sandbox"])
# The lock is free again only once the child has ended.
CHILD = "exec 9>lock; flock 9; {} sleep 600 & echo started"


def assert_child_ended(workspace):
    with (workspace.folders.work / "lock").open() as lock:
        for _ in range(1000):
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
    pytest.fail("The child is still running.")


@either_way
def test_a_command_gets_its_input_and_gives_its_output_and_exit_code(opened, sandboxed):
    heard, workspace = [], opened({"a": "file\n"}, sandboxed=sandboxed)

    outcome = workspace.run(
        r"cat a -; printf '\377\0' >&2; exit 3", stdin="tâche\n", listener=heard.append
    )

    assert (outcome.summary, outcome.output) == ("exited with 3", "file\ntâche\n\ufffd␀")
    assert "".join(heard) == outcome.output


@either_way
def test_a_signal_is_reported_as_a_shell_would(opened, sandboxed):
    assert opened(sandboxed=sandboxed).run("kill -KILL $$").exit_code == 137


@pytest.mark.parametrize("command", ["sleep 600", "exec >&- 2>&-; sleep 600"])
@either_way
def test_a_command_that_hangs_is_ended(opened, sandboxed, command):
    outcome = opened(sandboxed=sandboxed).run(command, seconds=0.1)

    assert (outcome.exit_code, outcome.summary) == (None, "did not finish in 0.1 s")


def test_a_flood_of_output_is_ended(opened):
    heard = []

    outcome = opened().run("yes", listener=heard.append)

    assert (outcome.exit_code, outcome.summary) == (None, "printed more than 64 MB")
    assert len(outcome.output) < limits.OUTPUT_KEPT_BYTES + 100
    assert len("".join(heard)) < 2 * limits.MB


def test_long_output_keeps_its_start_and_its_end(opened):
    outcome = opened().run("seq 200000")

    assert outcome.ok
    assert outcome.output.startswith("1\n2\n")
    assert "bytes left out" in outcome.output
    assert outcome.ending.endswith("199999\n200000")


@pytest.mark.parametrize(("sandboxed", "detach"), [(True, "setsid"), (False, "")])
def test_what_a_command_leaves_in_the_background_ends_with_it(opened, sandboxed, detach):
    workspace = opened(sandboxed=sandboxed)

    assert workspace.run(CHILD.format(detach)).ok
    assert_child_ended(workspace)


@either_way
def test_stopping_the_work_ends_the_command_and_its_children(opened, sandboxed):
    heard, workspace = [], opened(sandboxed=sandboxed)

    def stop_once_started():
        if heard:
            raise Interrupted

    workspace.site = replace(workspace.site, checkpoint=stop_once_started)
    with pytest.raises(Interrupted):
        workspace.run(CHILD.format("") + "; wait", listener=heard.append)

    assert_child_ended(workspace)
