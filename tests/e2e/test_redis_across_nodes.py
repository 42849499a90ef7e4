"""Messages, transactions, counters and expiry between real nodes."""

import collections
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from harness import settle, wait_until
from raw_client import RawClient, encode


def subscriber(node, *command):
    client = RawClient(node)
    client.call(*command)
    return client


def next_message(client):
    return [word.decode() for _, word in client.read()[1][-2:]]


@pytest.mark.sanitized
def test_messages_reach_every_node_in_order_and_after_the_writes_before_them(cluster):
    listeners = [subscriber(node, "SUBSCRIBE", "news") for node in cluster]
    for number in range(20):
        commands = [["SET", "edition", number], ["PUBLISH", "news", number]]
        RawClient(cluster[0]).pipeline(b"".join(map(encode, commands)), 2)
        for node, listener in zip(cluster, listeners, strict=True):
            assert next_message(listener) == ["news", str(number)]
            assert node.call("GET", "edition") == str(number)


NOTIFIED = """
SET s 1 | INCR s | DECRBY s 2 | INCRBYFLOAT s 0.5 | APPEND s 1 | SETRANGE s 0 9 | EXPIRE s 1000 | PERSIST s | PERSIST s
RENAME s t | COPY t u | DEL t absent | GETDEL u | MSET s 1 t 2 | SETNX s 2 | HSET h f 1 g 2 | HINCRBY h f 1
HINCRBYFLOAT h f 1 | HDEL h f absent | HDEL h g | SADD x a b | SREM x absent | SMOVE x y a | SUNIONSTORE z x y
SINTERSTORE z x y | SPOP x | RENAME y s | DEL s
"""


def test_notifications_are_those_of_valkey_here_and_on_other_nodes(lab):
    a, b = lab.cluster(2)
    valkey = lab.valkey("--notify-keyspace-events", "AKE")
    listeners = [subscriber(server, "PSUBSCRIBE", "__keyspace@0__:*") for server in (valkey, a, b)]
    for server in (valkey, a):
        for command in [*NOTIFIED.strip().replace("\n", "|").split("|"), "SET end 1"]:
            server.call(*command.split())
    events = []
    for listener in listeners:
        by_key = collections.defaultdict(list)
        while "__keyspace@0__:end" not in by_key:
            channel, event = next_message(listener)
            by_key[channel].append(event)
        events.append(by_key)
    assert events[1] == events[0]
    assert events[2] == events[0]


def test_an_expiry_is_announced_on_every_node(cluster):
    listeners = [subscriber(node, "SUBSCRIBE", "__keyevent@0__:expired") for node in cluster]
    cluster[1].call("SET", "session", "x", "PX", 50)
    assert [next_message(listener) for listener in listeners] == [["__keyevent@0__:expired", "session"]] * 3


def test_a_bulk_catch_up_is_announced_as_a_gap(lab):
    a = lab.node()
    a.call("SET", "post:1", "x")
    # A backup has no journal to pull from.
    a.cli("backup", lab.path / "backup")
    a.stop()
    a.dir = lab.path / "backup"
    b = lab.node(join=[a])
    listener = subscriber(b, "PSUBSCRIBE", "__keyspace@0__:post:*")
    a.start()
    assert next_message(listener) == ["__keyspace@0__:", "gap"]
    settle(a, b)
    assert b.call("GET", "post:1") == "x"


def test_a_transaction_appears_whole_elsewhere(lab):
    a, b = lab.cluster(2)
    transfer = [["MULTI"], ["DECR", "from"], *[["SET", f"pad:{n}", n] for n in range(50)], ["INCR", "to"], ["EXEC"]]
    requests = b"".join(map(encode, transfer)) * 500
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(RawClient(a).pipeline, requests, len(transfer) * 500)
        balances = [0, 0]
        while balances[1] < 500 and not (writer.done() and writer.exception()):
            balances = [int(balance or 0) for balance in b.call("MGET", "from", "to")]
            assert sum(balances) == 0
    assert balances == [-500, 500]


