"""Real `serve` processes, driven from the command line."""

import signal
import socket

import psutil
import pytest
import redis

from tests.support import sample
from tests.support.servers import Redis
from tests.support.waiting import eventually

FAILS_THEN_PASSES = "test $HARNESS_ROUND = 1 && echo BROKEN > greet.py || : > greet.py"


@pytest.fixture
def add_project(install, repo):
    repo.commit(sample.FILES)
    flags = ["--test", sample.TEST, "--generator-command"]
    return lambda generator: install.run("project", "add", "app", repo.path, *flags, generator)


@pytest.fixture
def redis_url():
    with Redis() as server:
        yield server.url


def running(server, words):
    return [child for child in server.children() if is_alive(child, words)]


def is_alive(process, words=""):
    try:
        return process.status() != "zombie" and " ".join(process.cmdline()).endswith(words)
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_the_loop_on_redis(install, repo, add_project, redis_url):
    install.env["REDIS_URL"] = redis_url
    with install.serving(), redis.Redis.from_url(redis_url) as broker:
        add_project(FAILS_THEN_PASSES)
        install.run("run", "app", "--feature=greet")
        assert install.status("app")["greet"].items() >= {"round": 2, "verdict": "pass"}.items()
        assert "Merged greet into main" in install.run("merge", "app", "greet", "--round=2").stdout
        assert broker.info("commandstats")["cmdstat_lpush"]["calls"] >= 7
    assert (repo.path / "greet.py").exists()
    assert not (install.home / "queue.sqlite3").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
@pytest.mark.slow
def test_every_process_ends_with_serve_and_the_work_goes_on_at_the_next_start(
    install, add_project, ending
):
    add_project("test -e greet.py || { touch greet.py; sleep 600; }")
    install.run("run", "app", "--feature=greet")
    with install.serving() as server:
        eventually(lambda: running(server, "sleep 600"))
        children = server.children()
        server.process.send_signal(ending)
        eventually(lambda: not any(map(is_alive, children)))
    with install.serving():
        assert install.status("app")["greet"].items() >= {"round": 2, "verdict": "pass"}.items()


def test_a_second_serve_names_the_first_and_a_worker_that_dies_is_started_again(install):
    with install.serving() as server:
        assert f"already running at {server.url}." in install.run("serve", expect=1).stderr

        (worker,) = running(server, "--queue=quick")
        worker.kill()
        eventually(lambda: set(running(server, "--queue=quick")) - {worker})


def test_a_port_in_use_is_named(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = install.run("serve", f"--port={port}", expect=1).stderr
    assert said == f"Port {port} is already in use. Choose another with --port.\n"
