"""A way into a sandbox's network, and the only one.

A socket belongs to the network in which it was made. So a helper inside makes sockets and hands
them out over a channel, and the harness connects or listens on them from outside. The channel goes
in as standard input, since not every sandbox lets another descriptor through.
"""

import select
import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread

# It answers in the foreground until it is told to go on, so the command finds its ports open.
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
    """For one command, which waits until `go_on` is called."""

    def __init__(self) -> None:
        super().__init__()
        self._outer, self.channel = map(self.enter_context, socket.socketpair())
        self._outer.settimeout(_ANSWER_SECONDS)
        self._turn = Lock()
        self._was_greeted = False

    def before(self, command: str, stdin: Path) -> str:
        """The helper keeps the channel, and the command reads that file instead."""
        helper = shlex.join([sys.executable, "-I", "-S", "-c", _HELPER])
        return f"{helper} >/dev/null || exit\nexec <{shlex.quote(str(stdin))}\n{command}"

    @property
    def is_ready(self) -> bool:
        """Whether the helper runs yet. A project's service starts first, and may take its time."""
        return self._was_greeted or bool(select.select([self._outer], [], [], 0)[0])

    def go_on(self) -> None:
        self._outer.sendall(b"g")

    def listen(self, port: int) -> socket.socket:
        """Call it once the door `is_ready`, and before `go_on`."""
        server = self.enter_context(self._socket(socket.AF_INET))
        server.bind(("127.0.0.1", port))
        server.listen()
        return server

    def connect(self, port: int) -> socket.socket:
        """To loopback, on whichever of its two addresses answers."""
        for family, (_, address) in _LOOPBACK.items():
            with suppress(OSError), ExitStack() as undo:
                client = undo.enter_context(self._socket(family))
                client.connect((address, port))
                undo.pop_all()
                return client
        raise ConnectionRefusedError(f"Nothing answers on port {port}.")

    def _socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._turn:
            self._was_greeted = self._was_greeted or bool(self._outer.recv(1))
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


def free_port() -> int:
    """Free outside too, for a project that has the network or no sandbox."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def relaying(
    server: socket.socket, connect: Callable[[socket.socket], socket.socket]
) -> Iterator[None]:
    """Join each client of `server` to the socket that `connect` gives for it."""
    open_now: set[socket.socket] = {server}

    def serve(client: socket.socket) -> None:
        open_now.add(client)
        with client, suppress(OSError), connect(client) as other:
            open_now.add(other)
            back = Thread(target=_pump, args=[other, client], daemon=True)
            back.start()
            _pump(client, other)
            back.join()
            open_now.discard(other)
        open_now.discard(client)

    def accept() -> None:
        with suppress(OSError):
            while True:
                Thread(target=serve, args=[server.accept()[0]], daemon=True).start()

    with server:
        Thread(target=accept, daemon=True).start()
        try:
            yield
        finally:
            for each in open_now.copy():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65_536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
