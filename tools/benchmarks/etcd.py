"""Three etcd members, driven through their native gRPC API."""

import base64
import json
import urllib.request
from typing import Any

from local_servers import HOST, PEER_OFFSET, find_program, listening

from .replay import replay
from .scenario import Run, Sample, require

DATA, HEADERS, SETTINGS, WINDOW_UPDATE = 0, 1, 4, 8
END_STREAM, END_HEADERS = 1, 4


def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def sized(data: bytes) -> bytes:
    """Under 128 bytes, HPACK and Protocol Buffers write a length alike."""
    return bytes([len(data)]) + data


def create_if_absent(key: bytes, nth: int) -> bytes:
    """A connection's nth request: a TxnRequest that puts the key if its create_revision is 0."""
    compare = b"\x10\x01\x1a" + sized(key) + b"\x28\x00"
    put = b"\x12" + sized(b"\x0a" + sized(key) + b"\x12" + sized(b"holder"))
    body = b"\x0a" + sized(compare) + b"\x12" + sized(put)
    opening = b""
    # :method POST and :scheme http are static HPACK entries. The first request adds three more, which the rest name.
    headers = b"\x83\x86\xc0\xbf\xbe"
    if nth == 0:
        opening = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0, b"")
        opening += frame(WINDOW_UPDATE, 0, 0, (2**30).to_bytes(4))
        headers = b"\x83\x86\x44" + sized(b"/etcdserverpb.KV/Txn") + b"\x41" + sized(b"etcd")
        headers += b"\x5f" + sized(b"application/grpc")
    stream = 2 * nth + 1
    message = b"\0" + len(body).to_bytes(4) + body
    return opening + frame(HEADERS, END_HEADERS, stream, headers) + frame(DATA, END_STREAM, stream, message)


def stream_ended(reply: bytes) -> bool:
    at, ended = 0, False
    while at + 9 <= len(reply):
        ended |= reply[at + 3] == HEADERS and bool(reply[at + 4] & END_STREAM)
        at += 9 + int.from_bytes(reply[at : at + 3])
    return ended and at == len(reply)


def ask(port: int, path: str, request: dict[str, object]) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{HOST}:{port}/v3/{path}", json.dumps(request).encode(), timeout=60) as response:
        return json.load(response)


def start_members(run: Run) -> int:
    """The client port of the leader, which is the quickest to write to."""
    program, ports = find_program("etcd"), [run.ports.take() for _ in range(3)]
    require(program, "needs etcd on the PATH")
    peers = {port: f"http://{HOST}:{port + PEER_OFFSET}" for port in ports}
    for port, peer in peers.items():
        client = f"http://{HOST}:{port}"
        flags = {
            "name": port,
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": ",".join(f"{name}={url}" for name, url in peers.items()),
        }
        member = run.spawn(program, *(f"--{flag}={value}" for flag, value in flags.items()))
    member.wait_for(lambda: all(map(listening, ports)), "etcd to listen")
    statuses = {port: ask(port, "maintenance/status", {}) for port in ports}
    return next(port for port, status in statuses.items() if status["leader"] == status["header"]["member_id"])


def create_keys(requests: int, clients: int, run: Run) -> Sample:
    leader, each = start_members(run), run.scaled(requests // clients)
    scripts = [[create_if_absent(b"lock:%012d" % (n * clients + c), n) for n in range(each)] for c in range(clients)]
    sample = replay(leader, scripts, stream_ended)
    bounds = {name: base64.b64encode(key).decode() for name, key in (("key", b"lock:"), ("range_end", b"lock;"))}
    held = int(ask(leader, "kv/range", {**bounds, "count_only": True}).get("count", 0))
    require(held == each * clients, f"etcd holds {held} of {each * clients} keys")
    return sample
