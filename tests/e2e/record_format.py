"""Records the samples that test_formats.py reads. Run it once for each new format, and keep the older samples:

PYTHONPATH=tools ~/.cache/tally/venv/bin/python tests/e2e/record_format.py tests/formats/2
"""

import contextlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import Lab, settle, wait_for_links
from wire import GREETING, Relay, frames_in

CHECKPOINTED = """
SET flushed 1 | FLUSHALL
LIKE post alice bobby carol | UNLIKE post bobby | UNLIKE.FOREVER post greg | LIKES.IMPORT old alice 86400000
GSADD grown a b | SADD set a b c | SREM set b | SADD gone a b | DEL gone | SET text first | SET long {long}
INCRBY count 10 | DEL count | INCRBYFLOAT count 0.5 | HSET hash name Zoë spare 1 | HINCRBY hash visits 3
SET lease holder PXAT 7258118400000 | ONCE request INCR once | SADD many {many}
"""
JOURNALLED = """
LIKE post dora | UNLIKE post carol | SADD set d | SREM many 7 | APPEND text ,second | INCRBYFLOAT count 2
HDEL hash spare | PEXPIREAT set 7258118400000 | SETNX lock mine | RENAME grown kept | PUBLISH news hello
"""
QUESTIONS = ["TALLY DIGEST", "LIKED alice", "LIKES post", "LIKES.TOP 5", "SCARD many", "SISMEMBER many 999"]


def facts_of(node):
    """What every later release must make of the samples."""
    export = sorted(node.cli("export").stdout.splitlines())
    return {"export": export, "answers": {question: node.call(*question.split()) for question in QUESTIONS}}


def write(node, script):
    script = script.format(long="0123456789" * 500, many=" ".join(map(str, range(1000))))
    for command in script.strip().replace("\n", " | ").split(" | "):
        node.call(*command.split())


@contextlib.contextmanager
def follower_of(lab, node, sample):
    """A new node. What it is sent until the block ends is saved."""
    with Relay(node.peer_port) as relay:
        follower = lab.node(join=[f"{node.address}@{relay.port}"])
        wait_for_links(node, follower)
        yield follower
        settle(node, follower)
        streams = (stream[len(GREETING) :] for stream in relay.streams)
        (sent,) = (stream for stream in streams if node.name.encode() in next(frames_in(stream)))
        sample.write_bytes(sent)


def record(lab, folder):
    node = lab.node(name="sample")
    with follower_of(lab, node, folder / "pushed.frames") as follower:
        write(node, CHECKPOINTED)
        node.cli("backup", lab.path / "forces-a-checkpoint")
        write(node, JOURNALLED)
    (folder / "facts.json").write_text(json.dumps(facts_of(node), indent=1) + "\n")
    node.kill()
    with tarfile.open(folder / "data.tar.xz", "w:xz") as archive:
        archive.add(node.dir, ".")
    # A backup has no journal to pull from, so it answers with a scan.
    follower.cli("backup", lab.path / "backup")
    with follower_of(lab, lab.node(name="sample", dir=lab.path / "backup"), folder / "scanned.frames"):
        pass


if __name__ == "__main__":
    (target := Path(sys.argv[1])).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Lab(Path(scratch))) as scratch_lab:
        record(scratch_lab, target)
