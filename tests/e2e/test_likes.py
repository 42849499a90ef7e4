"""Asking about likes, and erasing a user."""

import json
import random
from collections import Counter

import pytest
import redis

from harness import wait_until


def pairs(flat):
    return list(zip(flat[::2], flat[1::2], strict=True))


def pages(node, command, subject, size):
    cursor = []
    while True:
        following, page = node.call(command, subject, "COUNT", size, *cursor)
        yield pairs(page)
        if following is None:
            return
        cursor = ["BEFORE", following]


def listing(node, command, subject, size=7):
    entries = [entry for page in pages(node, command, subject, size) for entry in page]
    assert entries == sorted(entries, key=lambda entry: -entry[1])
    return entries


def add_likes(node, likes):
    node.call("LIKES.IMPORT", *(word for like in likes for word in like))


def ranking(counts, size):
    return sorted(((post, count) for post, count in counts.items() if count), key=lambda top: (-top[1], top[0]))[:size]


@pytest.mark.sanitized
def test_another_node_answers_from_the_facts(lab):
    a, b = cluster = lab.cluster(2)
    rng = random.Random(6)
    times = {(f"p{rng.randrange(12)}", f"u{rng.randrange(40)}"): rng.randrange(30) for _ in range(300)}
    add_likes(a, [(*like, at) for like, at in times.items()])
    cluster.settle()
    for post in {post for post, _ in times}:
        assert sorted(listing(b, "LIKES", post)) == sorted((u, at) for (p, u), at in times.items() if p == post)
        assert b.call("LIKES", post, "COUNT", 3) == a.call("LIKES", post, "COUNT", 3)
    for user in {user for _, user in times}:
        assert sorted(listing(b, "LIKED", user, 2)) == sorted((p, at) for (p, u), at in times.items() if u == user)
    assert pairs(b.call("LIKES.TOP", 5)) == ranking(Counter(post for post, _ in times), 5)


def test_paging_is_stable_while_likes_come_and_go(node):
    # So many likes of one moment that some share their place in the index.
    users = {str(user) for user in range(3000)}
    add_likes(node, [("post", user, 1000) for user in users])
    seen = []
    for page in pages(node, "LIKES", "post", 10):
        assert len(page) == 10
        seen += [user for user, _ in page]
        node.call("LIKE", "post", f"late {len(seen)}", page[0][0])
        node.call("UNLIKE", "post", page[-1][0])
    assert sorted(seen) == sorted(users)


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (["UNLIKE", "post", "alice"], []),
        (["UNLIKE.FOREVER", "post", "alice"], []),
        (["DEL", "post"], []),
        (["PEXPIRE", "post", 1], []),
        (["SET", "post", "text"], []),
        (["FLUSHALL"], []),
        (["LIKES.ERASE", "alice"], []),
        (["RENAME", "post", "moved"], ["moved"]),
        (["COPY", "post", "twin"], ["post", "twin"]),
    ],
    ids=lambda words: "-".join(map(str, words)),
)
def test_indexes_follow_every_change(lab, change, left):
    a, b = lab.cluster(2)
    add_likes(a, [("post", "alice", 1000)])
    wait_until(lambda: b.call("LIKES.TOP", 9) == ["post", 1])
    a.call(*change)
    for node in (a, b):
        wait_until(lambda node=node: node.call("LIKES.TOP", 9)[::2] == left)
        assert sorted(listing(node, "LIKED", "alice")) == [(post, 1000) for post in left]
        assert node.call("LIKES", "moved") == [None, ["alice", 1000] if "moved" in left else []]


def test_top_stays_exact_when_the_leaders_go(lab):
    # A member that is down keeps expired keys from being deleted.
    node, other = lab.cluster(2)
    other.kill()
    rng = random.Random(7)
    counts = {f"post {number}": rng.randint(1, 4) for number in range(20_000)}
    add_likes(node, [(post, user, 1) for post, count in counts.items() for user in range(count)])
    client = node.client()

    def check():
        for size in (10, 3000, 10**12):
            assert pairs(node.call("LIKES.TOP", size)) == ranking(counts, size)

    for command, *args in [["DEL"], ["UNLIKE", 0, 1, 2, 3], ["PEXPIRE", 1]]:
        writes = client.pipeline(transaction=False)
        for post, _ in ranking(counts, 4500):
            writes.execute_command(command, post, *args)
            del counts[post]
        writes.execute()
        wait_until(lambda post=post: not node.call("EXISTS", post))
        check()
    node.restart()
    assert pairs(node.client().pipeline().execute_command("LIKES.TOP", 10).execute()[0]) == ranking(counts, 10)
    check()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["LIKES", "post", "COUNT", 0], "1 or more"),
        (["LIKES", "post", "COUNT"], "syntax"),
        (["LIKED", "alice", "BEFORE", "yesterday"], "invalid cursor"),
        (["LIKES.TOP", -1], "0 or more"),
        (["LIKES", "set"], "WRONGTYPE"),
        (["LIKES.IMPORT", "post", "alice", 1, "post"], "wrong number"),
        (["TALLY", "EXPORT", "7"], "invalid cursor"),
    ],
)
def test_bad_requests(node, words, cause):
    node.call("SADD", "set", "x")
    with pytest.raises(redis.ResponseError, match=cause):
        node.call(*words)


def test_an_erased_name_is_in_no_answer_export_or_backup(lab, cluster):
    name = "Qx7-wanda-Zk9"
    a, b, c = cluster
    a.call("LIKE", "liked", name, "alice")
    b.call("UNLIKE", "unliked", name)
    c.call("UNLIKE.FOREVER", "banned", name)
    a.cli("converge")
    b.cli("backup", lab.path / "before")
    assert json.loads(b.cli("erase", name, "--json").stdout)["posts"] == 3
    a.cli("converge")

    def holds_name(backup):
        return any(name.encode() in file.read_bytes() for file in (lab.path / backup).iterdir())

    assert holds_name("before")
    for node in cluster:
        node.cli("backup", lab.path / node.name)
        assert not holds_name(node.name)
        assert node.call("LIKED", name) == [None, []]
        assert node.call("SMEMBERS", "liked") == ["alice"]
        assert name not in node.cli("export").stdout
        for key in ("liked", "unliked", "banned"):
            wait_until(lambda node=node, key=key: name not in node.call("TALLY", "INSPECT", key))
    assert c.call("LIKE", "banned", name) == 1


def test_queries_on_the_command_line(node):
    add_likes(node, [("cats", "alice", 1000), ("cats", "bobby", 2000), ("dogs", "alice", 86_400_000)])
    assert node.cli("top").stdout == "POST  LIKES\ncats      2\ndogs      1\n"
    assert node.cli("liked", "alice").stdout.splitlines() == [
        "POST  LIKED AT",
        "dogs  1970-01-02T00:00:00.000Z",
        "cats  1970-01-01T00:00:01.000Z",
    ]
    first = json.loads(node.cli("recent", "cats", "--count", 1, "--json").stdout)
    assert first["users"] == [{"user": "bobby", "at": 2000}]
    second = json.loads(node.cli("recent", "cats", "--before", first["next"], "--json").stdout)
    assert second == {"users": [{"user": "alice", "at": 1000}], "next": None}
