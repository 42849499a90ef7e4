"""Bad, slow and greedy clients and peers cost a bounded amount and harm nobody else."""

import contextlib
import os
import random
import resource
import socket

import pytest

from harness import settle, wait_until
from wire import GREETING, connect, frame, last_words, read_to_end, request

MIB = 1 << 20
BROKEN = [
    b"*x\r\n",
    b"*3000000000\r\n",
    b"*1\r\n:1\r\n",
    b"*1\r\n$-5\r\n",
    b"*1\r\n$x\r\n",
    b"*1\r\n$1\r\nabc\r\n",
    b'SET k "v\r\n',
    b"a" * 70000,
]


def capped(lab, mebibytes, *args):
    """A node that cannot allocate more than this."""
    return lab.node("--cache", "8M", *args, wrapper=["prlimit", f"--data={mebibytes * MIB}"])


@pytest.mark.sanitized
def test_a_broken_request_gets_an_error_after_earlier_replies_and_nothing_later_runs(node):
    for data in BROKEN:
        reply = last_words(node, b"PING\r\n" + data + b"\r\nSET later 1\r\n")
        assert reply.startswith(b"+PONG\r\n-ERR Protocol error: ")
        assert reply.count(b"\r\n") == 2
    assert node.call("DBSIZE") == 0


def test_a_client_that_ends_its_input_gets_every_reply(node):
    with connect(node) as sock:
        sock.sendall(b"INCR n\r\n" * 50000 + b"WAIT 1 20\r\nGET n\r\n*2\r\n$3\r\nDEL")
        sock.shutdown(socket.SHUT_WR)
        assert read_to_end(sock).endswith(b":50000\r\n:0\r\n$5\r\n50000\r\n")


