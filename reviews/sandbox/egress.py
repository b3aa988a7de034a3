"""Set-up's way out of a sandbox that has no network: an HTTP proxy that the worker runs.

It reaches the internet, through the machine's own proxy if there is one, and the machine's package
indexes. It refuses the addresses that `addresses` forbids.
"""

import os
import re
import socket
from base64 import b64encode
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPException, parse_headers
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from reviews import limits
from reviews.sandbox import addresses, domains
from reviews.sandbox.network_bridge import NetworkBridge, relaying

# The proxy's port inside the sandbox.
_PORT = 43_128
_CONNECT_SECONDS = 30
_PROXY_VARIABLES = (
    "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "npm_config_proxy",
    "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "GLOBAL_AGENT_HTTP_PROXY",
)  # fmt: skip
_LOOPBACK_NAMES = "localhost,127.0.0.1,::1"
_JAVA_OPTIONS = " ".join(
    f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={_PORT}" for scheme in ("http", "https")
)


class _Refused(OSError):
    pass


class Egress(ExitStack):
    """Serves one command. Start that with `bridge` and `variables`, and call `poll` as it runs."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__()
        self._settings, self._router = settings, Router(settings)
        self.bridge = self.enter_context(NetworkBridge())
        self._is_open = False

    @property
    def variables(self) -> dict[str, str]:
        """The machine's settings, with this proxy in the place of its own."""
        kept = {k: v for k, v in self._settings.items() if not domains.PROXY_VARIABLE.fullmatch(k)}
        return (
            kept
            | dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{_PORT}")
            | dict.fromkeys(("no_proxy", "NO_PROXY"), _LOOPBACK_NAMES)
            | {"NODE_USE_ENV_PROXY": "1", "ELECTRON_GET_USE_PROXY": "1"}
            # Maven's own transport heeds Java's proxy settings only if it is told to.
            | {"MAVEN_OPTS": f"{_JAVA_OPTIONS} -Daether.connector.http.useSystemProperties=true"}
            | {"GRADLE_OPTS": _JAVA_OPTIONS}
        )

    def poll(self) -> None:
        if self._is_open or not self.bridge.is_ready:
            return
        self._is_open = True
        self.enter_context(relaying(self.bridge.listen(_PORT), self._router.serve))
        # Programs pass the proxy by for an index on loopback, so that gets its port in the sandbox.
        local = {
            port: host for host, port in self._router.indexes if host in _LOOPBACK_NAMES.split(",")
        }
        for port, host in local.items():

            def connect(
                client: socket.socket, place: tuple[str, int] = (host, port)
            ) -> socket.socket:
                return socket.create_connection(place)

            self.enter_context(relaying(self.bridge.listen(port), connect))
        self.bridge.start_command()


