"""A stand-in for a node, which speaks as much of the protocol as it takes to ask for content or report a result."""

import configparser
import contextlib
import re
import ssl
import struct
from pathlib import Path

_WIRE = (Path(__file__).resolve().parents[3] / "common/wire.h").read_text()
TYPES = [None, *re.findall(r"^ +NS_MSG_(\w+)", _WIRE[_WIRE.index("    NS_MSG_REFUSAL = 1") :], re.M)]


def _encode(field):
    if isinstance(field, bytes):
        return _encode(len(field)) + field
    return bytes([field]) if field < 128 else bytes([field % 128 + 128]) + _encode(field // 128)


class Fields:
    def __init__(self, data):
        self._data = data

    def number(self):
        first, self._data = self._data[0], self._data[1:]
        return first if first < 128 else first - 128 + 128 * self.number()

    def text(self):
        size = self.number()
        text, self._data = self._data[:size], self._data[size:]
        return text.rstrip(b"\0").decode()


class Peer:
    """Calls over a connected socket with the certificate in an agent's state folder, or with none."""

    def __init__(self, connection, state, purpose=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        if purpose:
            context.set_alpn_protocols([purpose])
        if state:
            identity = configparser.ConfigParser()
            identity.read(state / "identity")
            pem = state / "test.pem"
            pem.write_text("".join(identity["identity"][key] for key in ("key", "certificate")).replace("\\n", "\n"))
            context.load_cert_chain(pem)
        self._socket = context.wrap_socket(connection)

    def send(self, kind, *fields):
        body = bytes([TYPES.index(kind)]) + b"".join(map(_encode, fields))
        self.send_bytes(struct.pack("<I", len(body)) + body)

    def send_bytes(self, data):
        with contextlib.suppress(OSError):
            self._socket.sendall(data)

    def await_message(self, kind):
        with self._socket, self._socket.makefile("rb") as stream:
            while TYPES[stream.read(*struct.unpack("<I", stream.read(4)))[0]] != kind:
                pass

    def fetch(self, step, digest):
        self.send("FETCH", step, digest, bytes(8), bytes(8), 1)

    def answer(self):
        """The type and fields of a short message."""
        with self._socket:
            frame = self._socket.recv(4096)
        return TYPES[frame[4]], Fields(frame[5:])

    def rest(self):
        """All that comes until the other side closes or breaks the connection."""
        received = bytearray()
        with self._socket, contextlib.suppress(ssl.SSLError, ConnectionError):
            while data := self._socket.recv(1 << 16):
                received += data
        return bytes(received)
