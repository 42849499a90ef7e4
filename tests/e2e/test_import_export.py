"""`tally export`, and reading it back."""

import json
import re
import time

import pytest

EVERY_BYTE = bytes(range(256))
FAR = 4_000_000_000_000


def fill(node):
    for name in [b"plain", b"", EVERY_BYTE, 'zo\u00eb "\\\n\u202e'.encode()]:
        node.call("SET", b"string" + name, name)
        node.call("HSET", b"hash" + name, name, name)
        node.call("SADD", b"set" + name, name, "x")
        node.call("GSADD", b"gset" + name, name)
        node.call("LIKES.IMPORT", name, name, 1234, name, "early", 0)
    node.call("INCRBY", "counter", 7)
    node.call("HINCRBY", "hashplain", "views", 3)
    node.call("SET", "large", b"\0" * 3_000_000, "PXAT", FAR)
    node.call("LIKE", "huge", *range(5000))
    node.call("UNLIKE", "huge", 1, 2)
    node.call("UNLIKE.FOREVER", "huge", *range(0, 5000, 7))
    node.call("PEXPIREAT", "huge", FAR)
    node.call("UNLIKE.FOREVER", "banned", "greg")
    node.call("UNLIKE.FOREVER", "reused", "greg")
    node.call("SET", "reused", "text")
    node.bulk("SET key:%d v", range(3000))


def contents(node):
    """What ordinary commands show, so that it does not rest on the export."""
    client = node.client(decode_responses=False)
    keys = sorted(client.keys())
    questions = client.pipeline(transaction=False)
    for key in keys:
        questions.get(key).hgetall(key).smembers(key).pexpiretime(key).execute_command("LIKES", key, "COUNT", 9999)
    # The refusals tell the kinds of set apart.
    answers = questions.execute(raise_on_error=False)
    return keys, [str(answer) if isinstance(answer, Exception) else answer for answer in answers]


@pytest.mark.sanitized
def test_an_export_reads_back_exactly(lab):
    source, target = lab.node(), lab.node()
    fill(source)
    exported = source.cli("export").stdout
    assert sum(json.loads(line)["key"] == "huge" for line in exported.splitlines()) > 2

    target.cli("import", "-", input=exported)
    assert contents(target) == contents(source)
    assert [target.call("LIKE", key, user) for key, user in [("banned", "greg"), ("huge", 7)]] == [0, 0]
    digest = target.digest()
    assert json.loads(target.cli("import", "-", "--json", input=exported).stdout)["new"] == 0
    assert target.digest() == digest
    target.call("DEL", "reused")
    assert target.call("LIKE", "reused", "greg") == 0


def test_a_backup_undoes_a_delete(lab, node):
    node.call("LIKES.IMPORT", "post:1", "alice", 1000, "post:2", "bobby", 2000, "other", "carol", 3000)
    node.cli("backup", lab.path / "backup")
    digest = node.digest()
    node.call("DEL", "post:1", "other")
    node.call("LIKE", "post:1", "dave")
    node.call("UNLIKE", "post:2", "bobby")

    node.cli("import", "-", input=lab.cli("export", "--dir", "backup", "--match", "post:*").stdout)
    assert node.call("KEYS", "*") == ["post:1"]
    assert node.call("LIKES", "post:1")[1][2:] == ["alice", 1000]
    assert lab.node(dir=lab.path / "backup").digest() == digest


def test_export_creates_no_directory(lab):
    assert "holds no backup" in lab.cli("export", "--dir", "typo", status=1).stderr
    assert not (lab.path / "typo").exists()


def test_pieces_that_do_not_fit_harm_nothing(node):
    node.call("SET", "text", "kept")
    rows = [
        {"key": "text", "type": "string", "value": "expired", "deadline": int(time.time() * 1000) - 1000},
        {"key": "text", "type": "set", "members": ["x"], "deadline": FAR},
        {"key": "a", "type": "list", "members": ["x"]},
        {"key": "b", "type": "likes", "likes": [["alice", 1], ["bobby", 2**62]]},
        {"key": {"base64": "!"}, "type": "string", "value": "x"},
        {"key": "c", "type": "set", "members": ["x", "x" * 70_000]},
        {"key": "good", "type": "hash", "fields": [["name", "value"]]},
    ]
    errors = node.cli("import", "-", input="\n".join(map(json.dumps, rows)), status=1).stderr
    assert sorted(re.findall(r"line (\d+):", errors)) == ["2", "3", "4", "5", "6"]
    assert (node.call("GET", "text"), node.call("TTL", "text")) == ("kept", -1)
    assert sorted(node.call("KEYS", "*")) == ["good", "text"]
