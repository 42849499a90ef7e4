"""The files of docs/sharding, on two clusters of two sites."""

import runpy

import pytest
import redis

from harness import ROOT, Server, find_program
from local_servers import listening

RECIPE = ROOT / "docs" / "sharding"
ShardedLikes = runpy.run_path(RECIPE / "sharded_likes.py")["ShardedLikes"]


def start_proxy(lab, nodes):
    proxy = Server(lab, lab.port(), driver_info=None)
    text = (RECIPE / "nutcracker.yml").read_text()
    for port, server in zip((6379, 7379, 7479), (proxy, *nodes), strict=True):
        text = text.replace(f"127.0.0.1:{port}", server.address)
    path = lab.path / f"{proxy.port}.yml"
    path.write_text(text)
    options = ["-c", path, "-o", path.with_suffix(".log"), "-a", "127.0.0.1", "-s", lab.port()]
    process = lab.spawn(find_program("nutcracker"), *options)
    process.wait_for(lambda: listening(proxy.port), "the proxy")
    return proxy.client()


@pytest.fixture
def shards(lab):
    return [lab.cluster(2), lab.cluster(2)]


def settle_all(shards):
    for shard in shards:
        shard.settle()


def test_keys_spread_over_shards_and_merge_across_sites(lab, shards):
    east, west = (start_proxy(lab, site) for site in zip(*shards, strict=True))
    keys = [f"views:{number}" for number in range(100)]
    for shard in shards:
        shard.partition(*shard)
    for key in keys:
        east.incrby(key, 3)
        west.incrby(key, 4)
    for shard in shards:
        shard.heal()
    settle_all(shards)

    assert east.mget(keys) == west.mget(keys) == ["7"] * 100
    held = [shard[0].call("KEYS", "*") for shard in shards]
    assert min(map(len, held)) > 30 and sorted(held[0] + held[1]) == sorted(keys)
    assert east.delete(*keys) == 100


def test_commands_on_several_keys_see_one_shard_and_tallys_own_do_not_pass(lab, shards):
    proxy = start_proxy(lab, [shard[0] for shard in shards])
    loose, tagged = [f"set:{n}" for n in range(10)], [f"{{user}}:{n}" for n in range(10)]
    for key in loose + tagged:
        proxy.sadd(key, key)
    assert proxy.sunion(tagged) == set(tagged)
    assert set() < proxy.sunion(loose) < set(loose)
    for command in ("LIKE post alice", "SCAN 0", "MULTI"):
        with pytest.raises(redis.ConnectionError):
            proxy.execute_command(*command.split())


def test_likes_are_sharded_by_the_client_as_the_proxy_would(lab, shards):
    east, west = (ShardedLikes([node.client() for node in site]) for site in zip(*shards, strict=True))
    posts = [f"post:{number}" for number in range(10)] + [f"{{blog:{number}}}:post" for number in range(10)]
    for rank, post in enumerate(posts):
        for user in range(rank + 1):
            assert east.like(post, f"user{user}")
    settle_all(shards)

    proxy = start_proxy(lab, [shard[1] for shard in shards])
    assert [proxy.scard(post) for post in posts] == list(range(1, 21))
    assert west.top(8) == [(post, posts.index(post) + 1) for post in posts[:-9:-1]]
    assert west.unlike(posts[0], "user0")
    assert {post for post, _ in west.liked_lately("user0", 50)} == set(posts[1:])
    west.erase("user0")
    settle_all(shards)
    assert east.liked_lately("user0", 50) == []
