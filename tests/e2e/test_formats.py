"""Every release must read the data directories and peer frames in tests/formats/."""

import itertools
import json
import re
import subprocess

import pytest

from harness import ROOT, wait_until
from record_format import facts_of
from wire import GREETING, connect, frame, frames_in

SAMPLES = sorted((ROOT / "tests" / "formats").iterdir())
PULL, PULL_END, SCAN_REQUEST, SCAN_ANSWER = range(4, 8)
ANSWERS = {PULL_END: PULL, SCAN_ANSWER: SCAN_REQUEST}
VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")

pytestmark = [pytest.mark.sanitized, pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)]


def expected(sample):
    return json.loads((sample / "facts.json").read_text())


def test_a_data_directory_opens_whole_and_takes_writes(lab, sample):
    node = lab.node(name="sample", start=False)
    node.dir.mkdir()
    subprocess.run(["tar", "-xf", sample / "data.tar.xz", "-C", node.dir], check=True)
    assert facts_of(node.start()) == expected(sample)
    assert node.status()["damage"] == 0
    assert node.call("LIKE", "post", "greg", "alice", "erin") == 1
    assert node.restart().call("SCARD", "post") == 3


def frames_from(link):
    with link.makefile("rb") as stream:
        stream.read(len(GREETING))
        while header := stream.read(4):
            yield stream.read(int.from_bytes(header, "little"))


@pytest.mark.parametrize("name", ["pushed", "scanned"])
def test_peer_frames_bring_an_empty_node_up_to_date(node, sample, name):
    with connect(node, node.peer_port) as link:
        link.sendall(GREETING)
        requests = frames_from(link)
        for kind, payloads in itertools.groupby(frames_in((sample / f"{name}.frames").read_bytes()), lambda p: p[0]):
            if kind in ANSWERS:
                # An answer carries the id of the request, which this node chooses.
                request = next(request for request in requests if request[0] == ANSWERS[kind])
                start = bytes([kind]) + VARINT.match(request, 1)[0]
                payloads = [start + payload[VARINT.match(payload, 1).end() :] for payload in payloads]
            link.sendall(b"".join(map(frame, payloads)))
        wait_until(lambda: node.digest() == expected(sample)["answers"]["TALLY DIGEST"], what="the sample's data")
    assert facts_of(node) == expected(sample)
    assert node.status()["scans_installed"] == (name == "scanned")
