"""A client that keeps every distinction of the Redis protocol, which libraries smooth over."""

import socket
import threading


def encode(command):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in command]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)


class RawClient:
    """A reply is a pair: its type byte, and its bytes, its list of items, or None."""

    def __init__(self, server, protocol=2):
        self.socket = socket.create_connection((server.host, server.port), timeout=60)
        self.file = self.socket.makefile("rb")
        server.lab.clients += [self.file, self.socket]
        if protocol == 3:
            assert self.call("HELLO", 3)[0] == b"%"

    def read(self):
        line = self.file.readline()
        assert line.endswith(b"\r\n"), f"the connection ended within a reply: {line!r}"
        kind, rest = line[:1], line[1:-2]
        if kind not in b"$=*~>%":
            return kind, rest
        if rest == b"-1":
            return kind, None
        if kind in b"$=":
            return kind, self.file.read(int(rest) + 2)[:-2]
        return kind, [self.read() for _ in range(int(rest) * (2 if kind == b"%" else 1))]

    def call(self, *command):
        self.socket.sendall(encode(command))
        return self.read()

    def pipeline(self, requests, count):
        """Sends encoded requests while it reads the replies, so that neither side waits for the other."""
        sender = threading.Thread(target=self.socket.sendall, args=(requests,))
        sender.start()
        replies = [self.read() for _ in range(count)]
        sender.join()
        return replies
