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


def memory(load: Load, args: tuple[str, ...], run: Run) -> Sample:
    server = Tally(run, *args)
    peak = load.write(server).peak_memory or 0
    disk = sum(file.stat().st_blocks * 512 for file in server.dir.rglob("*"))
    return Sample(
        peak / MEGABYTE, notes={"mapped MB": server.process.memory("RssFile") / MEGABYTE, "disk MB": disk / MEGABYTE}
    )


def prepare(load: Load, server: Server) -> None:
    """A rewritten log is what Valkey loads fastest."""
    if isinstance(server, Valkey):
        server.call("CONFIG", "SET", "auto-aof-rewrite-percentage", 100)
    load.send(server)
    if isinstance(server, Valkey):
        wait_until(partial(server.shows, "aof_rewrite_in_progress:0"), PATIENCE, "the rewrite")


def restart(load: Load, server: Server) -> Sample:
    prepare(load, server)
    server.process.kill()
    began = time.perf_counter()
    server.start()
    sample = Sample(time.perf_counter() - began)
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
    for millions in (10, 100):
        load, size = replace(SADD, requests=millions * 1_000_000), f"{millions}M members"
        for name, args, limit in (("memory", (), 512), ("memory-small-cache", ("--cache", "64M"), 160)):
            about = " ".join((f"peak anonymous memory up to {size}", *args))
            yield Scenario(f"{name}-{millions}m", about, partial(memory, load, args), target=limit, unit="MB")
        yield versus(
            f"restart-{millions}m", f"kill -9 at {size}, until it answers", partial(restart, load), 2, unit="s"
        )
    load = replace(SADD, requests=10_000_000)
    yield versus("first-sync-10m", "a new node copies 10M members", partial(first_sync, load), 1, unit="s")
