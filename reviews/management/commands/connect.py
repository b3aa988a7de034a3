import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from harnessweb import home
from reviews.management import checkout, plain
from reviews.terminal import claude_code
from reviews.terminal.server import Server


class Command(plain.Command):
    help = "Give Claude Code in this checkout harnessweb's MCP server and its Stop hook."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", choices=["claude-code"])

    def handle(self, **_: Any) -> None:
        work = checkout.open_work(Path.cwd(), self.warn)
        variables = {"HARNESSWEB_HOME": str(home.FOLDER)} if "HARNESSWEB_HOME" in os.environ else {}
        claude_code.set_up(work.tree, variables)
        self.say(
            f"Claude Code in {work.tree.top} now works with the project {work.project['name']}."
        )
        self.say(f"The hook is in {claude_code.SETTINGS}, and “claude mcp list” shows the server.")
        if Server.from_environment():
            self.say(
                "Start Claude Code with HARNESSWEB_URL and HARNESSWEB_TOKEN set, as they are now."
            )
