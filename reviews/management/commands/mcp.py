from pathlib import Path
from typing import Any

from reviews.management import checkout, plain


class Command(plain.Command):
    help = "Give an agent in this checkout its verdicts and threads, as an MCP server on stdio."

    def handle(self, **_: Any) -> None:
        from reviews.terminal import mcp_server  # Slow to import.

        mcp_server.serve(lambda: checkout.open_work(Path.cwd(), self.warn))
