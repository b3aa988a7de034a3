"""Puts the routes on HTTP."""

from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock
from urllib.parse import parse_qsl, urlsplit

from board import routes
from board.store import Store


# Not HTTPServer, which looks up its own host name and so stalls where there is no network.
class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, port, data):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.data = data
        self.lock = Lock()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(urlsplit(self.path).query)

    def do_POST(self):
        self.answer(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())

    def answer(self, query):
        form = dict(parse_qsl(query))
        with self.server.lock:
            store = Store.load(self.server.data)
            response = routes.handle(store, self.command, urlsplit(self.path).path, form)
            if self.command == "POST":
                store.save(self.server.data)
        body = response.body.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", f"{response.content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
