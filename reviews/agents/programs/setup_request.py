"""Lets an agent program, which has no network, ask the worker to install the dependencies."""

import shlex
import sys
from collections.abc import Callable
from http import HTTPStatus

from reviews.agents.loopback import Answer
from reviews.agents.tools import describe_outcome
from reviews.workspace import files
from reviews.workspace.workspace import Workspace

PROGRAM = "harness-setup"
# What the program sends to the gateway's address.
BODY = {"harness": "setup"}
_CLIENT = f"""
import http.client, json, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("POST", sys.argv[2], json.dumps({BODY}))
reply = connection.getresponse()
sys.stdout.buffer.write(reply.read() + b"\\n")
sys.exit(reply.status != 200)
"""


def install(workspace: Workspace, port: int, path: str) -> None:
    """Put the program on the sandbox's PATH."""
    command = shlex.join([sys.executable, "-I", "-S", "-c", _CLIENT, str(port), path])
    home, name = workspace.folders.home, f".local/bin/{PROGRAM}"
    files.write(home, name, f"#!/bin/sh\nexec {command}\n".encode())
    files.inside(home, name).chmod(0o755)


def answer(workspace: Workspace, checkpoint: Callable[[], None]) -> Answer:
    """Run set-up in a second sandbox on the same files, while the program waits in its own."""
    if not workspace.config.recipe.setup:
        return Answer(HTTPStatus.CONFLICT, "This project has no set-up command.", "text/plain")
    outcome = workspace.update_dependencies_meanwhile(checkpoint)
    status = HTTPStatus.OK if outcome.ok else HTTPStatus.CONFLICT
    return Answer(status, describe_outcome(outcome), "text/plain")
