"""LIKE against the three sorted sets that do its job in Valkey; pages; the command line."""

import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .load import LIKE, PIPELINES, Load, expect, fill
from .replay import encode, percentile, replay_writes, zipf
from .scenario import Run, Sample, Scenario, require
from .servers import Server, Tally, Valkey

SCRIPT = """
if redis.call('ZADD', KEYS[1], 'NX', ARGV[1], KEYS[2]) == 0 then return 0 end
redis.call('ZADD', KEYS[2], ARGV[1], KEYS[1])
redis.call('ZINCRBY', KEYS[3], 1, KEYS[1])
return 1
"""


def like_command(server: Server) -> str:
    if isinstance(server, Tally):
        return LIKE.command
    sha = server.call("SCRIPT", "LOAD", SCRIPT).decode()
    return f"EVALSHA {sha} 3 post:__rand_int__ user:__rand_int__ ranking {int(time.time() * 1000)}"


def uniform(pipeline: int, kind: type[Server], run: Run) -> Sample:
    server = kind(run)
    load = replace(LIKE, command=like_command(server), pipeline=pipeline)
    if kind is Tally:
        return load.write(server)
    sample = server.measure(lambda: load.send(server))
    posts = run.scaled(load.choices)
    sampled = min(posts, 20_000)
    counts = server.call_all(("ZCARD", b"post:%012d" % post) for post in range(sampled))
    expect(f"likes on {sampled} posts", sum(counts), load.count(server) * sampled / posts)
    return sample


def skewed(pipeline: int, kind: type[Server], run: Run) -> Sample:
    server = kind(run)
    request = encode(*like_command(server).replace("__rand_int__", "%012d").encode().split())
    posts = zipf(run, run.scaled(LIKE.choices), run.scaled(LIKE.requests // pipeline) * pipeline)
    users = run.random.choices(range(run.scaled(LIKE.choices)), k=len(posts))
    requests = [request % like for like in zip(posts, users, strict=True)]
    sample = server.measure(lambda: replay_writes(server.port, requests, pipeline))
    fans = {user for post, user in zip(posts, users, strict=True) if post == 0}
    require(server.call("SCARD" if kind is Tally else "ZCARD", b"post:%012d" % 0) == len(fans), "likes are missing")
    return sample


def page(likes: str, query: str, entries: int, run: Run) -> Sample:
    server = Tally(run)
    fill(server, likes, 1_000_000)
    reply = server.call(*query.split())
    found = reply if isinstance(reply, int) else len(reply[1] if "COUNT" in query else reply) // 2
    require(found == (entries or run.scaled(1_000_000)), f"{query} gave {reply}")
    sample = server.measure(lambda: Load(query, 2000, pipeline=1, clients=1).send(server))
    return replace(sample, value=sample.notes.pop("p50 ms"))


def run_cli(server: Server, *args: object) -> float:
    """Seconds from start to exit."""
    command = [str(word) for word in (server.run.binary, *args, "--node", server.address)]
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def import_file(load: Load, run: Run) -> Sample:
    server, path = Tally(run), run.path / "likes.csv"
    rows, choices, draw = load.count(server), run.scaled(load.choices), run.random.random
    with path.open("wb") as file:
        file.write(b"post,user\n")
        file.writelines(b"post:%012d,user:%012d\n" % (draw() * choices, draw() * choices) for _ in range(rows))
    sample = server.measure(lambda: Sample(rows / run_cli(server, "import", path, "--post", "post", "--user", "user")))
    load.check(server)
    return sample


def cli_like(run: Run) -> Sample:
    server = Tally(run)
    times = [1000 * run_cli(server, "like", "post", user) for user in range(100)]
    require(server.call("SCARD", "post") == len(times), "likes are missing")
    return Sample(percentile(times, 0.5), percentile(times, 0.99))


def write_to_tally(load: Load, run: Run) -> Sample:
    return load.write(Tally(run))


def scenarios() -> Iterator[Scenario]:
    for pipeline in PIPELINES:
        for name, posts, measure in (("like", "uniform", uniform), ("like-zipf", "Zipf", skewed)):
            ours, theirs = partial(measure, pipeline, Tally), partial(measure, pipeline, Valkey)
            yield Scenario(
                f"{name}-p{pipeline}", f"5M likes on 1M {posts} posts", ours, theirs, 5, rival_name="Valkey, Lua"
            )
        load = replace(LIKE, requests=10_000_000, pipeline=pipeline)
        ours, theirs = partial(import_file, load), partial(write_to_tally, load)
        yield Scenario(f"import-p{pipeline}", "tally import of 10M rows", ours, theirs, 0.8, rival_name="LIKE")
    for name, likes, query, entries in (
        ("page-post", "LIKE post user:__rand_int__", "LIKES post COUNT 20", 20),
        ("page-user", "LIKE post:__rand_int__ user", "LIKED user COUNT 20", 20),
        ("page-top", "LIKE post:__rand_int__ user:__rand_int__", "LIKES.TOP 10", 10),
        ("page-count", "LIKE post user:__rand_int__", "SCARD post", 0),
    ):
        yield Scenario(name, f"{query} after 1M of {likes}", partial(page, likes, query, entries), target=1, unit="ms")
    yield Scenario("cli-like", "tally like, start to exit", cli_like, target=10, unit="ms")
