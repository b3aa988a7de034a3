import os
import signal
from argparse import ArgumentParser
from threading import Event
from typing import Any

from harnessweb import startup, supervisor
from harnessweb.supervisor import Child
from reviews import limits
from reviews.agents import providers
from reviews.management import base
from reviews.sandbox import apparmor
from reviews.sandbox.backends import BACKENDS, choose
from reviews.workflow.demo import install as install_demo
from reviews.workflow.people import accounts, links


class Command(base.Command):
    help = "Migrate, then run the web server, the workers and the reconciler until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add the sample project")
        parser.add_argument("--host", default=links.DEFAULT_HOST, help="default: %(default)s")
        parser.add_argument(
            "--port", type=int, default=links.DEFAULT_PORT, help="default: %(default)s"
        )

    def handle(self, *, demo: bool, host: str, port: int, **_: Any) -> None:
        with startup.only_server():
            self._serve(demo, host, port)

    def _serve(self, demo: bool, host: str, port: int) -> None:
        listener = supervisor.listen(host, port)
        links.remember_address(host, listener.getsockname()[1])
        os.environ.setdefault("HARNESSWEB_HOSTS", "*" if host in ("0.0.0.0", "::") else host)
        stop = Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stop.set())

        socket = listener.fileno()
        children = [Child("web server", "harnessweb.web", str(socket), keep=[socket])]
        try:
            children += (
                Child(f"{queue} worker", "harnessweb", "worker", f"--queue={queue}")
                for queue in limits.QUEUE_THREADS
            )
            if demo:
                install_demo()
            self._greet()
            while not stop.wait(0.2):
                for child in children:
                    child.revive()
        finally:
            supervisor.end(children)

    def _greet(self) -> None:
        if unavailable_reason := BACKENDS[choose()].unavailable_reason():
            self.warn(
                f"No sandbox works here: {unavailable_reason}. "
                "A project runs commands only once you choose “no sandbox” in its settings."
            )
            if advice := apparmor.advice():
                self.warn(advice)
        if providers.ANTHROPIC not in providers.available():
            self.say(
                f"{providers.NO_KEY}, so by default no model builds or judges. The rest works."
            )
        self.say("harnessweb is running. Ctrl-C ends it. Sign in within an hour at")
        self.say(links.sign_in_link(accounts.owner()))
        self.stdout.flush()
