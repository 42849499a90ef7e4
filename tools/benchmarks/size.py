"""Memory, restarts and first syncs of large data sets."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from local_servers import wait_until

from .load import SADD, Load
from .scenario import Run, Sample, Scenario
from .servers import PATIENCE, Server, Tally, Valkey, versus

MEGABYTE = 1e6


def time_restart(server: Server) -> float:
    server.process.kill()
    began = time.perf_counter()
    server.start()
    return time.perf_counter() - began


def sustained(load: Load, server: Server) -> Sample:
    """Filling a large store takes minutes, so Tally's size and restart are noted on the way."""
    sample = load.write(server)
    sample.notes = {"disk MB": sum(file.stat().st_blocks * 512 for file in server.dir.rglob("*")) / MEGABYTE}
    if isinstance(server, Tally):
        sample.notes |= {"mapped MB": server.process.memory("RssFile") / MEGABYTE, "restart s": time_restart(server)}
        load.check(server)
    return sample


def small_cache_memory(load: Load, run: Run) -> Sample:
    sample = sustained(load, Tally(run, "--cache", "64M"))
    return Sample((sample.peak_memory or 0) / MEGABYTE, notes={"ops/s": sample.value} | sample.notes)


def prepare(load: Load, server: Server) -> None:
    """A rewritten log is what Valkey loads fastest."""
    if isinstance(server, Valkey):
        server.call("CONFIG", "SET", "auto-aof-rewrite-percentage", 100)
    load.send(server)
    if isinstance(server, Valkey):
        wait_until(partial(server.shows, "aof_rewrite_in_progress:0"), PATIENCE, "the rewrite")


def restart(load: Load, server: Server) -> Sample:
    prepare(load, server)
    sample = Sample(time_restart(server))
    load.check(server)
    return sample


def first_sync(load: Load, server: Server) -> Sample:
    load.send(server)
    began = time.perf_counter()
    follower = server.follower()
    sample = Sample(time.perf_counter() - began)
    load.check(follower)
    return sample


def scenarios() -> Iterator[Scenario]:
    for millions, target in ((10, 2), (100, 1)):
        load = replace(SADD, requests=millions * 1_000_000)
        yield versus(f"sadd-{millions}m", str(load), partial(sustained, load), target)
        about = f"peak anonymous memory up to {millions}M members, with --cache 64M"
        yield Scenario(f"small-cache-{millions}m", about, partial(small_cache_memory, load), target=160, unit="MB")
    load = replace(SADD, requests=10_000_000)
    yield versus("restart-10m", "kill -9 at 10M members, until it answers", partial(restart, load), 2, unit="s")
    yield versus("first-sync-10m", "a new node copies 10M members", partial(first_sync, load), 1, unit="s")
