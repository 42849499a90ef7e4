"""`tally demo` and `tally cluster`, which run nodes of their own."""

import os
import re
import signal
from pathlib import Path

from harness import BINARY, wait_until


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def start_cluster(lab, port):
    process = lab.spawn(BINARY, "cluster", "--port", port, "--dir", lab.path / "data")
    process.wait_for(lambda: "ready" in process.log(), "the cluster")
    pids = [int(pid) for pid in re.findall(r"/ +(\d+) ", process.log())]
    assert len(pids) == 3
    return process, pids


def test_demo_shows_disagreement_and_then_agreement(lab):
    scratch = lab.path / "scratch"
    scratch.mkdir()
    foreign = {"TALLY_PASSWORD": "other", "TALLY_BIND": "0.0.0.0", "TALLY_TLS": "1"}
    shown = lab.cli("demo", env={"TMPDIR": str(scratch), **foreign}).stdout

    during, after = shown.split("$ tally heal")
    assert re.search(r"^alice +alice +-$", during, re.MULTILINE)
    assert re.search(r"^erin +erin +erin$", after, re.MULTILINE)
    pids = re.findall(r"process (\d+)", shown)
    assert len(set(pids)) == 3
    assert not any(map(is_running, pids))
    assert list(scratch.iterdir()) == []


def test_cluster_outlives_a_node_and_keeps_its_data(lab):
    port = lab.port(3)
    process, pids = start_cluster(lab, port)
    assert f"http://127.0.0.1:{port + 1000}/" in process.log()
    assert f"port {port} is in use" in lab.cli("cluster", "--port", port, status=1).stderr

    os.kill(pids[2], signal.SIGKILL)
    process.wait_for(lambda: "n3 has ended" in process.log(), "the notice")
    lab.cli("like", "post", "alice", "--node", f"127.0.0.1:{port + 1}")
    process.popen.send_signal(signal.SIGINT)
    assert process.popen.wait(60) == 0
    assert not any(map(is_running, pids))

    process, pids = start_cluster(lab, port)
    lab.cli("converge", "--node", f"127.0.0.1:{port}")
    assert lab.cli("likes", "post", "--node", f"127.0.0.1:{port + 2}").stdout == "alice\n"
    process.popen.kill()
    wait_until(lambda: not any(map(is_running, pids)))


def test_cluster_says_why_a_node_did_not_start(lab):
    lab.node(dir=lab.path / "data" / "n2")
    error = lab.cli("cluster", "--port", lab.port(3), "--dir", lab.path / "data", status=1).stderr
    assert re.search("n2 did not start: .*locked", error)