def test_a_gossiped_write_breaks_a_watch(lab):
    a, b = lab.cluster(2)
    client = RawClient(a)
    client.call("WATCH", "stock")
    b.call("SET", "stock", 0)
    settle(a, b)
    assert [client.call(*command) for command in (["MULTI"], ["DECR", "stock"], ["EXEC"])][-1] == (b"*", None)


def test_wait_and_tokens(cluster):
    a, b, c = cluster
    cluster.partition([a, b], c)
    a.call("SET", "k", "v")
    token = a.call("TALLY", "TOKEN")
    assert a.call("WAIT", 1, 0) == 1
    assert a.call("WAIT", 2, 50) == 1
    assert b.call("TALLY", "AWAIT", token, 0) == "OK"
    with pytest.raises(redis.ResponseError, match="TIMEOUT"):
        c.call("TALLY", "AWAIT", token, 50)
    waiting = RawClient(c)
    waiting.socket.sendall(encode(["TALLY", "AWAIT", token, 0]) + encode(["GET", "k"]))
    cluster.heal()
    assert [waiting.read(), waiting.read()] == [(b"+", b"OK"), (b"$", b"v")]
    assert a.call("WAIT", 2, 0) == 2


def test_increments_that_overflow_only_when_merged_read_the_same_everywhere(lab):
    a, b = cluster = lab.cluster(2)
    cluster.partition(a, b)
    for node in cluster:
        node.call("INCRBY", "n", 2**63 - 1)
    cluster.heal()
    cluster.settle()
    for node in cluster:
        assert node.call("GET", "n") == str(2**64 - 2)
        with pytest.raises(redis.ResponseError, match="not an integer or out of range"):
            node.call("INCR", "n")


def test_no_acknowledged_increment_is_lost_while_a_node_is_killed(cluster):
    acknowledged, unanswered = collections.Counter(), collections.Counter()
    done = threading.Event()

    def count(node):
        client = node.client()
        while not done.is_set():
            try:
                client.ping()
            except redis.ConnectionError:
                done.wait(0.01)
                continue
            try:
                client.incr("views")
                acknowledged[node] += 1
            except redis.ConnectionError:
                unanswered[node] += 1

    victim = cluster[2]
    with ThreadPoolExecutor() as pool:
        counters = [pool.submit(count, node) for node in cluster]
        try:
            for kills_left in (2, 1, 0):
                wait_until(lambda goal=acknowledged[victim] + 100: acknowledged[victim] >= goal)
                if kills_left:
                    victim.restart(kill=True)
        finally:
            done.set()
        for counter in counters:
            counter.result()
    cluster.settle()
    [total] = {int(node.call("GET", "views")) for node in cluster}
    assert acknowledged.total() <= total <= acknowledged.total() + unanswered.total()


def peer_bytes(cluster):
    cluster.settle()
    return {node: node.status()["peer_bytes_sent"] for node in cluster}


def test_bulk_deletes_travel_once(cluster):
    a = cluster[0]
    size = 100_000
    for start in range(0, size, 10_000):
        a.call("SADD", "followers", *range(start, start + 10_000))
    RawClient(a).pipeline(b"".join(encode(["SET", f"session:{n}", "x", "EX", 1000]) for n in range(size)), size)
    filled = peer_bytes(cluster)
    assert a.call("DEL", "followers") == 1
    deleted = peer_bytes(cluster)
    assert sum(deleted.values()) - sum(filled.values()) < size / 10

    for node in cluster:
        node.call("TALLY", "SKEW", 2_000_000)
    wait_until(lambda: all(node.status()["keys"] == 0 for node in cluster), 60)
    sent = sorted(now - deleted[node] for node, now in peer_bytes(cluster).items())
    assert sent[0] + sent[1] < sent[2] / 4, "one node deletes the expired keys"
    assert sent[2] < 2 * size * 40
