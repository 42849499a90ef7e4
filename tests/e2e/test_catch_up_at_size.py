"""With a million keys, what travels follows the change and not the data."""

import random
import time

import pytest

from harness import meanwhile, settle, wait_until

KEYS = 1_000_000
LARGE = random.Random(1).randbytes(20_000_000)


@pytest.fixture(scope="module")
def large_cluster(module_lab):
    cluster = module_lab.cluster(3)
    cluster[0].bulk("SET key:%d value", range(KEYS))
    cluster[0].call("MSET", "large:1", LARGE, "large:2", LARGE[::-1])
    return cluster


@pytest.fixture
def cluster(large_cluster):
    large_cluster.heal()
    large_cluster.settle(120)
    return large_cluster


class Load:
    """Small writes, each on a new key."""

    def __init__(self, node, prefix):
        self.client, self.prefix = node.client(), prefix
        self.written = 0

    def step(self):
        self.client.set(f"{self.prefix}:{self.written}", "value")
        self.written += 1


def push_out_the_journal(node):
    """Writes twice what a node keeps of its journal, and leaves next to nothing of it in the data."""
    for _ in range(13):
        node.call("SET", "filler", LARGE)
    node.call("SET", "filler", "small")


@pytest.mark.parametrize("journal_moves_on", [False, True])
def test_a_short_outage_costs_only_the_missed_writes(cluster, journal_moves_on):
    a, b, c = cluster
    cluster.partition([a, b], c)
    a.bulk(f"SET key:%d changed-{journal_moves_on}", range(0, KEYS, KEYS // 100))
    if journal_moves_on:
        push_out_the_journal(a)
    settle(a, b, timeout=120)
    before = c.status()
    cluster.heal()
    cluster.settle(120)
    after = c.status()
    print("bytes received:", received := after["peer_bytes_received"] - before["peer_bytes_received"])
    assert received < 100_000
    assert (after["scans_installed"] > before["scans_installed"]) == journal_moves_on
    assert c.call("MGET", "key:990000", "key:990001") == [f"changed-{journal_moves_on}", "value"]
    assert c.call("STRLEN", "large:2") == len(LARGE)


def test_an_idle_node_sends_little(cluster):
    a, b, _ = cluster
    began, before = time.monotonic(), a.member(b)["bytes_sent"]
    time.sleep(3)
    print("bytes a second:", rate := (a.member(b)["bytes_sent"] - before) / (time.monotonic() - began))
    assert 0 < rate < 2000


def test_restarts_cause_no_errors_and_only_changes_travel(cluster):
    a, b, c = cluster
    load = Load(a, "during-restart")
    with meanwhile(load.step):
        b.restart()
        c.restart(kill=True)
    cluster.settle()
    for node in (b, c):
        status = node.status()
        assert status["scans_installed"] == 0
        assert status["peer_bytes_received"] < 100_000 + 200 * load.written
        assert node.call("GET", f"during-restart:{load.written - 1}") == "value"


@pytest.mark.parametrize("killed_while", ["receiving", "merging"])
def test_a_first_sync_survives_kill_and_answers_throughout(module_lab, cluster, killed_while):
    a = cluster[0]
    if not any(node.status()["scans_installed"] for node in cluster):
        push_out_the_journal(a)
        cluster.settle(120)
    new = module_lab.node(join=[a])
    midway = {
        "receiving": lambda status: status["peer_bytes_received"] > 5_000_000,
        "merging": lambda status: status["keys"] > 0,
    }[killed_while]
    with meanwhile(Load(a, f"during-{killed_while}").step):
        wait_until(lambda: midway(new.status()), 120)
        new.restart(kill=True)
        pings = new.client(socket_timeout=10)
        wait_until(lambda: pings.ping() and pings.dbsize() > KEYS, 120)
    settle(*cluster, new, timeout=120)
    assert new.call("DBSIZE") == a.call("DBSIZE")
    assert new.client(decode_responses=False).get("large:1") == LARGE
    new.stop()
    a.call("TALLY", "FORGET", new.name)
