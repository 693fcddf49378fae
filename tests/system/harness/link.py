"""A link between agents and their head, on loopback, that counts bytes and can be slowed, stalled and cut."""

import contextlib
import math
import socket
import threading
import time

from .processes import wait_for

PIECE = 16384  # bytes


class Way:
    """One direction, which all connections share."""

    def __init__(self):
        self.carried = 0  # bytes
        self.rate = math.inf  # bytes a second
        self.stall_at = math.inf  # a connection that has carried this much carries no more
        self.stalled = 0  # connections
        self._lock = threading.Lock()

    def carry(self, size):
        with self._lock:
            self.carried += size
            time.sleep(size / self.rate)

    def await_stall(self):
        wait_for("a transfer to get as far as the stall", lambda: self.stalled)

    def flow(self):
        self.stall_at = math.inf


class Link:
    """Give `address` to the head's --advertise, and then call lead_to. `down` is the way to the agents."""

    def __init__(self, test):
        self.up, self.down = Way(), Way()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * PIECE)
        self._sockets = []
        self._closed = False
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        test.addCleanup(self._close)

    def lead_to(self, port):
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def cut(self):
        """Breaks every connection, losing what it holds. New ones pass freely."""
        sockets, self._sockets = self._sockets, []
        _shut(*sockets)
        self.up.flow()
        self.down.flow()

    def _close(self):
        self._closed = True
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self, port):
        while not self._closed:
            with contextlib.suppress(OSError):
                agent, _ = self._listener.accept()
                threading.Thread(target=self._join, args=[agent, port], daemon=True).start()

    def _join(self, agent, port):
        with contextlib.suppress(OSError), agent, socket.socket() as head:
            head.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * PIECE)
            head.connect(("127.0.0.1", port))
            for end in agent, head:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets += agent, head
            back = threading.Thread(target=_pump, args=[head, agent, self.down], daemon=True)
            back.start()
            _pump(agent, head, self.up)
            back.join()


def _shut(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def _pump(source, sink, way):
    carried = 0
    with contextlib.suppress(OSError):
        while data := source.recv(PIECE):
            way.carry(len(data))
            sink.sendall(data)
            carried += len(data)
            way.stalled += carried >= way.stall_at
            while carried >= way.stall_at:
                time.sleep(0.005)
    _shut(source, sink)