@dataclass(frozen=True)
class Router:
    """Answers one request to the proxy."""

    # The machine's proxy and index variables.
    settings: Mapping[str, str]

    @cached_property
    def indexes(self) -> set[tuple[str, int]]:
        """The hosts and ports of the machine's package indexes, which may be at any address."""
        return {_host_and_port(urlsplit(url)) for url in domains.index_urls(self.settings)}

    def serve(self, client: socket.socket) -> socket.socket:
        """Read a request, and return the connection to relay. On a failure, answer and raise."""
        try:
            return self._open(client)
        except (OSError, ValueError, HTTPException) as error:
            status = "403 Forbidden" if isinstance(error, _Refused) else "502 Bad Gateway"
            reason = re.sub(r"[^ -~]", "?", f"harnessweb: {error}")
            client.sendall(
                f"HTTP/1.1 {status} ({reason})\r\nConnection: close\r\n\r\n{reason}\n".encode()
            )
            raise ConnectionError from error

    def _open(self, client: socket.socket) -> socket.socket:
        with client.makefile("rb", buffering=0) as stream:
            method, target, _ = stream.readline(64 * limits.KB).decode("ascii").split(" ")
            headers = parse_headers(stream)
        is_tunnel = method == "CONNECT"
        url = urlsplit(f"https://{target}" if is_tunnel else target)
        host, port = _host_and_port(url)
        server, proxy = self._connect(url.scheme, host, port)
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        lines = [f"Proxy-Authorization: {_basic(proxy)}"] if proxy and proxy.username else []
        if is_tunnel and not proxy:
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            return server
        if is_tunnel:
            server.sendall(_head([f"CONNECT {authority} HTTP/1.1", f"Host: {authority}", *lines]))
            with server.makefile("rb", buffering=0) as stream:
                status = stream.readline(limits.KB).decode("ascii", "replace").strip()
                parse_headers(stream)
            if status.split(" ")[1:2] != ["200"]:
                server.close()
                raise _Refused(f"this machine's proxy answered {status}")
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            return server
        # Only this one request goes on. A second could ask the machine's proxy for any address.
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        dropped = (
            "connection",
            "proxy-connection",
            "proxy-authorization",
            "transfer-encoding",
            "host",
        )
        lines += (
            f"{name}: {value}" for name, value in headers.items() if name.lower() not in dropped
        )
        first = f"{method} {f'http://{authority}' if proxy else ''}{path} HTTP/1.1"
        server.sendall(
            _head([first, f"Host: {url.netloc.rpartition('@')[2]}", "Connection: close", *lines])
        )
        left = int(headers.get("content-length", 0))
        while left > 0 and (part := client.recv(min(left, limits.MB))):
            server.sendall(part)
            left -= len(part)
        return _ReadOnly(fileno=server.detach())

    def _connect(
        self, scheme: str, host: str, port: int
    ) -> tuple[socket.socket, SplitResult | None]:
        """Connect to a host, or to the machine's proxy for it. Return that proxy too, if any."""
        found = addresses.resolve(host)
        is_index = (host, port) in self.indexes or (port == 443 and host in domains.REGISTRIES)
        if not is_index and addresses.names_forbidden(host, found):
            raise _Refused(f"set-up may not reach {host}, which is this machine or is link-local")
        proxy = self._proxy_for(scheme, host, port)
        # Connect to the very addresses that were checked, in case the name now has others.
        places = [_host_and_port(proxy)] if proxy else [(address, port) for address in found]
        failure = OSError(f"{host} is not known")
        for place in places:
            try:
                server = socket.create_connection(place, _CONNECT_SECONDS)
            except OSError as error:
                failure = OSError(f"{host} could not be reached ({error})")
            else:
                server.settimeout(None)
                return server, proxy
        raise failure

    def _proxy_for(self, scheme: str, host: str, port: int) -> SplitResult | None:
        # The worker's own variables come first, since only they still have the proxy's password.
        named = {k.lower(): v for k, v in (*self.settings.items(), *os.environ.items()) if v}
        names = (
            f"{scheme}_proxy",
            "all_proxy",
            "npm_config_https_proxy",
            "npm_config_proxy",
            "pip_proxy",
        )
        url = next((named[name] for name in names if name in named), "")
        if not url or bypasses_proxy(host, port, named.get("no_proxy", "")):
            return None
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme != "http":
            raise OSError(f"this machine's proxy is {proxy.scheme}, so the project needs --network")
        return proxy


class _ReadOnly(socket.socket):
    """A connection on which the request has been sent. Any more from the client is dropped."""

    def sendall(self, *_: object) -> None:
        pass

    def shutdown(self, how: int) -> None:
        if how != socket.SHUT_WR:
            super().shutdown(how)


def bypasses_proxy(host: str, port: int, no_proxy: str) -> bool:
    """Return whether `no_proxy` names a host, with its port, by a wildcard or by its network."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return bool(proxy_bypass_environment(f"{host}:{port}", {"no": no_proxy.replace("*.", ".")}))


def _host_and_port(url: SplitResult) -> tuple[str, int]:
    if not url.hostname or url.scheme not in ("http", "https"):
        raise ValueError("that is no http or https address")
    return url.hostname, url.port or (443 if url.scheme == "https" else 80)


def _basic(proxy: SplitResult) -> str:
    pair = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}"
    return f"Basic {b64encode(pair.encode()).decode()}"


def _head(lines: list[str]) -> bytes:
    return "\r\n".join([*lines, "", ""]).encode("latin-1")
