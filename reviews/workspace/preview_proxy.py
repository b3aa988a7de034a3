"""Lets a person's browser reach a running app, under a host name made up for the occasion.

Browsers send a host's cookies to all of its ports, so a port of its own would not be enough. The
name cannot be guessed, and is the only one answered to.
"""

import re
import secrets
import socket
import time
from contextlib import ExitStack

from reviews.sandbox.network_bridge import relaying
from reviews.workspace.app import Server

_HEAD_BYTES, _HEAD_SECONDS = 32_768, 10


class PreviewProxy(ExitStack):
    def __init__(self, app: Server, domain: str) -> None:
        super().__init__()
        server = socket.create_server(("127.0.0.1" if domain == "localhost" else "", 0))
        self._host = f"{secrets.token_hex(12)}.{domain}:{server.getsockname()[1]}"
        self.app, self.url, self.used_at = app, f"http://{self._host}/", time.monotonic()
        self.enter_context(relaying(server, self._admit))

    def _admit(self, client: socket.socket) -> socket.socket:
        """A browser keeps a connection for one host, so its first request speaks for the rest."""
        client.settimeout(_HEAD_SECONDS)
        head = client.recv(_HEAD_BYTES, socket.MSG_PEEK).partition(b"\r\n\r\n")[0]
        client.settimeout(None)
        if re.findall(rb"(?im)^host: *(\S+)", head) != [self._host.encode()]:
            client.recv(_HEAD_BYTES)
            client.sendall(b"HTTP/1.1 421 Misdirected Request\r\nContent-Length: 0\r\n\r\n")
            raise ConnectionRefusedError
        self.used_at = time.monotonic()
        return self.app.connect()
