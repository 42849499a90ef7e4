"""How long a bulk change holds up another client."""

import time
from collections.abc import Callable, Iterator

from .load import SET, fill
from .replay import percentile
from .scenario import Run, Sample, Scenario, require
from .servers import Tally

MILLION = 1_000_000


def longest_wait(server: Tally, finished: Callable[[], bool]) -> Sample:
    """Reads one key over and over, until the change has been made and collected."""
    waits: list[float] = []
    began = time.monotonic()
    while time.monotonic() < began + 1 or not finished():
        require(time.monotonic() < began + 120, "the change was never collected")
        for _ in range(1000):
            sent = time.perf_counter()
            server.call("GET", "bystander")
            waits.append(1000 * (time.perf_counter() - sent))
    return Sample(max(waits), percentile(waits, 0.99))


def emptied(server: Tally) -> bool:
    status = server.status()
    return bool(status["keys"] == status["expiring_keys"] == status["tombstones"] == 0)


def delete(run: Run) -> Sample:
    server = Tally(run)
    fill(server, "SADD large user:__rand_int__", MILLION)
    require(server.call("SCARD", "large") == run.scaled(MILLION), "members are missing")
    server.connect().send_command("DEL", "large")
    return longest_wait(server, lambda: emptied(server))


def expire(run: Run) -> Sample:
    server, began = Tally(run), time.time()
    fill(server, SET.command, MILLION)
    deadline = time.time() + 4 * (time.time() - began) + 1
    fill(server, f"PEXPIREAT key:__rand_int__ {int(deadline * 1000)}", MILLION)
    require(server.status()["expiring_keys"] == run.scaled(MILLION), "deadlines are missing, or passed too soon")
    time.sleep(max(0, deadline - time.time() - 0.1))
    return longest_wait(server, lambda: emptied(server))


def scenarios() -> Iterator[Scenario]:
    yield Scenario("stall-del", "longest GET during DEL of a set of 1M", delete, target=10, unit="ms")
    yield Scenario("stall-expiry", "longest GET while 1M keys expire at once", expire, target=10, unit="ms")