def test_lengths_cost_nothing_until_their_bytes_arrive(lab):
    node = capped(lab, 256)
    assert b"at most 64 MiB" in last_words(node, b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$67108865\r\n")
    assert b"at most 16777216 arguments" in last_words(node, b"*2000000000\r\n")
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(connect(node)).sendall(b"*16000000\r\n$67108864\r\nx")
        assert node.call("SADD", "k", "x") == 1
        assert node.memory() < 64 * MIB


def test_a_client_that_sends_all_of_an_oversized_value_still_reads_why(lab):
    node = capped(lab, 256)
    assert b"at most 64 MiB" in last_words(node, request("SET", "k", bytes(65 * MIB)))
    assert node.call("DBSIZE") == 0
    assert node.process.memory("VmHWM") < 50 * MIB


def test_an_oversized_request_writes_nothing_and_its_memory_comes_back(lab):
    node = capped(lab, 1024)
    value = bytes(64 * MIB)
    assert b"at most 256 MiB" in last_words(node, request("MSET", "a", value, "b", value, "c", value, "d", value))
    assert node.call("DBSIZE") == 0
    wait_until(lambda: node.memory() < 64 * MIB)


def test_a_request_that_does_not_fit_in_memory_costs_only_its_connection(lab):
    node = capped(lab, 256)
    with pytest.raises(ConnectionError):
        last_words(node, request("MSET", *[bytes(60 * MIB)] * 4))
    assert node.call("SADD", "k", "x") == 1


@pytest.mark.sanitized
def test_the_largest_value_reaches_a_peer(lab):
    a, b = lab.cluster(2, env={"TALLY_CLUSTER_SECRET": "a secret of good length"}, decode_responses=True)
    value = random.Random(1).randbytes(64 * MIB)
    a.call("SET", "k", value)
    settle(a, b)
    assert b.client(decode_responses=False).get("k") == value


def test_a_huge_pipeline_may_be_written_before_any_reply_is_read(node):
    word, count = b"w" * 1000, 60000
    with connect(node) as sock:
        sock.sendall(request("ECHO", word) * count + b"QUIT\r\n")
        assert read_to_end(sock) == (b"$1000\r\n" + word + b"\r\n") * count + b"+OK\r\n"


def test_unread_replies_wait_to_be_made(lab):
    node = capped(lab, 256)
    node.call("SET", "k", "v" * MIB)
    with connect(node) as sock:
        sock.sendall(b"GET k\r\n" * 5000)
        sock.recv(1)
        for number in range(200):
            assert node.call("SADD", "others", number) == 1
        assert node.memory() < 64 * MIB


def test_clients_together_hold_bounded_memory(lab):
    node = capped(lab, 384, "--client-memory", "16M")
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            with contextlib.suppress(ConnectionError):
                stack.enter_context(connect(node)).sendall(b"*1\r\n$60000000\r\n" + bytes(5 * MIB))
        assert node.call("SADD", "k", "x") == 1
        assert node.memory() < 128 * MIB
    assert node.log().count("past --client-memory") == 1


def test_a_subscriber_that_does_not_read_is_dropped(node):
    with connect(node) as sock:
        sock.sendall(b"SUBSCRIBE news\r\n")
        sock.recv(100)
        receivers = [node.call("PUBLISH", "news", "m" * MIB) for _ in range(64)]
    assert receivers[:32] == [1] * 32
    assert receivers[-1] == 0
    assert "dropping the subscriber" in node.log()


def test_a_client_past_the_limit_is_told_so_until_another_leaves(lab):
    node = lab.node("--max-clients", 3)
    with connect(node) as second, connect(node) as third:
        for sock in (second, third):
            sock.sendall(b"PING\r\n")
            assert sock.recv(100) == b"+PONG\r\n"
        assert last_words(node, b"") == b"-ERR max number of clients reached\r\n"
        second.sendall(b"QUIT\r\n")
        read_to_end(second)
    wait_until(lambda: last_words(node, b"QUIT\r\n") == b"+OK\r\n")


def test_clients_leave_descriptors_for_storage(lab):
    node = lab.node(wrapper=["prlimit", "--nofile=50:100"])
    with contextlib.ExitStack() as stack:
        socks = [stack.enter_context(connect(node)) for _ in range(120)]
        assert read_to_end(socks[-1]) == b"-ERR max number of clients reached\r\n"
        for key in range(3):
            assert node.call("SET", key, os.urandom(10 * MIB)) == "OK"
    assert "leaves room for 50 clients" in node.log()


def test_the_node_accepts_again_after_running_out_of_descriptors(node):
    limits = resource.prlimit(node.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(node.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with connect(node) as sock:
        sock.sendall(b"QUIT\r\n")
        wait_until(lambda: "Too many open files" in node.log())
        assert node.call("PING") == "PONG"
        resource.prlimit(node.pid, resource.RLIMIT_NOFILE, limits)
        assert read_to_end(sock) == b"+OK\r\n"


@pytest.mark.sanitized
def test_a_bad_frame_ends_its_link_and_nothing_else(lab):
    a, b = lab.cluster(2)
    assert last_words(a, b"POST / HTTP/1.1\r\n\r\n" + GREETING, a.peer_port) == b""
    assert last_words(a, GREETING[:8] + b"\x07\x09\x00", a.peer_port) == GREETING
    last_words(a, GREETING + b"\xff\xff\xff\x7f", a.peer_port)
    chance = random.Random(1)
    with contextlib.ExitStack() as stack:
        socks = [stack.enter_context(connect(a, a.peer_port)) for _ in range(50)]
        for sock in socks:
            sock.sendall(GREETING + frame(bytes([chance.randrange(12)]) + chance.randbytes(chance.randrange(200))))
        for sock in socks:
            read_to_end(sock)  # times out unless the node hangs up
    for cause in ("does not speak Tally's peer protocol", "protocol versions 7 to 9", "a frame of 2147483647 bytes"):
        assert cause in a.log()
    a.call("SADD", "k", "x")
    settle(a, b)
    assert len(a.status()["members"]) == 2


def test_silent_connections_to_the_peer_port_do_not_keep_a_peer_out(lab):
    node = lab.node("--handshake-timeout", 600)
    with contextlib.ExitStack() as stack:
        socks = [stack.enter_context(connect(node, node.peer_port)) for _ in range(200)]
        node.call("SADD", "k", "x")
        settle(node, lab.node(join=[node]))
        assert read_to_end(socks[0]) == b""
