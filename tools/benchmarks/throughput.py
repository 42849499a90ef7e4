"""Writes and reads on one node."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .load import PIPELINES, SADD, SET, Load, fill, numbered
from .replay import encode, replay_writes, zipf
from .scenario import Sample, Scenario, require
from .servers import Server, Tally, Valkey, versus

WRITES = {
    "sadd": SADD,
    "bigset": Load("SADD post user:__rand_int__", choices=100_000_000),
    "set": SET,
    "incr": Load("INCR counter:__rand_int__"),
    "hset": Load("HSET hash:__rand_int__ field:__rand_int__ __data__"),
}
GET = Load("GET key:__rand_int__")


def read(load: Load, server: Server) -> Sample:
    fill(server, SET.command, load.choices, load.value_bytes)
    keys = server.run.scaled(load.choices)
    last = server.call("GET", numbered("key:__rand_int__", keys - 1))
    require(server.call("DBSIZE") == keys and len(last) == load.value_bytes, "the keys to read did not arrive")
    return server.measure(lambda: load.send(server))


def zipf_writes(pipeline: int, server: Server) -> Sample:
    run, request = server.run, encode(b"INCR", b"counter:%012d")
    draws = zipf(run, run.scaled(1_000_000), run.scaled(5_000_000 // pipeline) * pipeline)
    sample = server.measure(partial(replay_writes, server.port, [request % draw for draw in draws], pipeline))
    require(int(server.call("GET", b"counter:%012d" % 0)) == draws.count(0), "increments are missing")
    return sample


def bulk_writes(load: Load, server: Server) -> Sample:
    sample = server.measure(lambda: load.send(server))
    require(server.call("SCARD", server.call("RANDOMKEY")) > 90, "members are missing")
    return sample


def writes(name: str, load: Load, target: float) -> Scenario:
    return versus(name, str(load), load.write, target)


def reads(name: str, load: Load, target: float) -> Scenario:
    return versus(name, str(load), partial(read, load), target)


def scenarios() -> Iterator[Scenario]:
    for pipeline in PIPELINES:
        for name, load in WRITES.items():
            yield writes(f"{name}-p{pipeline}", replace(load, pipeline=pipeline), 2)
        yield versus(f"incr-zipf-p{pipeline}", "5M INCR on 1M Zipf keys", partial(zipf_writes, pipeline), 2)
    unpipelined = replace(SADD, pipeline=1, requests=300_000)
    yield writes("sadd-p1", unpipelined, 1.15)
    yield writes("set-p1", replace(SET, pipeline=1, requests=300_000), 1.15)
    yield writes("sadd-p1-c1", replace(unpipelined, clients=1, requests=10_000), 1.15)
    yield writes("sadd-p1-c1000", replace(unpipelined, clients=1000), 1.15)
    bulk = replace(unpipelined, command=SADD.command + 99 * " user:__rand_int__", requests=40_000)
    yield versus("sadd-bulk", "40,000 SADD of 100 members each", partial(bulk_writes, bulk), 0.7)
    yield reads("get-p1", replace(GET, pipeline=1, requests=500_000), 1)
    yield reads("get-p128", GET, 1.5)
    yield reads("mixed-p16", replace(GET, command=f"9 {GET.command} ; {SET.command}", pipeline=16), 1)

    large = replace(SET, requests=10_000, choices=1000, pipeline=1, value_bytes=100_000)
    yield writes("set-100kb", large, 0.7)
    yield reads("get-100kb", replace(large, command=GET.command, requests=50_000), 0.7)

    spilled = replace(GET, choices=5_000_000, requests=2_000_000, pipeline=16, value_bytes=100)
    yield Scenario(
        "get-beyond-cache",
        f"{spilled}, on 600 MB of data with --cache 64M",
        lambda run: read(spilled, Tally(run, "--cache", "64M")),
        lambda run: read(spilled, Valkey(run)),
    )
