"""Lets a person's browser reach a running app, under a random host name.

Browsers send a host's cookies to all of its ports, so a separate port would not keep the
dashboard's cookies from the app. The name cannot be guessed, and the proxy answers to no other.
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
        """Connect a client to the app if its first request names our host.

        Later requests need no check, since a browser uses each connection for one host only.
        """
        client.settimeout(_HEAD_SECONDS)
        head = client.recv(_HEAD_BYTES, socket.MSG_PEEK).partition(b"\r\n\r\n")[0]
        client.settimeout(None)
        if re.findall(rb"(?im)^host: *(\S+)", head) != [self._host.encode()]:
            client.recv(_HEAD_BYTES)
            client.sendall(b"HTTP/1.1 421 Misdirected Request\r\nContent-Length: 0\r\n\r\n")
            raise ConnectionRefusedError
        self.used_at = time.monotonic()
        return self.app.connect()
