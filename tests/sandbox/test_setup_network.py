"""What set-up can reach under bubblewrap. Every server here is the test's own, on loopback."""

import os
import shlex
import socket
import sys
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from reviews.sandbox import addresses, host
from tests.workspace.conftest import config, home, opened

__all__ = ["config", "home", "opened"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.command, self.path, self.headers["proxy-authorization"]))
        self.send_response(200)
        self.end_headers()
        if self.command == "CONNECT":
            self.handle_one_request()
        else:
            self.wfile.write(b"a package")

    do_CONNECT = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Starts a server. The machine's own settings are hidden, and no name is looked up."""
    for name in list(host.network_variables()):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(host, "_client_settings", list)
    monkeypatch.setattr(addresses, "resolve", lambda name: [name] if name == "127.0.0.1" else [])
    with ExitStack() as stack:

        def start():
            made = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            made.asked, made.address = [], f"127.0.0.1:{made.server_port}"
            Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(made.shutdown)
            return made

        yield start


def python(*lines):
    return shlex.join([sys.executable, "-c", "\n".join(lines)])


def get(url):
    return python("from urllib.request import urlopen", f"print(urlopen({url!r}).read())")


def tunnel(address):
    return python(
        "import os, http.client",
        "way = http.client.HTTPConnection(os.environ['https_proxy'].removeprefix('http://'))",
        f"way.set_tunnel({address!r}); way.request('GET', '/'); print(way.getresponse().read())",
    )


def test_it_cannot_reach_a_port_or_an_abstract_socket_of_this_machine(server, opened):
    local, name = server(), f"\0harnessweb-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name)
        abstract.listen()
        tries = [
            get(f"http://{local.address}/"),
            f"no_proxy= NO_PROXY= {get(f'http://{local.address}/')}",
            tunnel(local.address),
            python("import socket", f"socket.socket(socket.AF_UNIX).connect({name!r})"),
        ]
        output = opened(setup="; ".join(tries)).set_up().output
    assert local.asked == []
    assert output.count("set-up may not reach 127.0.0.1") == 2
    assert output.count("\nConnectionRefusedError") == 2


def test_it_reaches_the_machines_index_even_on_loopback(server, opened, monkeypatch):
    index = server()
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{index.address}/simple")
    setup = f"{get(f'http://{index.address}/simple')}; {tunnel(index.address)}"
    assert opened(setup=setup).set_up().output.count("a package") == 2


def test_it_reaches_another_machine(server, opened, monkeypatch):
    other = server()
    monkeypatch.setattr(addresses, "resolve", lambda name: ["127.0.0.1"])
    monkeypatch.setattr(addresses, "is_forbidden", lambda address: False)
    place = f"packages.example:{other.server_port}"
    opened(setup=f"{get(f'http://{place}/a?b')}; {tunnel(place)}").set_up()
    assert other.asked == [("GET", "/a?b", None), ("GET", "/", None)]


def test_it_goes_through_the_machines_proxy_without_learning_the_password(
    server, opened, monkeypatch
):
    proxy = server()
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://ada:hunter2@{proxy.address}")
    setup = f"{get('http://packages.example/a')}; {tunnel('packages.example:443')}; env"
    output = opened(setup=setup).set_up().output
    assert output.count("a package") == 2
    assert "hunter2" not in output
    assert proxy.asked[:2] == [
        ("GET", "http://packages.example:80/a", "Basic YWRhOmh1bnRlcjI="),
        ("CONNECT", "packages.example:443", "Basic YWRhOmh1bnRlcjI="),
    ]
