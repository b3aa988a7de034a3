import sys
from dataclasses import replace

from reviews.sandbox.door import Door

CALLER = "import socket; socket.create_connection(('127.0.0.1', 8000)).sendall(b'hello')"


def test_a_command_waits_until_its_port_is_open_and_then_reaches_it(opened):
    workspace, servers = opened(), []

    def open_port():
        if door.is_ready and not servers:
            servers.append(door.listen(8000))
            door.go_on()

    workspace.site = replace(workspace.site, checkpoint=open_port)
    with Door() as door:
        assert not door.is_ready
        assert workspace.run(f'{sys.executable} -c "{CALLER}"', door=door).ok
        with servers[0].accept()[0] as caller:
            assert caller.recv(5) == b"hello"
