"""Conditional writes between real nodes."""

import contextlib
import socket

import pytest
import redis

from harness import at_once, settle, wait_for_links, wait_until
from wire import connect, request


def unreachable(node):
    return pytest.raises(redis.ResponseError, match=f"^UNREACHABLE {node.name} ")


def has_input(sock):
    sock.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        return bool(sock.recv(1, socket.MSG_PEEK))
    sock.settimeout(20)
    return False


@pytest.fixture(scope="module")
def shared(module_lab):
    return module_lab.cluster(3, "--local-keys", "near:*")


@pytest.fixture
def trio(shared):
    shared.heal()
    shared.settle()
    shared[0].call("FLUSHALL")
    shared.settle()
    return shared


# What to prepare, what each node then tries, and the reply of a node that loses. {k} is the key, {n} the node.
RACES = [
    ("", "SET {k} {n} NX", None),
    ("", "SETNX {k} {n}", 0),
    ("", "MSETNX {k}:{n} 1 {k} {n}", 0),
    ("", "HSETNX {k} field {n}", 0),
    ("SET {k} old", "SET {k} {n} IFEQ old", None),
    ("SET {k} old", "DELIFEQ {k} old", 0),
    ("SET {k} old", "GETDEL {k}", None),
    ("SADD {k} only", "SPOP {k}", None),
    ("MSET {k}:n1 1 {k}:n2 2 {k}:n3 3", "RENAMENX {k}:{n} {k}", 0),
    ("", "STRICT SADD {k} member", 0),
]


@pytest.mark.sanitized
@pytest.mark.parametrize(("prepare", "attempt", "lost"), RACES)
def test_one_node_meets_a_condition_and_none_does_across_a_cut(trio, prepare, attempt, lost):
    keys = range(30)
    for key in keys if prepare else ():
        trio[key % 3].call(*prepare.format(k=key).split())
    replies = at_once(trio, lambda node: [node.call(*attempt.format(k=key, n=node.name).split()) for key in keys])
    assert [answers.count(lost) for answers in zip(*replies, strict=True)] == [2] * len(keys)

    a, b, c = trio
    trio.settle()
    before = a.status()["writes"]
    trio.partition([a, b], c)
    with unreachable(c):
        a.call(*attempt.format(k="cut", n="n1").split())
    with pytest.raises(redis.ResponseError, match="^UNREACHABLE n1, n2 "):
        c.call(*attempt.format(k="cut", n="n3").split())
    assert a.status()["writes"] == c.status()["writes"] == before


@pytest.mark.sanitized
def test_strict_increments_from_many_clients_each_get_their_own_number(trio):
    clients = [node.client() for node in trio for _ in range(4)]
    replies = at_once(clients, lambda client: [client.execute_command("STRICT", "INCR", "n") for _ in range(50)])
    assert sorted(sum(replies, [])) == list(range(1, 601))


def test_keys_named_in_opposite_orders_do_not_deadlock(trio):
    def swap(node):
        keys = ["x", "y", "z"] * 2
        first = trio.index(node)
        for _ in range(50):
            node.call("STRICT", "MSET", keys[first], node.name, keys[first + 2], node.name, keys[first + 1], node.name)
            assert len(set(node.call("STRICT", "MGET", "x", "y", "z"))) == 1

    at_once(trio, swap)


def test_a_condition_sees_a_write_that_was_acknowledged_across_a_cut(trio):
    a, b, c = trio
    trio.partition(a, [b, c])
    a.call("SET", "k", "first")
    assert b.call("GET", "k") is None
    trio.heal()
    assert b.call("SET", "k", "second", "NX") is None
    assert c.call("STRICT", "GET", "k") == "first"


@pytest.mark.sanitized
def test_exec_aborts_if_what_was_read_after_watch_was_stale(trio):
    a, b, c = trio
    trio.partition(a, [b, c])
    a.call("SET", "k", "newer")
    with b.client().pipeline() as transaction:
        transaction.watch("k")
        assert transaction.get("k") is None
        transaction.multi()
        transaction.set("k", "from a stale read")
        trio.heal()
        with pytest.raises(redis.WatchError):
            transaction.execute()
    assert c.call("STRICT", "GET", "k") == "newer"


def test_a_refused_exec_ends_its_transaction_and_a_refused_command_keeps_the_watches(trio):
    a, b, c = trio
    trio.partition([a, b], c)
    a.call("WATCH", "k")
    with unreachable(c):
        a.call("STRICT", "GET", "k")
    a.call("MULTI")
    a.call("SET", "k", "1")
    with unreachable(c):
        a.call("EXEC")
    assert a.call("GET", "k") is None
    a.call("MULTI")
    a.call("SET", "k", "2")
    assert a.call("EXEC") == ["OK"]


