"""The real `harnessweb` command, in processes of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.waiting import eventually

COMMAND = [str(Path(sys.executable).with_name("harnessweb"))]


@dataclass
class Server:
    process: subprocess.Popen
    link: str

    @property
    def url(self):
        return self.link.partition("/sign-in/")[0]

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Install:
    def __init__(self, home, **env):
        self.home, self.env = home, {"HARNESSWEB_HOME": str(home), **env}

    def run(self, *arguments, expect=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def status(self, project):
        listed = json.loads(self.run("status", project, "--wait", "--format=json").stdout)
        return {feature["id"]: feature for feature in listed["features"]}

    @contextmanager
    def serving(self, *flags):
        log = self.home.with_suffix(".log")
        with log.open("w") as output:
            process = subprocess.Popen(
                [*COMMAND, "serve", "--port=0", *flags],
                env=os.environ | self.env,
                stdout=output,
                stderr=output,
            )
        try:
            eventually(lambda: "/sign-in/" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield Server(
                process, next(word for word in log.read_text().split() if "/sign-in/" in word)
            )
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(30)
        assert "Traceback" not in log.read_text(), log.read_text()
