import socket

from reviews.sandbox.network_bridge import free_port


def test_a_port_that_is_meant_for_something_else_is_not_given_out(monkeypatch):
    create_server, taken = socket.create_server, free_port()
    # The system offers that port again, as it may for any that nothing listens on.
    offered = iter([taken, 0, 0, 0])
    monkeypatch.setattr(socket, "create_server", lambda at: create_server((at[0], next(offered))))

    assert free_port(taken) != taken
