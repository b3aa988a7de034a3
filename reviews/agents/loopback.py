"""An HTTP endpoint on loopback that queues JSON calls for the agent's own thread to answer.

Answering writes to the meter and the transcript, whose database connection belongs to that thread.
So the server's threads do nothing but read and write sockets.
"""

import json
import secrets
import select
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from threading import BoundedSemaphore, Event, Thread
from typing import Any

from reviews import limits

# These limits matter because candidate code can call too. The size is the Messages API's own limit.
_CALL_BYTES = 32 * limits.MB
_CONNECTIONS = 16
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Answer:
    status: HTTPStatus
    text: str = ""
    content_type: str = "application/json"


class Endpoint:
    """Serves one path, behind a random prefix that other users of the machine cannot guess."""

    def __init__(self, port: int, path: str = "") -> None:
        prefix = f"/{secrets.token_hex(16)}"
        self.port, self.path = port, prefix + path
        self.base_url = f"http://127.0.0.1:{port}{prefix}"
        self._waiting: SimpleQueue[tuple[object, Future[Answer]]] = SimpleQueue()
        self._closed = Event()

    @contextmanager
    def serving(self, listening: socket.socket) -> Iterator[None]:
        with _Server(listening, self) as server:
            Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
            try:
                yield
            finally:
                self._closed.set()
                server.shutdown()

    def answer_next(self, respond: Callable[[object], Answer]) -> None:
        """Answer one waiting call, if there is one.

        If `respond` raises, the exception propagates and the call is left unanswered.
        """
        if not self._waiting.empty():
            body, reply = self._waiting.get()
            if reply.set_running_or_notify_cancel():
                reply.set_result(respond(body))

    def wait_for_answer(self, body: object, caller: socket.socket) -> Answer:
        reply: Future[Answer] = Future()
        self._waiting.put((body, reply))
        while not self._closed.is_set() and not _has_hung_up(caller):
            with suppress(TimeoutError):
                return reply.result(_POLL_SECONDS)
        reply.cancel()  # The caller has gone, so do not pay a model to answer it.
        return Answer(HTTPStatus.SERVICE_UNAVAILABLE)


def no_proxy_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep a program's calls to an endpoint away from any proxy."""
    hosts = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return {"no_proxy": hosts, "NO_PROXY": hosts}


def _has_hung_up(caller: socket.socket) -> bool:
    try:
        return bool(select.select([caller], [], [], 0)[0]) and not caller.recv(limits.KB)
    except OSError:
        return True


class _Server(ThreadingHTTPServer):
    def __init__(self, listening: socket.socket, endpoint: Endpoint) -> None:
        super().__init__(listening.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.endpoint = listening, endpoint
        self._free_connections = BoundedSemaphore(_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._free_connections.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):  # The program may be ended at any moment.
            super().finish_request(request, client_address)
        self._free_connections.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_POST(self) -> None:
        self._send(self._answer())

    def do_GET(self) -> None:
        self._send(Answer(HTTPStatus.METHOD_NOT_ALLOWED))

    def _answer(self) -> Answer:
        try:
            size = int(self.headers.get("content-length", ""))
            if not 0 <= size <= _CALL_BYTES:
                return Answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            content, path = self.rfile.read(size), self.path.partition("?")[0]
            if not secrets.compare_digest(path.encode(), self.server.endpoint.path.encode()):
                return Answer(HTTPStatus.NOT_FOUND)
            body = json.loads(content)
        except (ValueError, RecursionError):
            return Answer(HTTPStatus.BAD_REQUEST)
        return self.server.endpoint.wait_for_answer(body, self.connection)

    def _send(self, answer: Answer) -> None:
        content = answer.text.encode()
        self.send_response(answer.status)
        self.send_header("content-type", answer.content_type)
        self.send_header("content-length", str(len(content)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass
