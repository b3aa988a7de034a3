import argparse
from contextlib import suppress
from pathlib import Path

from board.server import Server

parser = argparse.ArgumentParser(prog="python3 -m board", description="Serve the task board.")
parser.add_argument("--port", type=int, default=8100, help="0 picks a free one")
parser.add_argument("--data", type=Path, default="tasks.json", help="where tasks are kept")
options = parser.parse_args()

with Server(options.port, options.data) as server, suppress(KeyboardInterrupt):
    print(f"Serving at {server.url}", flush=True)
    server.serve_forever()