# Commands, and whether the last of them is answered while a member is cut off.
DURING_A_CUT = [
    ("LOCAL SET k 1 NX", True),
    ("SET near:k 1 NX", True),
    ("SET k 1 XX", True),
    ("STRICT GET near:k", False),
    ("STRICT DBSIZE", False),
    ("MSETNX near:a 1 far 1", False),
    ("ONCE id INCR k", False),
    ("ONCE id INCR near:k", True),
    ("LOCAL ONCE id INCR k", True),
    ("ONCE id LOCAL INCR k", True),
    ("MULTI | INCR k | EXEC", True),
    ("MULTI | INCR k | STRICT EXEC", False),
    ("MULTI | INCR k | ONCE id EXEC", False),
    ("MULTI | SETNX k 1 | EXEC", False),
    ("MULTI | STRICT GET k | EXEC", False),
    ("MULTI | LOCAL SETNX k 1 | EXEC", True),
    ("WATCH k | MULTI | INCR other | EXEC", False),
    ("WATCH k | MULTI | INCR k | LOCAL EXEC", True),
    ("LOCAL WATCH k | MULTI | INCR k | EXEC", True),
    ("WATCH near:k | MULTI | INCR k | EXEC", True),
    ("WATCH k | UNWATCH | MULTI | INCR k | EXEC", True),
]


@pytest.mark.sanitized
def test_what_stays_available_during_a_cut(trio):
    a, b, c = trio
    trio.partition([a, b], c)
    for commands, available in DURING_A_CUT:
        *first, last = (command.split() for command in commands.split("|"))
        for command in [["FLUSHALL"], *first]:
            a.call(*command)
        with contextlib.nullcontext() if available else unreachable(c):
            assert a.call(*last) is not None or "XX" in last, commands


@pytest.mark.sanitized
def test_a_retry_after_a_lost_reply_counts_once(trio):
    a, b, c = trio
    with connect(a) as sock:
        sock.sendall(request("ONCE", "id", "INCR", "k"))
        wait_until(lambda: has_input(sock))
    assert [node.call("ONCE", "id", "incr", "k") for node in (b, c, a)] == [1, 1, 1]
    with pytest.raises(redis.ResponseError, match="another command"):
        b.call("ONCE", "id", "INCR", "other")
    assert c.call("KEYS", "*") == ["k"]
    assert c.call("STRICT", "GET", "k") == "1"


def test_one_id_sent_to_every_node_at_once_with_different_keys_runs_once(trio):
    def attempt(node):
        for number in range(30):
            with contextlib.suppress(redis.ResponseError):
                node.call("ONCE", number, "INCR", node.name)

    at_once(trio, attempt)
    assert sum(int(count or 0) for count in trio[0].call("STRICT", "MGET", "n1", "n2", "n3")) == 30


def test_a_receipt_outlives_a_crash_and_lasts_a_day(lab):
    a, b = lab.cluster(2)
    assert a.call("ONCE", "id", "INCR", "k") == 1
    b.kill()
    a.restart(kill=True)
    b.start()
    wait_for_links(a, b)
    for hours, count in ((23, 1), (25, 2)):
        for node in (a, b):
            node.call("TALLY", "SKEW", hours * 3_600_000)
        assert b.call("ONCE", "id", "INCR", "k") == count


def test_a_silent_member_holds_up_only_conditions_and_a_forgotten_one_none(cluster):
    a, b, c = cluster
    c.pause()
    with connect(a) as waiting, connect(a) as leaving:
        waiting.sendall(request("SET", "lock", "me", "NX") + request("PING"))
        leaving.sendall(request("SET", "left", "me", "NX"))
        assert a.call("SET", "plain", "1") == "OK"
        assert a.call("GET", "lock") is None
        assert not has_input(waiting)
        replies = waiting.makefile("rb")
        assert replies.readline().startswith(b"-UNREACHABLE n3 ")
        assert replies.readline() == b"+PONG\r\n"
    c.kill()
    a.call("TALLY", "FORGET", c.name)
    assert a.call("MSETNX", "lock", "a", "left", "a") == 1
    assert b.call("SET", "lock", "b", "NX") is None


def test_a_node_that_has_yet_to_join_decides_nothing(lab):
    first = lab.node(start=False)
    first.args += ["--join", f"localhost:{first.port}"]
    second = lab.node(join=[first])
    with pytest.raises(redis.ResponseError, match="^UNREACHABLE This node has yet to join"):
        second.call("SET", "lock", "second", "NX")
    second.stop()
    assert first.start().call("SET", "lock", "first", "NX") == "OK"
    assert second.start().call("SET", "lock", "second", "NX") is None
    settle(first, second)
