"""Plain sockets, for what a client library would not send or would hide."""

import contextlib
import socket
import threading

GREETING = b"\x89TALLY\0\n\x01\x01\x00"


def connect(server, port=None):
    return socket.create_connection((server.host, port or server.port), timeout=20)


def request(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


def frame(payload):
    return len(payload).to_bytes(4, "little") + payload


def frames_in(stream):
    """The payloads of the whole frames that follow a link's greeting."""
    at = 0
    while at + 4 <= len(stream) >= (end := at + 4 + int.from_bytes(stream[at : at + 4], "little")):
        yield bytes(stream[at + 4 : end])
        at = end


def read_to_end(sock):
    """All that arrives before the other side closes. Raises TimeoutError if it never does."""
    received = bytearray()
    with contextlib.suppress(ConnectionResetError):
        while chunk := sock.recv(1 << 20):
            received += chunk
    return bytes(received)


def last_words(server, data, port=None):
    """Sends bytes that must make the server hang up, and returns what it said."""
    with connect(server, port) as sock:
        sock.sendall(data)
        return read_to_end(sock)


class Relay(contextlib.AbstractContextManager):
    """Forwards a port on loopback to another, and records both directions."""

    def __init__(self, target_port):
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.streams = []
        threading.Thread(target=self._accept, daemon=True).start()

    def captured(self):
        return b"".join(map(bytes, self.streams))

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self.listener.accept()[0],), daemon=True).start()

    def _relay(self, near):
        with near, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as far:
            back = threading.Thread(target=self._copy, args=(far, near), daemon=True)
            back.start()
            self._copy(near, far)
            back.join()

    def _copy(self, source, sink):
        self.streams.append(stream := bytearray())
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                stream += chunk
                sink.sendall(chunk)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
