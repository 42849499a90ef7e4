"""Load that valkey-benchmark cannot make. Requests are encoded beforehand, so a run costs little but system calls."""

import contextlib
import itertools
import select
import socket
import time
from collections.abc import Callable, Iterator, Sequence

from local_servers import HOST

from .scenario import Run, Sample, require


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def zipf(run: Run, choices: int, count: int) -> list[int]:
    """Draws in which the nth most popular number comes 1/n times as often as the first."""
    weights = list(itertools.accumulate(1 / rank for rank in range(1, choices + 1)))
    return run.random.choices(range(choices), cum_weights=weights, k=count)


def encode(*words: bytes) -> bytes:
    """A request in the Redis protocol. %012d in a word stays, to be filled in later."""
    lengths = (len(word.replace(b"%012d", b"0" * 12)) for word in words)
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % pair for pair in zip(lengths, words, strict=True))


def replay(port: int, scripts: Sequence[Sequence[bytes]], answered: Callable[[bytes], bool], each: int = 1) -> Sample:
    """Sends each script on its own connection, one message of `each` requests at a time."""
    latencies: list[float] = []
    pending: dict[int, tuple[socket.socket, Iterator[bytes], float, bytes]] = {}

    def send_next(peer: socket.socket, script: Iterator[bytes]) -> None:
        if message := next(script, None):
            pending[peer.fileno()] = (peer, script, time.perf_counter(), b"")
            peer.sendall(message)
        else:
            poller.unregister(peer)

    with contextlib.ExitStack() as stack, select.epoll() as poller:
        peers = [stack.enter_context(socket.create_connection((HOST, port))) for _ in scripts]
        began, cpu_began = time.perf_counter(), time.process_time()
        for peer, messages in zip(peers, scripts, strict=True):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            poller.register(peer, select.EPOLLIN)
            send_next(peer, iter(messages))
        while pending:
            events = poller.poll(60)
            require(events, "the server stopped answering")
            for descriptor, _ in events:
                peer, script, sent_at, reply = pending.pop(descriptor)
                reply += (received := peer.recv(65536))
                require(received, "the server closed a connection")
                if answered(reply):
                    latencies.append(time.perf_counter() - sent_at)
                    send_next(peer, script)
                else:
                    pending[descriptor] = (peer, script, sent_at, reply)
        seconds = time.perf_counter() - began
    busy = {"generator CPU %": 100 * (time.process_time() - cpu_began) / seconds}
    return Sample(len(latencies) * each / seconds, 1000 * percentile(latencies, 0.99), notes=busy)


def replay_writes(port: int, requests: Sequence[bytes], pipeline: int, clients: int = 50) -> Sample:
    """For requests with one-line replies. Their number must be a multiple of `pipeline`."""

    def answered(reply: bytes) -> bool:
        require(b"-" not in reply, "the server answered with an error")
        return reply.count(b"\n") == pipeline

    messages = [b"".join(requests[at : at + pipeline]) for at in range(0, len(requests), pipeline)]
    return replay(port, [messages[client::clients] for client in range(clients)], answered, pipeline)
