import json
import logging
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from harnessweb import home
from reviews.errors import Problem
from reviews.management import checkout, plain
from reviews.terminal import stop_hook

logger = logging.getLogger(__name__)


class Command(plain.Command):
    help = "Claude Code's Stop hook: it sends the agent back to work while the verdict is red."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("event", choices=["stop"])

    def handle(self, **_: Any) -> None:
        # Whatever goes wrong here is no fault of the agent's, so the person is told instead.
        try:
            event = json.loads(sys.stdin.read().strip() or "{}")
            work = checkout.open_work(Path(event.get("cwd") or "."), self.warn)
            answer = stop_hook.answer(event, work, home.FOLDER / "cache" / "hook")
        except Exception as error:
            if not isinstance(error, Problem):
                logger.exception("The hook crashed")
            answer = {"systemMessage": f"harnessweb could not check this work. {error}"}
        self.stdout.write(json.dumps(answer))
