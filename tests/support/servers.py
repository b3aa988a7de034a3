"""Real PostgreSQL and Redis servers on loopback, for as long as a `with` block lasts."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.support import programs


def steady_port():
    """Free, and below those that the system hands out, so that it stays free between restarts."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class _Server(AbstractContextManager):
    ending = signal.SIGTERM

    def __enter__(self):
        self.program = programs.locate(self.name)
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="harnessweb-server-")), steady_port()
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(self.ending)
        self.process.wait()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def kill(self):
        children = psutil.Process(self.process.pid).children()
        self.process.kill()
        self.process.wait()
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(children, 10)

    def _start(self, command, **options):
        log = self.folder / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        while "ready to accept" not in log.read_text().lower():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.02)


class Redis(_Server):
    name = "redis-server"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def start(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        self._start([self.program, *address, "--save", "", "--dir", self.folder])


class Postgres(_Server):
    name = "postgres"
    ending = signal.SIGINT

    def __init__(self, durable=False):
        self._settings = [] if durable else ["-c", "fsync=off"]
        # It refuses to run as root.
        self._options = {"cwd": "/", **({"user": "nobody"} if os.geteuid() == 0 else {})}

    @property
    def url(self):
        return f"postgres://harnessweb@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        if "user" in self._options:
            shutil.chown(self.folder, "nobody")
        flags = ["--username=harnessweb", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        command = [programs.locate("initdb"), *flags, self.folder / "data"]
        subprocess.run(command, check=True, capture_output=True, **self._options)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [self.program, "-D", self.folder / "data", *address, *self._settings]
        self._start(command, **self._options)


def new_database(url):
    """The URL of an empty one on the same server."""
    name = f"db_{os.urandom(6).hex()}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"
