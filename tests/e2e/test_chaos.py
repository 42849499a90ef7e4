"""Clients write while nodes are killed, paused and cut off. Acknowledged writes stay, and nothing else appears."""

import itertools
import random
from collections import Counter

import pytest
import redis

from harness import meanwhile, wait_until

KINDS = {"set": ("SADD", "SREM"), "likes": ("LIKE", "UNLIKE")}


class Writer:
    """Writes names of its own on one node. A write that got no answer may have happened or not."""

    def __init__(self, node, name, seed):
        self.client = node.client(socket_timeout=1)
        self.node = node
        self.names = (f"{name}-{number}" for number in itertools.count())
        self.random = random.Random(seed)
        self.present = {key: set() for key in ("set", "likes", "left")}
        self.unsure = {key: set() for key in self.present}
        self.increments = Counter()
        self.answers = 0

    def answered(self, send):
        try:
            send()
        except (redis.ConnectionError, redis.TimeoutError):
            wait_until(self.node.running, 60)
            return False
        self.answers += 1
        return True

    def add(self):
        key, name = self.random.choice(list(KINDS)), next(self.names)
        answered = self.answered(lambda: self.client.execute_command(KINDS[key][0], key, name))
        (self.present if answered else self.unsure)[key].add(name)

    def remove(self):
        key = self.random.choice(list(KINDS))
        if self.present[key]:
            name = self.present[key].pop()
            if not self.answered(lambda: self.client.execute_command(KINDS[key][1], key, name)):
                self.unsure[key].add(name)

    def increment(self):
        self.increments[self.answered(lambda: self.client.incr("counter"))] += 1

    def add_to_both(self):
        name = next(self.names)
        answered = self.answered(self.client.pipeline().sadd("left", name).sadd("right", name).execute)
        (self.present if answered else self.unsure)["left"].add(name)

    def step(self):
        self.random.choice([self.add, self.add, self.remove, self.increment, self.add_to_both])()


def let_write(writers, but=()):
    """Every node that is up must go on taking writes."""
    goals = {writer: writer.answers + 30 for writer in writers if writer.node not in but}
    wait_until(lambda: all(writer.answers >= goal for writer, goal in goals.items()), 60, "writes")


def kill_one(cluster, writers, node):
    node.kill()
    let_write(writers, but=[node])
    node.start()


def kill_all(cluster, writers, node):
    for each in cluster:
        each.kill()
    for each in cluster:
        each.start()


def pause(cluster, writers, node):
    node.pause()
    let_write(writers, but=[node])
    node.resume()


def isolate(cluster, writers, node):
    cluster.partition(node, [other for other in cluster if other is not node])


def cut_one_link(cluster, writers, node):
    node.cut(cluster[cluster.index(node) - 1])


def heal(cluster, writers, node):
    node.heal()


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.sanitized), 2, 3])
def test_acknowledged_writes_survive_and_nothing_else_appears(lab, seed):
    cluster, chance = lab.cluster(3, "--cache", "1M"), random.Random(seed)
    writers = [Writer(node, f"{node.name}{side}", chance.random()) for node in cluster for side in "ab"]
    faults = [kill_one, kill_one, kill_all, pause, isolate, cut_one_link, heal] * 4
    chance.shuffle(faults)
    with meanwhile(*(writer.step for writer in writers)):
        for fault in faults:
            fault(cluster, writers, chance.choice(cluster))
            let_write(writers)
    cluster.heal()
    cluster.settle()

    increments = sum((writer.increments for writer in writers), Counter())
    for node in cluster:
        client = node.client()
        for key in writers[0].present:
            present = set().union(*(writer.present[key] for writer in writers))
            unsure = set().union(*(writer.unsure[key] for writer in writers))
            assert present and client.smembers(key) - unsure == present
        assert client.smembers("left") == client.smembers("right")
        assert increments[True] <= int(client.get("counter")) <= increments.total()
        assert set(client.keys()) == {"set", "likes", "left", "right", "counter"}
        assert node.status()["damage"] == 0
