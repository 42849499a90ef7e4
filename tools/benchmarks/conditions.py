"""Conditional writes, which every member must agree to."""

import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import redis

from local_servers import HOST, PEER_OFFSET

from . import etcd
from .load import Load
from .replay import percentile
from .scenario import Run, Sample, Scenario, require
from .servers import Tally

LOCKS = Load("SET lock:__rand_int__ holder NX", 100_000, choices=10**9, pipeline=1, sequential=True)
ROUND_TRIP = 0.05
WAITERS = 500


def take_locks(load: Load, nodes: list[Tally]) -> Sample:
    first = nodes[0]
    for node in nodes:
        node.wait_for_links(len(nodes))
    sample = first.measure(lambda: load.send(first))
    first.wait_for_disks(len(nodes) - 1)
    require(all(node.call("DBSIZE") > load.count(first) for node in nodes), "keys are missing")
    return sample


def local(run: Run) -> Sample:
    return take_locks(LOCKS, Tally(run).with_followers(2))


def distant(run: Run) -> Sample:
    """Peers dial each node through a relay that delays both directions."""
    relays = [run.ports.take() for _ in range(3)]
    nodes = [Tally(run, "--advertise", f"{HOST}:{relay}", "--join", f"{HOST}:{relays[0]}") for relay in relays]
    for relay, node in zip(relays, nodes, strict=True):
        ports = (relay + PEER_OFFSET, node.port + PEER_OFFSET)
        run.spawn(sys.executable, Path(__file__).with_name("relay.py"), *ports, ROUND_TRIP / 2)
    sample = take_locks(replace(LOCKS, requests=5000), nodes)
    require(sample.notes["p50 ms"] >= 1000 * ROUND_TRIP, "the links did not pass through the relays")
    return replace(sample, value=sample.notes["p50 ms"], notes={"ops/s": sample.value})


def beside_waiters(count: int, run: Run) -> Sample:
    """Times plain commands for a second, which is less than conditions wait for a frozen member."""
    nodes = Tally(run).with_followers(2)
    first = nodes[0]
    first.wait_for_links(len(nodes))
    waiters = [first.connect() for _ in range(count)]
    for waiter in waiters:
        waiter.connect()
    nodes[-1].process.send_signal(signal.SIGSTOP)
    end = time.monotonic() + 1
    for number, waiter in enumerate(waiters):
        waiter.send_command("SET", f"lock:{number}", "holder", "NX")
    waits: list[float] = []
    while time.monotonic() < end:
        sent = time.perf_counter()
        first.call("SET", "plain", len(waits))
        first.call("GET", "plain")
        waits.append(1000 * (time.perf_counter() - sent))
    require(not any(waiter.can_read() for waiter in waiters), "the conditions did not wait")
    require(all(map(is_refused, waiters)), "a condition was decided without a member")
    return Sample(percentile(waits, 0.5), percentile(waits, 0.99))


def is_refused(waiter: redis.Connection) -> bool:
    try:
        waiter.read_response()
    except redis.ResponseError as error:
        return str(error).startswith("UNREACHABLE")
    return False


def scenarios() -> Iterator[Scenario]:
    theirs = partial(etcd.create_keys, LOCKS.requests, LOCKS.clients)
    yield Scenario("setnx", "SET NX on new keys, 50 clients, three members", local, theirs, 2, rival_name="etcd")
    yield Scenario("setnx-50ms", "median SET NX with a round trip of 50 ms between members", distant, unit="ms")
    about = f"median SET and GET while {WAITERS} conditions wait for a frozen member"
    busy, calm = (partial(beside_waiters, count) for count in (WAITERS, 0))
    yield Scenario("setnx-outage", about, busy, calm, 0.8, unit="ms", rival_name="none waiting")
