"""A whole install in real processes, each of which can be killed and started again."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress

import httpx2
import psutil
import psycopg

from tests.support.cli import COMMAND, Install
from tests.support.model import ScriptedModel
from tests.support.repo import Repo
from tests.support.servers import Postgres, Redis, steady_port
from tests.support.waiting import eventually

_MARK = "HARNESSWEB_SOAK"


class Site(ExitStack):
    """With servers, a second machine has a worker and a data folder of its own."""

    def __init__(self, folder, homes, on_servers, lease_seconds=None, durable=False):
        super().__init__()
        self.folder, self.homes, self.port, self.processes = folder, homes, steady_port(), {}
        self.model = self.enter_context(ScriptedModel())
        self.env = {**self.model.env, _MARK: str(folder)}
        self.redis = self.enter_context(Redis()) if on_servers else None
        if on_servers:
            self.postgres = self.enter_context(Postgres(durable))
            self.env["DATABASE_URL"] = self.postgres.url
            self.env["REDIS_URL"] = self.redis.url
        if lease_seconds:
            shorter = f"from reviews import limits; limits.LEASE_SECONDS = {lease_seconds}"
            (folder / "sitecustomize.py").write_text(shorter)
            self.env["PYTHONPATH"] = str(folder)
        self.commands = {"serve": ["serve", f"--port={self.port}"]}
        self.commands |= {"worker": ["worker"]} if on_servers else {}
        self.log = self.enter_context((folder / "log").open("w"))
        self.callback(self.stop)

    def install(self, name="serve"):
        machine = {"HARNESSWEB_MACHINE": name} if self.redis else {}
        return Install(self.homes / name, **self.env, **machine)

    def add_project(self, features, *flags):
        """Its repository is behind a git server, as one that several machines use has to be."""
        plan = [
            {"id": f"f{n}", "description": f"Add f{n}", "passes": False} for n in range(features)
        ]
        self.repo, port = Repo(self.folder / "app.git"), steady_port()
        self.repo.commit({"feature_list.json": json.dumps(plan, indent=2), "app.py": ""}, "Start")
        self.repo.git("config", "core.bare", "true")
        daemon = [
            f"{self.repo.git('--exec-path')}/git-daemon",
            "--listen=127.0.0.1",
            f"--port={port}",
        ]
        daemon += [f"--base-path={self.folder}", "--export-all", "--enable=receive-pack"]
        self.callback(self.enter_context(subprocess.Popen(daemon, stderr=self.log)).terminate)
        url = f"git://127.0.0.1:{port}/app.git"
        self.install().run("project", "add", "app", url, "--mode=simple", *flags)
        token = self.install().run("token", "Reviewer", "--scope=act").stdout.strip()
        self.api = self.enter_context(
            httpx2.Client(
                base_url=f"http://127.0.0.1:{self.port}/api/v1/projects/app/",
                headers={"Authorization": f"Bearer {token}"},
                trust_env=False,
                timeout=5,
            )
        )

    def start(self):
        """Whatever is not running, as a service manager would."""
        for name, arguments in self.commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                env = os.environ | self.install(name).env
                self.processes[name] = subprocess.Popen(
                    [*COMMAND, *arguments], env=env, stdout=self.log, stderr=self.log
                )

    def stop(self):
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()

    def workers(self):
        """Each worker's process, by its id."""
        found = {}
        for process in self.processes.values():
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                for each in (root, *root.children()):
                    if "worker" in each.cmdline():
                        found[each.pid] = each
        return found

    def signal_workers(self, number=signal.SIGKILL):
        workers = list(self.workers().values())
        for worker in workers:
            with suppress(psutil.Error):
                worker.send_signal(number)
        return workers

    def leftovers(self):
        """Processes that this install started, or that work in its folders."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_marked = process.environ().get(_MARK) == str(self.folder)
                if is_marked or f"{self.homes}/" in " ".join(process.cmdline()):
                    found.append(process.cmdline())
        return found

    def workspaces(self):
        return list(self.homes.glob("*/cache/workspaces/*"))

    def query(self, sql):
        if self.redis:
            with psycopg.connect(self.env["DATABASE_URL"], autocommit=True) as database:
                return database.execute(sql).fetchall()
        with closing(sqlite3.connect(self.homes / "serve/harnessweb.sqlite3", 60)) as database:
            return database.execute(sql).fetchall()

    def wait_until_up(self):
        def is_up():
            with suppress(httpx2.TransportError):
                return self.api.get(f"http://127.0.0.1:{self.port}/health/?workers").is_success

        eventually(is_up, 120)
