"""The sandbox is tested through a workspace, which is how every command reaches it."""

from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.workspace.conftest import config, home, opened

__all__ = ["config", "home", "opened"]


class _Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    """Starts a web server on loopback, which notes the paths that it is `asked` for."""

    def start():
        made = stack.enter_context(HTTPServer(("127.0.0.1", 0), _Greeter))
        made.asked, made.address = [], f"127.0.0.1:{made.server_port}"
        Thread(target=made.serve_forever, args=[0.02]).start()
        stack.callback(made.shutdown)
        return made

    with ExitStack() as stack:
        yield start
