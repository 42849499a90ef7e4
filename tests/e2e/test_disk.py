"""A real node on a real disk: syncs, a full disk, a failing one, and backups."""

import contextlib
import itertools
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
import redis

from harness import meanwhile, settle, wait_for_links, wait_until


def test_a_write_is_answered_only_after_its_sync(lab):
    trace = lab.path / "trace"
    calls = "trace=recvfrom,sendto,pwrite64,write,fdatasync"
    node = lab.node(wrapper=["strace", "-o", trace, "-y", "-s", "200", "-e", calls])
    members = [f"member-{number}-end" for number in range(20)]
    for member in members:
        assert node.call("SADD", "k", member) == 1
    node.stop()

    lines = trace.read_text().splitlines()
    for member in members:
        start = next(index for index, line in enumerate(lines) if line.startswith("recvfrom") and member in line)
        reply = next(index for index in range(start, len(lines)) if lines[index].startswith("sendto"))
        assert r'":1\r\n"' in lines[reply]
        written_then_synced = rf"write(?:64)?\((\d+<[^>]+>), [^\n]*{member}.*\nfdatasync\(\1\) += 0"
        assert re.search(written_then_synced, "\n".join(lines[start:reply]), re.DOTALL), lines[start : reply + 1]


def test_a_failed_sync_is_not_acknowledged_and_the_node_recovers(lab):
    node = lab.node(wrapper=["strace", "-o", os.devnull, "-e", "fdatasync", "-e", "inject=fdatasync:error=EIO:when=30"])
    acknowledged = []
    with pytest.raises(redis.ConnectionError):  # noqa: PT012
        for number in range(100):
            node.call("SADD", "k", number)
            acknowledged.append(str(number))
    node.process.wait_for(node.answers, "the recovery")
    assert "storage failed" in node.log()
    assert node.call("SADD", "k", "after") == 1
    assert acknowledged
    assert {*acknowledged, "after"} <= set(node.restart(kill=True).call("SMEMBERS", "k"))


@pytest.fixture
def small_disk(lab):
    """A 96 MiB tmpfs in a private mount namespace: how to enter it, its path inside, and its path from here."""
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0:
        pytest.skip("this machine allows no user namespaces, so the test cannot mount a small disk")
    mount = lab.path / "small"
    mount.mkdir()
    script = 'mount -t tmpfs -o size=96m tmpfs "$0" && echo mounted && exec sleep 600'
    holder = lab.spawn("unshare", "-Urm", "sh", "-c", script, mount)
    holder.wait_for(lambda: "mounted" in holder.log(), "the mount")
    enter = ["nsenter", "--target", holder.pid, "--user", "--mount", "--preserve-credentials"]
    return enter, mount, Path(f"/proc/{holder.pid}/root{mount}")


def accepts_writes(node):
    with contextlib.suppress(redis.ResponseError):
        return node.call("SET", "probe", os.urandom(100_000))


def test_on_a_full_disk_writes_are_refused_reads_go_on_and_nothing_is_lost(lab, small_disk):
    enter, mount, outside = small_disk
    (outside / "ballast").write_bytes(bytes(70 << 20))
    node = lab.node("--cache", "8M", dir=mount / "data", wrapper=enter)
    stored = {}

    def fills_and_stays_full():
        with pytest.raises(redis.ResponseError, match="DISKFULL"):  # noqa: PT012
            while len(stored) < 2000:
                key, value = f"key:{len(stored)}", os.urandom(50_000).hex()
                node.call("SET", key, value)
                stored[key] = value
        time.sleep(0.6)  # an idle node looks for room four times a second
        return node.status()["disk_full"]

    def holds_just_what_was_acknowledged():
        return node.client().mget(*stored, f"key:{len(stored)}") == [*stored.values(), None]

    # A checkpoint that ends after a refusal frees part of the journal, and so makes real room.
    wait_until(fills_and_stays_full, 15)
    assert len(stored) > 20
    assert holds_just_what_was_acknowledged()
    node.restart(kill=True)
    assert holds_just_what_was_acknowledged()

    (outside / "ballast").unlink()
    wait_until(lambda: accepts_writes(node))
    assert not node.status()["disk_full"]
    node.restart(kill=True)
    assert holds_just_what_was_acknowledged()
    assert node.call("EXISTS", "probe") == 1
    assert "storage failed" not in node.log()


@pytest.mark.sanitized
def test_a_backup_under_load_opens_alone_and_rejoins_without_undoing_a_delete(lab):
    a, b = lab.cluster(2)
    a.bulk("SADD bulk member:%d", range(50_000))
    a.call("SADD", "guests", "stays", "leaves")
    a.call("SET", "doomed", "v")
    writer, numbers = a.client(), itertools.count(1)

    def write_a_pair():
        number = next(numbers)
        writer.pipeline().sadd("left", number).sadd("right", number).execute()

    with meanwhile(write_a_pair):
        before = wait_until(lambda: a.call("SCARD", "left"))
        a.cli("backup", lab.path / "backup")
    a.call("SREM", "guests", "leaves")
    a.call("DEL", "doomed")
    settle(a, b)
    wait_until(lambda: a.status()["tombstones"] == b.status()["tombstones"] == 0)

    copy = lab.node(dir=lab.path / "backup")
    assert [member["name"] for member in copy.status()["members"]] == [copy.name]
    assert copy.call("SCARD", "bulk") == 50_000
    assert copy.call("GET", "doomed") == "v"
    pairs = copy.call("SCARD", "left")
    assert pairs >= before
    assert (
        set(copy.call("SMEMBERS", "left")) == set(copy.call("SMEMBERS", "right")) == set(map(str, range(1, pairs + 1)))
    )

    copy.call("SADD", "guests", "new")
    copy.args += ["--join", a.address]
    wait_for_links(a, b, copy.restart())
    settle(a, b, copy)
    for node in (a, b, copy):
        assert sorted(node.call("SMEMBERS", "guests")) == ["new", "stays"]
        assert node.call("EXISTS", "doomed") == 0
