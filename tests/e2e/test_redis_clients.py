"""Real clients and tools, with their default settings."""

import os
import subprocess
import urllib.request
from pathlib import Path

import django.conf
import pytest
import redis
from django.core.cache import caches

from harness import find_program, settle
from local_servers import listening
from raw_client import encode

PROGRAMS = Path(__file__).parent / "clients"


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, timeout=60, check=False, **options)
    assert done.returncode == 0, (done.stdout, done.stderr)
    return (done.stdout + done.stderr).decode()


def run_tool(name, node, *args, **options):
    program = find_program(f"valkey-{name}", f"redis-{name}")
    assert program, f"found no valkey-{name}: run tools/setup test"
    return run(program, "-h", node.host, "-p", node.port, *args, **options)


@pytest.mark.sanitized
def test_redis_py(lab):
    node = lab.node(env={"TALLY_PASSWORD": "secret"})
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(node.host, node.port, password="wrong").ping()
    with redis.Redis(node.host, node.port, password="secret", client_name="app") as client:
        assert client.set("name", "alice", ex=1000)
        assert client.pipeline().incr("views").incrbyfloat("views", 0.5).get("name").execute() == [1, 1.5, b"alice"]
        assert client.hset("user", mapping={"city": "Oslo"}) == 1
        assert client.hgetall("user") == {b"city": b"Oslo"}
        assert client.sadd("numbers", *range(1000)) == 1000
        assert sorted(map(int, client.sscan_iter("numbers"))) == list(range(1000))
        assert sorted(client.scan_iter(count=1)) == [b"name", b"numbers", b"user", b"views"]

        def double(pipeline):
            views = float(pipeline.get("views"))
            pipeline.multi()
            pipeline.set("views", 2 * views)

        assert client.transaction(double, "views") == [True]
        assert client.get("views") == b"3.0"
        with client.pubsub() as subscriber:
            subscriber.subscribe("news")
            assert subscriber.get_message(timeout=20)["type"] == "subscribe"
            assert client.publish("news", "extra") == 1
            assert subscriber.get_message(timeout=20)["data"] == b"extra"
        assert client.info()["db0"] == {"keys": 4, "expires": 1, "avg_ttl": 0}
        assert client.client_info()["name"] == "app"
        assert "app" in [each["name"] for each in client.client_list()]
        assert client.command()["mset"]["step_count"] == 2
        assert client.config_get("appendfsync") == {"appendfsync": "always"}
        with pytest.raises(redis.ResponseError, match="does not support lists"):
            client.lpush("queue", "job")


def test_node_redis(node):
    run(
        "node",
        PROGRAMS / "node_redis.js",
        f"redis://{node.address}",
        env=os.environ | {"NODE_PATH": "/usr/share/nodejs"},
    )
    assert node.call("SCARD", "many") == 2000


def test_hiredis(node, tmp_path):
    run("cc", PROGRAMS / "hiredis.c", "-lhiredis", "-o", tmp_path / "client")
    replies = run(tmp_path / "client", node.host, node.port).split()
    assert replies == ["OK", "5", "OK", "QUEUED", "QUEUED", "1", "1", "nil", "OK"]


def test_valkey_cli(node):
    commands = [["SET", f"key:{number}", "x" * number] for number in range(500)] + [["SADD", "post", *range(300)]]
    assert "errors: 0, replies: 501" in run_tool("cli", node, "--pipe", input=b"".join(map(encode, commands)))
    assert sorted(run_tool("cli", node, "--scan").split()) == sorted(command[1] for command in commands)
    report = run_tool("cli", node, "--bigkeys")
    assert "Sampled 501 keys" in report
    assert "has 499 bytes" in report
    assert "has 300 members" in report
    interactive = os.environ | {"FAKETTY_WITH_PROMPT": "1"}
    assert "key user [user ...]" in run_tool("cli", node, input=b"help like\n", env=interactive)


def test_valkey_benchmark(node):
    report = run_tool("benchmark", node, "-t", "set,get,incr,sadd,hset,mset", "-n", 2000, "--csv")
    assert "WARNING" not in report
    assert len(report.splitlines()) == 7
    assert node.call("GET", "counter:__rand_int__") == "2000"


def test_redis_exporter(lab, node):
    node.call("SET", "session", "x", "EX", 1000)
    node.call("LIKE", "post", "alice")
    port = lab.port()
    addresses = ["--redis.addr", f"redis://{node.address}", "--web.listen-address", f"{node.host}:{port}"]
    lab.spawn("prometheus-redis-exporter", *addresses).wait_for(lambda: listening(port), "the exporter")
    with urllib.request.urlopen(f"http://{node.host}:{port}/metrics") as response:
        metrics = response.read().decode().splitlines()
    assert "redis_up 1" in metrics
    assert 'redis_db_keys{db="db0"} 2' in metrics
    assert 'redis_db_keys_expiring{db="db0"} 1' in metrics
    assert 'redis_commands_total{cmd="like"} 1' in metrics


def test_django_cache_and_sessions_over_two_nodes(lab):
    a, b = lab.cluster(2)
    backend = "django.core.cache.backends.redis.RedisCache"
    django.conf.settings.configure(
        SECRET_KEY="test",
        CACHES={
            name: {"BACKEND": backend, "LOCATION": f"redis://{at.address}"} for name, at in [("default", a), ("b", b)]
        },
    )
    from django.contrib.sessions.backends.cache import SessionStore

    def session_at(alias, key=None):
        django.conf.settings.SESSION_CACHE_ALIAS = alias
        return SessionStore(key)

    here, there = caches["default"], caches["b"]
    here.set_many({"views": 10, "page": {"title": "Home"}})
    assert here.add("lock", "a")
    settle(a, b)
    assert not there.add("lock", "b")
    assert there.get_many(["page", "absent"]) == {"page": {"title": "Home"}}
    a.cut(b)
    assert (here.incr("views"), there.incr("views", 2)) == (11, 12)
    assert there.touch("page", None)
    a.heal()
    settle(a, b)
    assert here.get("views") == there.get("views") == 13
    assert a.call("TTL", here.make_key("page")) == -1

    login = session_at("default")
    login["user"] = "alice"
    login.save()
    settle(a, b)
    elsewhere = session_at("b", login.session_key)
    assert elsewhere["user"] == "alice"
    elsewhere.flush()
    settle(a, b)
    assert "user" not in session_at("default", login.session_key)
    there.clear()
    settle(a, b)
    assert a.call("DBSIZE") == 0
