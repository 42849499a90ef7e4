"""Three nodes against a primary with two replicas."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .load import PIPELINES, SADD, Load
from .replay import percentile
from .scenario import Run, Sample, Scenario, require
from .servers import Server, Tally, versus

MODERATE = replace(SADD, pipeline=16, requests=1_000_000)


def load_all(load: Load, servers: list[Server]) -> Sample:
    first = servers[0]
    # A new Valkey replica needs about a second before it takes writes to its disk.
    first.wait_for_disks(len(servers) - 1)
    began = time.perf_counter()
    sample = first.measure(lambda: load.send(first))
    first.wait_for_disks(len(servers) - 1)
    sample.value = load.count(first) / (time.perf_counter() - began)
    for server in servers:
        load.check(server)
    return sample


def three_nodes(load: Load, first: Server) -> Sample:
    return load_all(load, first.with_followers(2))


def peer_bytes(run: Run) -> Sample:
    first = Tally(run)
    three_nodes(MODERATE, first)
    return Sample(first.status()["peer_bytes_sent"] / 2 / MODERATE.count(first))


def visibility(run: Run) -> Sample:
    first, second, third = Tally(run).with_followers(2)
    half = round(load_all(MODERATE, [first, second, third]).value / 2)
    load = run.spawn(*replace(MODERATE, requests=10**9).arguments(first, "--rps", half))
    writer, delays = first.connect(), []
    writes, began = first.status()["writes"], time.perf_counter()
    for number in range(max(20, run.scaled(1000))):
        sent = time.perf_counter()
        writer.send_command("SET", "probe", number)
        while second.call("GET", "probe") != b"%d" % number:
            time.sleep(0.0002)
        delays.append(1000 * (time.perf_counter() - sent))
        writer.read_response()
        time.sleep(0.003)
    require(load.running(), f"the load stopped: {load.log()}")
    rate = (first.status()["writes"] - writes) / (time.perf_counter() - began)
    return Sample(percentile(delays, 0.99), notes={"p50 ms": percentile(delays, 0.5), "load ops/s": rate})


def scenarios() -> Iterator[Scenario]:
    for pipeline in PIPELINES:
        load = replace(SADD, pipeline=pipeline)
        yield versus(f"three-nodes-p{pipeline}", f"{load}, until it is on every disk", partial(three_nodes, load), 2)
    yield Scenario("peer-bytes", "sent to each peer per SADD, at pipeline 16", peer_bytes, target=31, unit="bytes")
    yield Scenario("peer-delay", "p99 until a write shows on a peer, at half load", visibility, target=10, unit="ms")
