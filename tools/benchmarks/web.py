"""Likes over HTTP, and the cost of an open dashboard."""

import http.client
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from local_servers import HOST, HTTP_OFFSET

from .likes import write_to_tally
from .load import LIKE
from .scenario import Run, Sample, Scenario, require
from .servers import Tally, repeating

DASHBOARD_PATHS = ("/v1/status",)
DASHBOARD_INTERVAL = 0.5


def http_likes(run: Run) -> Sample:
    server = Tally(run)
    command = ["wrk", "-t1", "-c50", f"-d{run.scaled(8)}", "-s", Path(__file__).with_name("likes.lua")]
    command += [f"http://{HOST}:{server.port + HTTP_OFFSET}", "--", str(run.seed())]

    def send() -> Sample:
        output = subprocess.check_output([str(word) for word in command], text=True)
        requests, errors, micros, p99_micros = map(float, output.splitlines()[-1].split())
        require(errors == 0, f"requests failed: {output}")
        require(server.status()["writes"] >= requests > 0, "likes are missing")
        return Sample(1e6 * requests / micros, p99_micros / 1000)

    return server.measure(send)


def watched(run: Run) -> Sample:
    """Makes the dashboard's requests without a browser, whose drawing belongs on another machine."""
    server = Tally(run)
    browser = http.client.HTTPConnection(HOST, server.port + HTTP_OFFSET)

    def refresh() -> None:
        for path in DASHBOARD_PATHS:
            browser.request("GET", path)
            response = browser.getresponse()
            require(response.read() and response.status == 200, f"{path} gave {response.status}")

    refresh()
    with repeating(refresh, DASHBOARD_INTERVAL):
        return LIKE.write(server)


def scenarios() -> Iterator[Scenario]:
    unpipelined = partial(write_to_tally, replace(LIKE, pipeline=1, requests=400_000))
    yield Scenario("http-like", "PUT of likes from 50 connections", http_likes, unpipelined, 0.7, rival_name="LIKE")
    unwatched = partial(write_to_tally, LIKE)
    yield Scenario("dashboard", f"{LIKE}, with a dashboard open", watched, unwatched, 0.98, rival_name="none open")
