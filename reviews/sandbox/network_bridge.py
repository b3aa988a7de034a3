"""Lets the harness connect to, or listen on, ports inside a sandbox's network.

A socket belongs to the network namespace in which it was made. So a helper inside makes sockets and
passes them out over a channel, and the harness connects or listens on them from outside. The
channel goes in as standard input, since not every sandbox lets another descriptor through.
"""

import select
import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread

# The helper sends "r" when it is ready, and makes a socket for each "4" or "6". It stays in the
# foreground until it gets "g", so that the command starts only after its ports are open.
_HELPER = """
import os, socket
channel = socket.socket(fileno=0)
channel.send(b"r")
while word := channel.recv(1):
    if word == b"g":
        os.fork() and os._exit(0)
        continue
    try:
        with socket.socket(socket.AF_INET6 if word == b"6" else socket.AF_INET) as made:
            socket.send_fds(channel, [b"y"], [made.fileno()])
    except OSError:
        channel.send(b"n")
"""
_ANSWER_SECONDS = 5
_LOOPBACK = {socket.AF_INET: (b"4", "127.0.0.1"), socket.AF_INET6: (b"6", "::1")}


class NetworkBridge(ExitStack):
    """The bridge for one command. The command waits until `start_command` is called."""

    def __init__(self) -> None:
        super().__init__()
        self._outer, self.channel = map(self.enter_context, socket.socketpair())
        self._outer.settimeout(_ANSWER_SECONDS)
        self._lock = Lock()
        self._helper_is_ready = False

    def wrap_command(self, command: str, stdin: Path) -> str:
        """Return a script that starts the helper and then the command.

        The helper keeps the channel on standard input, so the command reads the file `stdin`.
        """
        helper = shlex.join([sys.executable, "-I", "-S", "-c", _HELPER])
        return f"{helper} >/dev/null || exit\nexec <{shlex.quote(str(stdin))}\n{command}"

    @property
    def is_ready(self) -> bool:
        """Whether the helper is running. A project's service starts first, and can be slow."""
        return self._helper_is_ready or bool(select.select([self._outer], [], [], 0)[0])

    def start_command(self) -> None:
        self._outer.sendall(b"g")

    def listen(self, port: int) -> socket.socket:
        """Listen on a port in the sandbox. Call it after `is_ready` and before `start_command`."""
        server = self.enter_context(self._socket(socket.AF_INET))
        server.bind(("127.0.0.1", port))
        server.listen()
        return server

    def connect(self, port: int) -> socket.socket:
        """Connect to a port on the sandbox's loopback, over IPv4 or else IPv6."""
        for family, (_, address) in _LOOPBACK.items():
            with suppress(OSError), ExitStack() as undo:
                client = undo.enter_context(self._socket(family))
                client.connect((address, port))
                undo.pop_all()
                return client
        raise ConnectionRefusedError(f"Nothing answers on port {port}.")

    def _socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._lock:
            self._helper_is_ready = self._helper_is_ready or bool(self._outer.recv(1))
            self._outer.sendall(_LOOPBACK[family][0])
            _, received, _, _ = socket.recv_fds(self._outer, 1, 1)
        if not received:
            raise ConnectionError("The sandbox gave no socket.")
        made = socket.socket(fileno=received[0])
        made.set_inheritable(False)
        # Candidate code could have answered in the helper's place.
        if made.family != family:
            made.close()
            raise ConnectionError("The sandbox gave another kind of socket.")
        return made


def free_port(*taken: int) -> int:
    """Return a port that is free on this machine, whose network a command may be sharing.

    `taken` holds ports that are meant for something which does not listen yet.
    """
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            if (port := int(probe.getsockname()[1])) not in taken:
                return port


@contextmanager
def relaying(
    server: socket.socket, connect: Callable[[socket.socket], socket.socket]
) -> Iterator[None]:
    """Relay data between each client of `server` and the socket that `connect` returns for it."""
    open_sockets: set[socket.socket] = {server}

    def serve(client: socket.socket) -> None:
        open_sockets.add(client)
        with client, suppress(OSError), connect(client) as other:
            open_sockets.add(other)
            back = Thread(target=_copy_stream, args=[other, client], daemon=True)
            back.start()
            _copy_stream(client, other)
            back.join()
            open_sockets.discard(other)
        open_sockets.discard(client)

    def accept() -> None:
        with suppress(OSError):
            while True:
                Thread(target=serve, args=[server.accept()[0]], daemon=True).start()

    with server:
        Thread(target=accept, daemon=True).start()
        try:
            yield
        finally:
            for each in open_sockets.copy():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)


def _copy_stream(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65_536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
