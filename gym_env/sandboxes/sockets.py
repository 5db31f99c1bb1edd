"""Carries a connection across the wall of a sandbox."""

import contextlib
import socket
import threading


def relay(one: socket.socket, other: socket.socket) -> None:
    """Copies data both ways between two sockets, until both sides have hung up."""

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    other.settimeout(None)
    back = threading.Thread(target=pump, args=(other, one), daemon=True)
    back.start()
    pump(one, other)
    back.join()
