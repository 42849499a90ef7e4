"""Dead peers, hot keys, large sets, bulk deletes and damaged files, on real processes."""

import contextlib
import itertools
import random

import pytest
import redis

from harness import meanwhile, settle, wait_until

MILLION = 1_000_000


def totals(nodes, field):
    return [node.status()[field] for node in nodes]


def wait_for_collection(cluster):
    cluster.settle(120)
    wait_until(lambda: not any(totals(cluster, "tombstones")), 60, "tombstones to go")


def test_a_frozen_peer_costs_bounded_memory_and_catches_up(lab):
    cluster = a, b, c = lab.cluster(3, "--cache", "16M")
    noise, client = random.Random(1).randbytes(1_000_000), a.client(socket_timeout=10)
    c.pause()
    for number in range(400):
        client.set(f"key:{number % 10}", b"%d" % number + noise)
        assert a.memory() < 150_000_000
    wait_until(lambda: c.name not in a.reachable())
    settle(a, b)
    c.resume()
    cluster.settle(60)
    assert c.call("GETRANGE", "key:9", 0, 2) == "399"


def test_markers_arrive_while_hot_keys_saturate_every_node(cluster):
    rounds = dict.fromkeys(cluster, 0)

    def saturate(node):
        node.bulk("INCR hot:%d", list(range(200)) * 100)
        rounds[node] += 1

    with meanwhile(*(lambda node=node: saturate(node) for node in cluster)):
        wait_until(lambda: all(rounds.values()))
        for number, node in zip(range(30), itertools.cycle(cluster)):
            node.call("SET", "marker", number)
            wait_until(lambda number=number: all(other.call("GET", "marker") == str(number) for other in cluster))
        wait_until(lambda: any(member["writes_behind"] for member in cluster[0].status()["members"]), what="lag")
    cluster.settle()
    for node in cluster:
        assert set(node.call("MGET", *(f"hot:{key}" for key in range(200)))) == {str(100 * sum(rounds.values()))}


def test_a_large_set_costs_no_more_to_add_to_and_its_delete_travels_once(lab):
    cluster = a, b = lab.cluster(2)

    def bytes_to_carry(change):
        before = b.status()["peer_bytes_received"]
        change()
        cluster.settle(60)
        return b.status()["peer_bytes_received"] - before

    def add(numbers):
        return bytes_to_carry(lambda: a.bulk("SADD large user:%07d", numbers))

    first, _, last = add(range(100_000)), add(range(100_000, 900_000)), add(range(900_000, MILLION))
    assert b.call("SCARD", "large") == MILLION
    assert last < 1.5 * first and last < 31 * 100_000
    assert bytes_to_carry(lambda: a.call("DEL", "large")) < 20_000
    assert b.call("EXISTS", "large") == 0
    wait_for_collection(cluster)


def test_a_million_expiries_are_deleted_once_while_small_writes_go_on(cluster):
    a, b, _ = cluster
    a.bulk("SET key:%d value EX 3600", range(MILLION))
    cluster.settle(120)
    writes, received = a.status()["writes"], sum(totals(cluster, "peer_bytes_received"))
    for node in cluster:
        node.call("TALLY", "SKEW", 7_200_000)
    client, small_writes = b.client(socket_timeout=10), []

    def expired():
        small_writes.append(client.incr("small"))
        return not any(totals(cluster, "expiring_keys"))

    wait_until(expired, 120)
    wait_for_collection(cluster)
    assert len(small_writes) > 1 and totals(cluster, "keys") == [1, 1, 1]
    assert a.status()["writes"] - writes <= MILLION + len(small_writes)
    assert sum(totals(cluster, "peer_bytes_received")) - received < 2 * 31 * MILLION


def test_creating_and_deleting_keys_does_not_grow_the_store(lab):
    cluster = a, b = lab.cluster(2, "--cache", "4M")
    sizes = []
    for turn in range(50):
        fresh = range(turn * 10_000, (turn + 1) * 10_000)
        a.bulk("SET key:%d value", fresh)
        cluster.settle()
        b.bulk("DEL key:%d", fresh)
        if turn % 5 == 4:
            wait_for_collection(cluster)
            sizes.append(sum(file.stat().st_size for file in a.dir.rglob("*.mdb")))
    assert totals(cluster, "keys") == [0, 0]
    # The file keeps its peak size: 2 to 5 MB, by when merges run. Keeping the deleted keys takes over 20 MB.
    assert 0 < sizes[-1] < 10_000_000, sizes


@pytest.mark.parametrize("part", ["journal", "store"])
def test_flipped_bytes_are_reported_and_never_spread(lab, part):
    cluster = a, b = lab.cluster(2, "--cache", "1M")
    noise = random.Random(1)
    values = {f"key:{number}": noise.randbytes(100) for number in range(30_000)}
    for keys in (list(values)[at : at + 100] for at in range(0, len(values), 100)):
        b.client().mset({key: values[key] for key in keys})
    cluster.settle()
    digest = a.digest()
    b.kill()

    # The store holds the early writes, and only the journal holds the last ones.
    victims = list(values.values())[:1000:100] if part == "store" else list(values.values())[-300:-299]
    files = [file for file in b.dir.rglob("*") if file.is_file() and (file.suffix == ".mdb") == (part == "store")]
    flipped = 0
    for file in files:
        whole = damaged = file.read_bytes()
        for value in victims:
            damaged = damaged.replace(value[40:60], value[40:60][::-1])
        file.write_bytes(damaged)
        flipped += damaged != whole
    assert flipped

    def reports_damage():
        # On finding it, the node drops its connections and opens its disk anew.
        with contextlib.suppress(redis.ConnectionError):
            return b.status()["damage"] or not b.client(decode_responses=False).mget(*values)

    b.start()
    wait_until(reports_damage, what="a report")
    cluster.settle(60)
    assert a.digest() == digest and a.status()["damage"] == 0
    for node in cluster:
        assert node.client(decode_responses=False).mget(*values) == list(values.values())
